"""A frozen layer of Parakeet's Conformer encoder in torch, through which gradients can be propagated."""

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, layer_norm, scaled_dot_product_attention, silu

from minutary_engine.models.parakeet_weights import (
    HEAD_COUNT,
    HIDDEN_SIZE,
    MAX_ENCODER_FRAMES,
    CheckpointWeights,
    compute_position_table,
    read_depthwise_kernel,
    read_linear_weights,
    read_pruned_layer,
)
from minutary_training.networks.int8_linear import FrozenInt8Linear

NORM_NAMES = ("feed_forward1", "self_att", "conv", "feed_forward2", "out")


class ConformerLayer(nn.Module):
    """Maps [clips, frames, HIDDEN_SIZE] to the same shape. If `pruned`, it omits the neurons that the engine omits."""

    def __init__(self, weights: CheckpointWeights, *, pruned: bool = True) -> None:
        super().__init__()
        if pruned:
            linear_weights, depthwise_weights = read_pruned_layer(weights)
        else:
            linear_weights = read_linear_weights(weights)
            depthwise_weights = read_depthwise_kernel(weights)
        self._projections = {name: FrozenInt8Linear(weight) for name, (weight, _) in linear_weights.items()}
        self._biases = {name: torch.from_numpy(bias) for name, (_, bias) in linear_weights.items() if bias is not None}
        self._norm_parameters = {
            name: list(map(torch.from_numpy, weights.read_weight_and_bias(f"norm_{name}"))) for name in NORM_NAMES
        }
        self._depthwise_kernel, self._depthwise_bias = map(torch.from_numpy, depthwise_weights)
        self._position_table, self._position_query_bias = map(torch.from_numpy, compute_position_table(weights))

    def forward(self, hidden: Tensor) -> Tensor:
        hidden = hidden + self._apply_feed_forward("widen1", "narrow1", self._apply_norm("feed_forward1", hidden))
        hidden = hidden + self._apply_attention(self._apply_norm("self_att", hidden))
        hidden = hidden + self._apply_convolution(self._apply_norm("conv", hidden))
        hidden = hidden + self._apply_feed_forward("widen2", "narrow2", self._apply_norm("feed_forward2", hidden))
        return self._apply_norm("out", hidden)

    def _apply_projection(self, name: str, inputs: Tensor) -> Tensor:
        """Every linear map goes through here, so that subclasses can adapt or observe it."""
        outputs = self._projections[name](inputs)
        if name in self._biases:
            return outputs + self._biases[name]
        return outputs

    def _apply_norm(self, name: str, inputs: Tensor) -> Tensor:
        weight, bias = self._norm_parameters[name]
        return layer_norm(inputs, [HIDDEN_SIZE], weight, bias)

    def _apply_feed_forward(self, up_name: str, down_name: str, inputs: Tensor) -> Tensor:
        return self._apply_projection(down_name, silu(self._apply_projection(up_name, inputs)))

    def _apply_convolution(self, inputs: Tensor) -> Tensor:
        gated = self._apply_projection("signal", inputs) * self._apply_projection("gate", inputs).sigmoid()
        images = gated[:, None].permute(0, 3, 1, 2)  # [clips, channels, 1, frames]
        padding = (0, self._depthwise_kernel.shape[-1] // 2)
        convolved = conv2d(
            images, self._depthwise_kernel, self._depthwise_bias, padding=padding, groups=len(self._depthwise_bias)
        )
        return self._apply_projection("convolved", silu(convolved[:, :, 0].mT))

    def _apply_attention(self, inputs: Tensor) -> Tensor:
        """Self-attention with Transformer-XL's relative positions, which enter as an additive bias."""
        query = self._apply_projection("query", inputs)
        position_bias = self._compute_position_bias(query)
        key = self._apply_projection("key", inputs)
        value = self._apply_projection("value", inputs)
        attended = scaled_dot_product_attention(
            _split_heads(query), _split_heads(key), _split_heads(value), position_bias
        )
        return self._apply_projection("attended", attended.transpose(1, 2).flatten(2))

    def _compute_position_bias(self, query: Tensor) -> Tensor:
        """Return [clips, heads, frames, frames]."""
        frame_count = query.shape[1]
        positions = self._position_table[:, MAX_ENCODER_FRAMES - frame_count : MAX_ENCODER_FRAMES + frame_count]
        scores = _split_heads(query + self._position_query_bias) @ positions.mT  # [clips, heads, frames, 2 * frames]
        # The relative shift: reading the scores in rows that are one shorter turns distances into key indices.
        shifted = scores.flatten(2).narrow(2, frame_count - 1, frame_count * (2 * frame_count - 1))
        return torch.unflatten(shifted, 2, (frame_count, -1))[..., :frame_count]


def _split_heads(states: Tensor) -> Tensor:
    """Map [clips, frames, HIDDEN_SIZE] to [clips, heads, frames, head size]."""
    return torch.unflatten(states, 2, (HEAD_COUNT, -1)).transpose(1, 2)
