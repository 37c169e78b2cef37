import numpy as np
import onnx
import pytest

from minutary_assets import SATURATION_PROBE_PATH
from minutary_engine.config import EngineConfig
from minutary_engine.errors import ModelError
from minutary_engine.models import runtime
from minutary_engine.models.catalog import ModelCatalog
from minutary_engine.models.graph import GraphBuilder
from minutary_engine.pipeline import Engine

needs_cpu_only_runtime = pytest.mark.skipif(runtime.has_cuda_provider(), reason="needs a runtime without CUDA")


@pytest.fixture
def graph_with_failing_cuda(tmp_path, monkeypatch):
    """The path of a graph and its float variant, for a runtime that lists the CUDA provider but cannot start it."""
    monkeypatch.setattr(runtime, "has_cuda_provider", lambda: True)
    for name in ("graph.onnx", "graph.float.onnx"):
        (tmp_path / name).write_bytes(SATURATION_PROBE_PATH.read_bytes())
    return tmp_path / "graph.onnx"


def test_saturation_probe_matches_graph_builder():
    ones = np.ones((8, 64), np.float32)
    graph = GraphBuilder()
    graph.add_output("y", graph.add_linear(graph.add_input("x", ones.shape), ones))
    assert onnx.load(SATURATION_PROBE_PATH) == onnx.load_from_string(graph.to_bytes())


@needs_cpu_only_runtime
def test_cuda_device_without_provider_raises_before_download(tmp_path, refused_downloads):
    engine = Engine(ModelCatalog(None, tmp_path), EngineConfig(device="cuda"))
    with pytest.raises(ModelError, match="needs onnxruntime-gpu"):
        engine.load()
    assert refused_downloads == []


@needs_cpu_only_runtime
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_cuda_device_that_does_not_start_raises(graph_with_failing_cuda):
    with pytest.raises(ModelError, match="CUDA did not start"):
        runtime.load_session_on_device(graph_with_failing_cuda, "cuda")


@needs_cpu_only_runtime
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_auto_device_falls_back_to_cpu(graph_with_failing_cuda, caplog):
    session = runtime.load_session_on_device(graph_with_failing_cuda, "auto")
    assert session.get_providers() == [runtime.CPU_PROVIDER]
    assert "CUDA did not start" in caplog.text
