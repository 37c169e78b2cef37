"""Reads Parakeet's published weights without torch, and rearranges them for inference."""

from pathlib import Path

import numpy as np
from safetensors import safe_open

from minutary_assets import PRUNED_NEURONS_PATH
from minutary_engine.arrays import Floats

MAX_ENCODER_FRAMES = 384  # The longest input that the graphs accept.
LAYER_COUNT = 24
LOWER_LAYER_COUNT = 8
HIDDEN_SIZE = 1024
HEAD_COUNT = 8
HEAD_SIZE = HIDDEN_SIZE // HEAD_COUNT
# The heads read the state after this many layers. Little information about the speaker remains by the tenth.
OUTPUT_LAYER_INDICES = (0, 2, 4)
# A prunable neuron is an input of the projection in a key, and an output of the projections in its value.
PRUNABLE_PROJECTIONS = {"narrow1": ["widen1"], "narrow2": ["widen2"], "convolved": ["signal", "gate"]}

type LinearWeights = dict[str, tuple[Floats, Floats | None]]
"""The weight and bias of each projection in a layer. The adapter's and the pruning's files use the same keys."""


class CheckpointWeights:
    """The tensors under a prefix in a safetensors file, read one at a time."""

    def __init__(self, path: Path, prefix: str = "") -> None:
        self._path = path
        self.prefix = prefix

    def __getitem__(self, name: str) -> Floats:
        # The file is opened for each tensor, because an open file keeps every page that was read in memory.
        with safe_open(self._path, "numpy") as file:
            return file.get_tensor(self.prefix + name).astype(np.float32, copy=False)

    def select_module(self, name: str) -> CheckpointWeights:
        return CheckpointWeights(self._path, f"{self.prefix}{name}.")

    def read_weight_and_bias(self, name: str) -> tuple[Floats, Floats]:
        return self[f"{name}.weight"], self[f"{name}.bias"]


def read_linear_weights(layer: CheckpointWeights) -> LinearWeights:
    """Return a Conformer layer's projections, with the feed-forward modules' factor of one half folded in."""
    signal_weight, gate_weight = np.split(layer["conv.pointwise_conv1.weight"][:, :, 0], 2)
    return {
        "widen1": (layer["feed_forward1.linear1.weight"], None),
        "narrow1": (layer["feed_forward1.linear2.weight"] / 2, None),
        "query": (layer["self_attn.q_proj.weight"], layer["self_attn.bias_u"].ravel()),
        "key": (layer["self_attn.k_proj.weight"], None),
        "value": (layer["self_attn.v_proj.weight"], None),
        "attended": (layer["self_attn.o_proj.weight"], None),
        "signal": (signal_weight, None),
        "gate": (gate_weight, None),
        "convolved": (layer["conv.pointwise_conv2.weight"][:, :, 0], None),
        "widen2": (layer["feed_forward2.linear1.weight"], None),
        "narrow2": (layer["feed_forward2.linear2.weight"] / 2, None),
    }


def read_depthwise_kernel(layer: CheckpointWeights) -> tuple[Floats, Floats]:
    """Return a layer's kernel [channels, 1, 1, 9] and bias, with the batch normalization folded in."""
    convolution = layer.select_module("conv")
    gain = convolution["norm.weight"] / np.sqrt(convolution["norm.running_var"] + 1e-5)
    kernel = (convolution["depthwise_conv.weight"] * gain[:, None, None])[:, :, None, :]
    return kernel, convolution["norm.bias"] - gain * convolution["norm.running_mean"]


def read_pruned_layer(layer: CheckpointWeights) -> tuple[LinearWeights, tuple[Floats, Floats]]:
    """Return a layer's projections and kernel without its pruned neurons, whose constant outputs become biases."""
    linear_weights = read_linear_weights(layer)
    pruned_neurons = CheckpointWeights(PRUNED_NEURONS_PATH, layer.prefix)
    keep_masks = {}
    for name, producer_names in PRUNABLE_PROJECTIONS.items():
        constant_activations = pruned_neurons[name]
        is_kept = np.isnan(constant_activations)
        weight = linear_weights[name][0]
        linear_weights[name] = (weight[:, is_kept], weight @ np.nan_to_num(constant_activations))
        for producer_name in producer_names:
            linear_weights[producer_name] = (linear_weights[producer_name][0][is_kept], None)
        keep_masks[name] = is_kept
    kernel, bias = read_depthwise_kernel(layer)
    return linear_weights, (kernel[keep_masks["convolved"]], bias[keep_masks["convolved"]])


def compute_position_table(layer: CheckpointWeights) -> tuple[Floats, Floats]:
    """Return a layer's projected relative positions [heads, 2 * MAX_ENCODER_FRAMES, HEAD_SIZE], and a query offset.

    The offset turns the query's content bias into its position bias.
    """
    attention = layer.select_module("self_attn")
    distances = np.arange(MAX_ENCODER_FRAMES - 1, -MAX_ENCODER_FRAMES - 1, -1)
    angles = distances[:, None] / 1e4 ** (np.arange(0, HIDDEN_SIZE, 2) / HIDDEN_SIZE)
    sinusoids = np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(-1, HIDDEN_SIZE).astype(np.float32)
    projected = (sinusoids @ attention["relative_k_proj.weight"].T).reshape(-1, HEAD_COUNT, HEAD_SIZE)
    table = projected / np.float32(HEAD_SIZE**0.5)
    return table.swapaxes(0, 1), (attention["bias_v"] - attention["bias_u"]).ravel()
