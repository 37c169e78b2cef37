"""A frozen linear map with int8 forward and backward passes, which takes half the time of bfloat16 on a CPU."""

from typing import Any

import torch
from torch import Tensor

from minutary_engine.arrays import Floats

INT8_MAX = 127


class FrozenInt8Linear:
    """Multiplies by `weight.T`, for a weight [outputs, inputs]. Gradients flow to the input only."""

    def __init__(self, weight: Floats) -> None:
        self.quantized_weight, row_scales = _quantize_rows(torch.from_numpy(weight))
        self.output_scales = row_scales.T

    def __call__(self, inputs: Tensor) -> Tensor:
        outputs = _Int8LinearFunction.apply(inputs.flatten(0, -2), self)
        return outputs.view(*inputs.shape[:-1], -1)


class _Int8LinearFunction(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, linear: FrozenInt8Linear) -> Tensor:
        context.linear = linear
        return _multiply_in_int8(rows, linear.quantized_weight.T).mul_(linear.output_scales)

    @staticmethod
    def backward(context: Any, *output_gradients: Tensor) -> tuple[Tensor, None]:
        linear = context.linear
        return _multiply_in_int8(output_gradients[0] * linear.output_scales, linear.quantized_weight), None


def _multiply_in_int8(rows: Tensor, quantized_matrix: Tensor) -> Tensor:
    quantized_rows, row_scales = _quantize_rows(rows)
    return torch._int_mm(quantized_rows, quantized_matrix).float().mul_(row_scales)


def _quantize_rows(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Return the rows in int8, quantized symmetrically, and their scales [rows, 1]."""
    max_magnitudes = torch.maximum(rows.amax(dim=1, keepdim=True), -rows.amin(dim=1, keepdim=True))
    scales = max_magnitudes.clamp(1e-20) / INT8_MAX
    return (rows / scales).round_().to(torch.int8), scales
