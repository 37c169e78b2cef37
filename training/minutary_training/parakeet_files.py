"""Provides Parakeet's files, without the other models that loading an engine would download."""

from pathlib import Path

from minutary_engine.models.catalog import ModelCatalog
from minutary_engine.models.sources import ModelRole


def install_parakeet_graphs() -> Path:
    """Return the directory of the int8 ONNX graphs, preparing them first if necessary."""
    return ModelCatalog.from_environment().install_model(ModelRole.RECOGNIZER).path


def fetch_parakeet_weights() -> Path:
    """Return the path of the original float weights, downloading them first if necessary."""
    return ModelCatalog.from_environment().fetch_parakeet_checkpoint() / "model.safetensors"
