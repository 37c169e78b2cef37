import hashlib
import shutil

import pytest

from minutary_assets import EMBEDDING_HEAD_PATH
from minutary_engine.diarization.embedders import EmbeddingHead
from minutary_engine.models import versions
from minutary_engine.models.sources import BUILT_IN_MODEL_PREFIX


@pytest.mark.parametrize("source_name", versions.GRAPH_SOURCE_NAMES)
def test_graphs_hash_changes_with_builder_source(tmp_path, monkeypatch, source_name):
    original_hash = versions.compute_parakeet_graphs_hash()
    shutil.copytree(versions.ENGINE_DIRECTORY / "models", tmp_path / "models", copy_function=shutil.copyfile)
    monkeypatch.setattr(versions, "ENGINE_DIRECTORY", tmp_path)
    assert versions.compute_parakeet_graphs_hash() == original_hash
    with (tmp_path / "models" / source_name).open("a") as file:
        file.write("LAYER_COUNT = 1\n")
    assert versions.compute_parakeet_graphs_hash() != original_hash


def test_graphs_hash_changes_with_pruning(tmp_path, monkeypatch):
    original_hash = versions.compute_parakeet_graphs_hash()
    (tmp_path / "neurons").write_bytes(b"other neurons")
    monkeypatch.setattr(versions, "PRUNED_NEURONS_PATH", tmp_path / "neurons")
    assert versions.compute_parakeet_graphs_hash() != original_hash


def test_built_in_model_name_contains_hash_of_weights():
    sha256 = hashlib.sha256(EMBEDDING_HEAD_PATH.read_bytes()).hexdigest()
    assert EmbeddingHead().model_name == f"{BUILT_IN_MODEL_PREFIX} ({sha256[:12]})"
