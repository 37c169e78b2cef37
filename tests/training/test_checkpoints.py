import pytest
import torch

from minutary_engine.errors import MinutaryError
from minutary_training.checkpoints import get_checkpoint_key, restore_checkpoint, save_checkpoint
from minutary_training.speaker_embedding.head import SpeakerEmbeddingHead


def test_checkpoint_keys_are_those_of_release_0_2_0():
    keys = [get_checkpoint_key(name) for name, _ in SpeakerEmbeddingHead(torch.randn(2, 4)).named_parameters()]
    layer_names = ["entry", "norms.0", "norms.1", "norms.2", "blocks.0", "blocks.1", "exit"]
    # Optimizer states are stored by position, so the order matters too.
    assert keys == [f"trunk.{layer}.{tensor}" for layer in layer_names for tensor in ("weight", "bias")]


@pytest.mark.parametrize(("key", "size"), [("weight", 4), ("bias", 3)], ids=["other shape", "other name"])
def test_restore_checkpoint_rejects_other_model(tmp_path, key, size):
    save_checkpoint(tmp_path / "stage.pt", 1, {"weight": torch.nn.Parameter(torch.zeros(3))}, [])
    with pytest.raises(MinutaryError, match=f"does not match the model at {key}"):
        restore_checkpoint(tmp_path / "stage.pt", {key: torch.nn.Parameter(torch.zeros(size))}, [])
