"""The target-speaker encoder: Parakeet's frozen lower layers, with the adapter that the engine's graph takes."""

from pathlib import Path
from typing import override

import numpy as np
import torch
from torch import Tensor, nn

from minutary_engine.models.parakeet_weights import (
    HIDDEN_SIZE,
    LOWER_LAYER_COUNT,
    OUTPUT_LAYER_INDICES,
    CheckpointWeights,
)
from minutary_training.networks.conformer import ConformerLayer

LABEL_CLASS_COUNT = 4  # silence, the target speaker, another speaker, both
FIRST_LAYER_INPUT_STD = 250
LATER_LAYER_INPUT_STD = 4


class AdaptedLayer(ConformerLayer):
    """Adds LoRA to every projection, and modulates the input by the frame labels (FiLM)."""

    def __init__(self, weights: CheckpointWeights, lora_rank: int, input_std: float) -> None:
        super().__init__(weights)
        self.input_std = input_std  # the unit in which `shift` is learned
        down_matrices = {}
        up_matrices = {}
        for name, projection in self._projections.items():
            output_size, input_size = projection.quantized_weight.shape
            down_matrices[name] = torch.randn(input_size, lora_rank) / (3 * input_size) ** 0.5
            up_matrices[name] = torch.zeros(lora_rank, output_size)
        self.down = nn.ParameterDict(down_matrices)
        self.up = nn.ParameterDict(up_matrices)
        self.scale = nn.Parameter(torch.zeros(LABEL_CLASS_COUNT, HIDDEN_SIZE))
        self.shift = nn.Parameter(torch.zeros(LABEL_CLASS_COUNT, HIDDEN_SIZE))

    def modulate_input(self, hidden: Tensor, labels: Tensor) -> Tensor:
        """Return the layer's input, given soft `labels` [clips, frames, LABEL_CLASS_COUNT]."""
        return hidden * (1 + labels @ self.scale) + labels @ (self.input_std * self.shift)

    @override
    def _apply_projection(self, name: str, inputs: Tensor) -> Tensor:
        return super()._apply_projection(name, inputs) + inputs @ self.down[name] @ self.up[name]


class TargetSpeakerEncoder(nn.Module):
    """Its parameters have the names of the optional inputs of the engine's graph."""

    def __init__(self, parakeet_weights_path: Path, lora_rank: int) -> None:
        super().__init__()
        weights = CheckpointWeights(parakeet_weights_path)
        self._adapted_layers = []
        for index in range(LOWER_LAYER_COUNT):
            input_std = FIRST_LAYER_INPUT_STD if index == 0 else LATER_LAYER_INPUT_STD
            layer_weights = weights.select_module(f"encoder.layers.{index}")
            self._adapted_layers.append(AdaptedLayer(layer_weights, lora_rank, input_std))
        self.layers = nn.ModuleList(self._adapted_layers)

    def forward(self, input_embeddings: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Return the concatenated outputs at `OUTPUT_LAYER_INDICES`, and the last hidden state."""
        states = [input_embeddings]
        for layer in self._adapted_layers:
            states.append(layer(layer.modulate_input(states[-1], labels)))
        return torch.cat([states[index] for index in OUTPUT_LAYER_INDICES], dim=2), states[-1]

    def export_adapter(self) -> dict[str, np.ndarray]:
        """Return the inputs for the engine's graph, whose shifts are in absolute units."""
        tensors: dict[str, Tensor] = dict(self.named_parameters())
        for index, layer in enumerate(self._adapted_layers):
            tensors[f"layers.{index}.shift"] = layer.input_std * layer.shift
        return {name: tensor.detach().numpy() for name, tensor in tensors.items()}
