"""Measures the statistics from which each neuron's saliency follows, and selects the neurons to prune."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import override

import numpy as np
import torch
from torch import Tensor

from minutary_engine.arrays import Floats
from minutary_engine.asr.encoder import LowerEncoder
from minutary_engine.models.parakeet_weights import (
    HIDDEN_SIZE,
    LAYER_COUNT,
    OUTPUT_LAYER_INDICES,
    PRUNABLE_PROJECTIONS,
    CheckpointWeights,
)
from minutary_training.networks.conformer import ConformerLayer

ATTENTION_WEIGHT_ROWS = LAYER_COUNT * 4 * HIDDEN_SIZE  # of the query, key, value and output; these are never pruned


@dataclass(frozen=True, slots=True)
class PruningConfig:
    pruned_fraction: float = 0.125
    """Of the multiplications in the encoder's linear maps."""
    neuron_multiple: int = 64
    """Each projection keeps a multiple of this many neurons, for which the int8 kernels are fastest."""


PRUNING_CONFIG = PruningConfig()


class ProbedLayer(ConformerLayer):
    """Records, for each prunable neuron, the moments 0 to 2 of its activation, weighted by its squared gradient."""

    def __init__(self, weights: CheckpointWeights) -> None:
        super().__init__(weights, pruned=False)
        self.moments: dict[str, Tensor] = {}  # [3, neurons] by projection, from the latest backward pass

    @override
    def _apply_projection(self, name: str, inputs: Tensor) -> Tensor:
        if name in PRUNABLE_PROJECTIONS:
            hook = partial(self._record_moments, name, inputs.detach()[0])
            inputs.register_hook(hook)  # type: ignore[no-untyped-call]
        return super()._apply_projection(name, inputs)

    def _record_moments(self, name: str, activations: Tensor, gradient: Tensor) -> None:
        weights = gradient[0].square()
        self.moments[name] = torch.stack([weights, weights * activations, weights * activations.square()]).mean(dim=1)


def measure_moments(
    clips: Iterable[tuple[str, Floats]], encoder: LowerEncoder, weights: CheckpointWeights
) -> dict[str, Floats]:
    """Return [languages, 3, neurons] for each prunable projection, given each clip's language and samples."""
    layers = [ProbedLayer(weights.select_module(f"encoder.layers.{index}")) for index in range(LAYER_COUNT)]
    output_projection = torch.from_numpy(weights["encoder_projector.weight"])
    clip_moments: dict[str, dict[str, list[Tensor]]] = defaultdict(lambda: defaultdict(list))
    torch.manual_seed(0)
    for language, samples in clips:
        input_embeddings = encoder.run_lower_layers(samples).layer_outputs[None, :, :HIDDEN_SIZE]
        states = [torch.from_numpy(input_embeddings).requires_grad_()]
        for layer in layers:
            states.append(layer(states[-1]))
        recognition_output = states[-1] @ output_projection.T
        speaker_output = torch.cat([states[index] for index in OUTPUT_LAYER_INDICES[1:]], dim=2)
        outputs = [recognition_output, speaker_output]
        # Hutchinson's estimator: backpropagate a random direction, scaled so that both outputs count equally.
        directions = [torch.randn_like(output) / output.detach().var(dim=1).sum().sqrt() for output in outputs]
        torch.autograd.backward(outputs, directions)
        for index, layer in enumerate(layers):
            for name, moments in layer.moments.items():
                clip_moments[f"encoder.layers.{index}.{name}"][language].append(moments)
    mean_moments = {}
    for name, moments_by_language in clip_moments.items():
        mean_moments[name] = np.stack([np.mean(moments, axis=0) for moments in moments_by_language.values()])
    return mean_moments


def select_pruned_neurons(moments: dict[str, Floats], config: PruningConfig = PRUNING_CONFIG) -> dict[str, Floats]:
    """Return, for each projection, the constant that replaces each neuron, or NaN if the neuron is kept.

    `moments` are [languages, 3, neurons], with English first.
    """
    constants = {}
    saliencies = {}  # per row of weights that pruning the neuron saves
    for name, projection_moments in moments.items():
        zeroth, first, second = projection_moments.astype(float).swapaxes(0, 1)
        best_constants = first.sum(axis=0) / np.maximum(zeroth.sum(axis=0), 1e-30)
        errors = second - 2 * best_constants * first + best_constants**2 * zeroth  # [languages, neurons]
        other_language_rms = np.sqrt((errors[1:] ** 2).mean(axis=0))
        constants[name] = best_constants
        saliencies[name] = (errors[0] + other_language_rms) / _count_rows_per_neuron(name)
    row_saliencies = np.concatenate([np.repeat(saliencies[name], _count_rows_per_neuron(name)) for name in saliencies])
    pruned_row_count = config.pruned_fraction * (len(row_saliencies) + ATTENTION_WEIGHT_ROWS)
    threshold = np.quantile(row_saliencies, pruned_row_count / len(row_saliencies))
    for name, saliency in saliencies.items():
        kept_count = max(round((saliency > threshold).sum() / config.neuron_multiple), 1) * config.neuron_multiple
        constants[name][np.argsort(-saliency)[:kept_count]] = np.nan
    return {name: values.astype(np.float32) for name, values in constants.items()}


def _count_rows_per_neuron(projection_name: str) -> int:
    """A neuron has a row in each projection that computes it, and one in the projection that reads it."""
    return len(PRUNABLE_PROJECTIONS[projection_name.rpartition(".")[2]]) + 1
