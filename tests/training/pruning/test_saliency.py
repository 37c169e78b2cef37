import numpy as np

from minutary_training.pruning.saliency import PruningConfig, select_pruned_neurons


def test_select_pruned_neurons_prunes_constants_and_keeps_what_one_language_needs():
    activations = np.random.default_rng(0).normal(2, 1, (3, 50, 4096))  # [languages, frames, neurons]
    activations[:, :, :3072] = 0.5
    activations[:2, :, 3072:3200] = 0  # only the third language uses these
    moments = np.stack([(activations**power).mean(axis=1) for power in range(3)], axis=1)
    [constants] = select_pruned_neurons({"layer.narrow1": moments}, PruningConfig(pruned_fraction=0.057)).values()
    assert (constants[:3072] == 0.5).all()
    assert np.isnan(constants[3072:]).all()
