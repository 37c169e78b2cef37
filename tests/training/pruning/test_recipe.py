import numpy as np
import pytest
from safetensors.numpy import load_file

from minutary_assets import PRUNED_NEURONS_PATH


def read_pruning_mask(path):
    """Return whether each of the encoder's neurons is pruned, ordered by the name of its projection."""
    constants = load_file(path)
    return np.concatenate([~np.isnan(constants[name]) for name in sorted(constants)])


def test_pruning_recipe_selects_mostly_same_neurons_as_shipped_model(fit_small_model):
    work_directory = fit_small_model("pruning", "--hours", 0.013)
    is_pruned = read_pruning_mask(work_directory / "neurons.safetensors")
    is_pruned_in_shipped_model = read_pruning_mask(PRUNED_NEURONS_PATH)
    assert is_pruned.sum() == pytest.approx(is_pruned_in_shipped_model.sum(), rel=0.05)
    assert is_pruned_in_shipped_model[is_pruned].mean() > 0.6  # a random choice would share 0.15
