import json
import shutil
import subprocess
import sys

import pytest
from threadpoolctl import threadpool_limits

from minutary_engine.errors import ModelError
from minutary_engine.models.catalog import PARAKEET_GRAPHS_NAME, PARAKEET_GRAPHS_PREFIX, ModelCatalog
from minutary_engine.models.sources import ModelRole
from minutary_engine.pipeline import Engine

KILLED_PREPARATION_SCRIPT = """
import os, pathlib, sys
from minutary_engine.models.catalog import ModelCatalog
from minutary_engine.models.sources import ModelRole

def exit_midway(task, done, total):
    if done > 0.3:
        os._exit(9)

ModelCatalog(None, pathlib.Path(sys.argv[1])).install_model(ModelRole.RECOGNIZER, exit_midway)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_parakeet_preparation_needs_under_one_gigabyte(model_cache):
    assert json.loads((model_cache / "peak_memory.json").read_bytes()) < 1e9


def test_prepared_parakeet_has_int8_size(parakeet_directory):
    assert 550e6 < sum(path.stat().st_size for path in parakeet_directory.iterdir()) < 600e6


def test_install_recovers_from_killed_preparation(tmp_path, parakeet_directory):
    assert subprocess.call([sys.executable, "-c", KILLED_PREPARATION_SCRIPT, tmp_path]) == 9
    catalog = ModelCatalog(None, tmp_path)
    assert catalog.find_model(ModelRole.RECOGNIZER) is None
    with threadpool_limits(2):  # As in the fixture, so that the weights are rounded alike.
        model_directory = catalog.install_model(ModelRole.RECOGNIZER).path
    assert (model_directory / "upper.onnx").read_bytes() == (parakeet_directory / "upper.onnx").read_bytes()
    assert not list(tmp_path.glob("*.draft"))
    shutil.rmtree(model_directory)


def test_interrupted_preparation_leaves_no_files(tmp_path, model_cache):
    def raise_interrupt(task, done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ModelCatalog(None, tmp_path / "cache").install_model(ModelRole.RECOGNIZER, raise_interrupt)
    assert not list(tmp_path.glob("cache/parakeet*"))


def test_installed_engine_opens_no_connection(model_cache, simulated_meeting, tmp_path, refused_connections):
    assert Engine(ModelCatalog(None, model_cache)).transcribe(simulated_meeting.save(tmp_path / "a.wav")).segments
    assert refused_connections == []


def test_user_directory_provides_speaker_model(tmp_path, speaker_model_directory, refused_connections):
    model = ModelCatalog(speaker_model_directory, tmp_path).install_optional_model(ModelRole.EMBEDDER)
    assert model.path.parent == speaker_model_directory
    assert refused_connections == []


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_user_directory_provides_parakeet_checkpoint(tmp_path, model_cache, refused_connections):
    (tmp_path / "user").mkdir()
    (tmp_path / "user" / "parakeet").symlink_to(ModelCatalog(None, model_cache).fetch_parakeet_checkpoint())
    catalog = ModelCatalog(tmp_path / "user", tmp_path)
    assert catalog.fetch_parakeet_checkpoint() == tmp_path / "user" / "parakeet"
    model_directory = catalog.install_model(ModelRole.RECOGNIZER).path
    assert (model_directory / "joint.onnx").exists()
    assert refused_connections == []
    shutil.rmtree(model_directory)


def test_incomplete_user_checkpoint_is_named(tmp_path):
    (tmp_path / "parakeet").mkdir()
    with pytest.raises(ModelError, match="parakeet does not hold a whole copy"):
        ModelCatalog(tmp_path, tmp_path / "cache").install_model(ModelRole.RECOGNIZER)


def test_damaged_user_model_is_named(tmp_path, model_cache):
    (tmp_path / "voiceprint.onnx").write_bytes(b"truncated")
    with pytest.raises(ModelError, match=r"voiceprint\.onnx is damaged"):
        Engine(ModelCatalog(tmp_path, model_cache)).load()


def test_user_model_of_wrong_kind_is_named(tmp_path, model_cache, speaker_model_directory):
    shutil.copy(speaker_model_directory / "segmentation.onnx", tmp_path / "voiceprint.onnx")
    with pytest.raises(ModelError, match=r"voiceprint\.onnx is another kind of model"):
        Engine(ModelCatalog(tmp_path, model_cache)).load()


def test_install_removes_graphs_of_earlier_release(tmp_path, monkeypatch):
    def write_empty_graph(catalog, progress, output_directory):
        (output_directory / "upper.onnx").touch()

    monkeypatch.setattr(ModelCatalog, "_quantize_parakeet", write_empty_graph)
    (tmp_path / f"{PARAKEET_GRAPHS_PREFIX}-4").mkdir()
    (tmp_path / "whisper").mkdir()
    ModelCatalog(None, tmp_path).install_model(ModelRole.RECOGNIZER)
    assert {path.name for path in tmp_path.iterdir() if path.is_dir()} == {PARAKEET_GRAPHS_NAME, "whisper"}
