"""Builds Parakeet TDT as five ONNX graphs with int8 matrix products. T is the number of encoder frames.

subsampler  features [8T, 128] -> patches [T, 4096]
lower       patches -> hidden [T, 1024] and layer_outputs [T, 3072], the early states that distinguish speakers. Given
            `labels` and an adapter's tensors as further inputs, the same weights follow one speaker of several.
upper       hidden -> frames [T, 640]
predictor   token, state -> prediction [1, 640], next_state
joint       frames [N, 640], prediction -> logits [N, 8198]: the tokens, the blank, then five durations
"""

import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
from onnx import TensorProto

from minutary_engine.arrays import Floats
from minutary_engine.models.graph import GraphBuilder, make_int64_array, quantize_columns, write_graph
from minutary_engine.models.parakeet_weights import (
    HEAD_COUNT,
    HEAD_SIZE,
    HIDDEN_SIZE,
    LAYER_COUNT,
    LOWER_LAYER_COUNT,
    MAX_ENCODER_FRAMES,
    OUTPUT_LAYER_INDICES,
    CheckpointWeights,
    compute_position_table,
    read_pruned_layer,
)

SUBSAMPLER_CHANNELS = 256
PATCH_SIZE = 4096
DECODER_SIZE = 640
BATCH_AXIS = make_int64_array(0)
# Up to this magnitude, sums cannot saturate on processors without VNNI. The runtime guards only constant weights.
MAX_POSITION_MAGNITUDE = 64

type AddProjection = Callable[[str, str], str]
"""Adds one of a layer's projections to the graph, given its name and its input."""


def write_graphs(checkpoint_directory: Path, output_directory: Path, report_fraction: Callable[[float], None]) -> None:
    """Quantize the model in `checkpoint_directory`, reporting the fraction that is done after each layer."""
    weights = CheckpointWeights(checkpoint_directory / "model.safetensors")
    with write_graph(output_directory / "subsampler.onnx") as graph:
        _build_subsampler(graph, weights.select_module("encoder.subsampling"))
    with write_graph(output_directory / "lower.onnx") as graph:
        _build_lower_encoder(graph, weights, report_fraction)
    with write_graph(output_directory / "upper.onnx") as graph:
        _build_upper_encoder(graph, weights, report_fraction)
    graph.convert_products_to_float()
    (output_directory / "upper.float.onnx").write_bytes(graph.to_bytes())  # For CUDA; it shares the weights file.
    with write_graph(output_directory / "predictor.onnx") as graph:
        _build_predictor(graph, weights.select_module("decoder"))
    with write_graph(output_directory / "joint.onnx") as graph:
        _build_joint_network(graph, weights)
    shutil.copyfile(checkpoint_directory / "tokenizer.json", output_directory / "tokenizer.json")


def _build_subsampler(graph: GraphBuilder, weights: CheckpointWeights) -> None:
    halving = {"strides": [2, 2], "pads": [1, 1, 1, 1]}
    x = graph.add_node("Unsqueeze", graph.add_input("features", ["F", 128]), make_int64_array(0, 1))
    x = graph.add_node("Conv", x, *weights.read_weight_and_bias("layers.0"), **halving)
    x = graph.add_node("Relu", x)
    for index in (2, 5):  # Two depthwise separable convolutions.
        depthwise_weights = weights.read_weight_and_bias(f"layers.{index}")
        x = graph.add_node("Conv", x, *depthwise_weights, group=SUBSAMPLER_CHANNELS, **halving)
        x = graph.add_node("Conv", x, *weights.read_weight_and_bias(f"layers.{index + 1}"))
        x = graph.add_node("Relu", x)
    x = graph.add_node("Transpose", x, perm=[0, 2, 3, 1])
    graph.add_output("patches", graph.add_node("Reshape", x, make_int64_array(-1, PATCH_SIZE)))


def _build_lower_encoder(
    graph: GraphBuilder, weights: CheckpointWeights, report_fraction: Callable[[float], None]
) -> None:
    graph.add_input("labels", ["L", "classes"])
    # Patches have their channels last, as the runtime stores them, so the weights are reordered to match.
    weight, bias = weights.read_weight_and_bias("encoder.subsampling.linear")
    weight = weight.reshape(HIDDEN_SIZE, SUBSAMPLER_CHANNELS, -1).transpose(0, 2, 1).reshape(HIDDEN_SIZE, PATCH_SIZE)
    patches = graph.add_node("Unsqueeze", graph.add_input("patches", ["T", PATCH_SIZE]), BATCH_AXIS)
    x = graph.add_linear(patches, weight, bias)
    states = _add_layers(graph, weights, x, range(LOWER_LAYER_COUNT), report_fraction)
    graph.add_output("hidden", graph.add_node("Squeeze", states[-1], BATCH_AXIS))
    layer_outputs = graph.add_node("Concat", *(states[index] for index in OUTPUT_LAYER_INDICES), axis=2)
    graph.add_output("layer_outputs", graph.add_node("Squeeze", layer_outputs, BATCH_AXIS))


def _build_upper_encoder(
    graph: GraphBuilder, weights: CheckpointWeights, report_fraction: Callable[[float], None]
) -> None:
    x = graph.add_node("Unsqueeze", graph.add_input("hidden", ["T", HIDDEN_SIZE]), BATCH_AXIS)
    states = _add_layers(graph, weights, x, range(LOWER_LAYER_COUNT, LAYER_COUNT), report_fraction)
    x = graph.add_node("Squeeze", states[-1], BATCH_AXIS)
    graph.add_output("frames", graph.add_linear(x, *weights.read_weight_and_bias("encoder_projector")))


def _build_predictor(graph: GraphBuilder, weights: CheckpointWeights) -> None:
    """Add one step of the two-layer LSTM. Its state is each layer's hidden vector and cell, concatenated."""
    x = graph.add_node("Gather", weights["embedding.weight"], graph.add_input("token", [1], TensorProto.INT64))
    state = graph.add_split(graph.add_input("state", [1, 4 * DECODER_SIZE]), 4)
    next_state = []
    for index, (hidden, cell) in enumerate([state[:2], state[2:]]):
        from_input = graph.add_linear(x, weights[f"lstm.weight_ih_l{index}"], weights[f"lstm.bias_ih_l{index}"])
        from_hidden = graph.add_linear(hidden, weights[f"lstm.weight_hh_l{index}"], weights[f"lstm.bias_hh_l{index}"])
        gates = graph.add_node("Add", from_input, from_hidden)
        input_gate, forget_gate, candidate, output_gate = graph.add_split(gates, 4)
        retained = graph.add_node("Mul", graph.add_node("Sigmoid", forget_gate), cell)
        update = graph.add_node("Mul", graph.add_node("Sigmoid", input_gate), graph.add_node("Tanh", candidate))
        next_cell = graph.add_node("Add", retained, update)
        x = graph.add_node("Mul", graph.add_node("Sigmoid", output_gate), graph.add_node("Tanh", next_cell))
        next_state += [x, next_cell]
    graph.add_output("prediction", graph.add_linear(x, *weights.read_weight_and_bias("decoder_projector")))
    graph.add_output("next_state", graph.add_node("Concat", *next_state, axis=1))


def _build_joint_network(graph: GraphBuilder, weights: CheckpointWeights) -> None:
    frames = graph.add_input("frames", ["N", DECODER_SIZE])
    prediction = graph.add_input("prediction", [1, DECODER_SIZE])
    x = graph.add_node("Relu", graph.add_node("Add", frames, prediction))
    graph.add_output("logits", graph.add_linear(x, *weights.read_weight_and_bias("joint.head")))


def _add_layers(
    graph: GraphBuilder, weights: CheckpointWeights, x: str, indices: range, report_fraction: Callable[[float], None]
) -> list[str]:
    """Add the Conformer layers with these `indices`. Return their input, and then each one's output."""
    attention = _RelativeAttention(graph, x)
    states = [x]
    for index in indices:
        layer = weights.select_module(f"encoder.layers.{index}")
        adapter_prefix = f"layers.{index}" if index < LOWER_LAYER_COUNT else None
        states.append(_add_conformer_layer(graph, layer, attention, states[-1], adapter_prefix))
        report_fraction((index + 1) / LAYER_COUNT)
    return states


def _add_conformer_layer(
    graph: GraphBuilder, layer: CheckpointWeights, attention: _RelativeAttention, x: str, adapter_prefix: str | None
) -> str:
    """With `adapter_prefix`, the layer takes LoRA and FiLM tensors as optional inputs. Empty ones change nothing."""
    linear_weights, (kernel, kernel_bias) = read_pruned_layer(layer)

    def add_projection(name: str, value: str) -> str:
        projected = graph.add_linear(value, *linear_weights[name])
        if not adapter_prefix:
            return projected
        output_size, input_size = linear_weights[name][0].shape
        down_weight = graph.add_optional_input(f"{adapter_prefix}.down.{name}", [input_size, "rank"])
        low_rank = graph.add_node("MatMul", value, down_weight)
        up_weight = graph.add_optional_input(f"{adapter_prefix}.up.{name}", ["rank", output_size])
        return graph.add_node("Add", projected, graph.add_node("MatMul", low_rank, up_weight))

    def add_layer_norm(name: str, value: str) -> str:
        return graph.add_node("LayerNormalization", value, *layer.read_weight_and_bias(f"norm_{name}"))

    def add_feed_forward(number: int, value: str) -> str:
        widened = add_projection(f"widen{number}", add_layer_norm(f"feed_forward{number}", value))
        return add_projection(f"narrow{number}", _add_silu(graph, widened))

    if adapter_prefix:
        x = _add_label_conditioning(graph, x, adapter_prefix)
    x = graph.add_node("Add", x, add_feed_forward(1, x))
    x = graph.add_node("Add", x, attention.add_attention(layer, add_projection, add_layer_norm("self_att", x)))
    convolved = _add_convolution(graph, kernel, kernel_bias, add_projection, add_layer_norm("conv", x))
    x = graph.add_node("Add", x, convolved)
    x = graph.add_node("Add", x, add_feed_forward(2, x))
    return add_layer_norm("out", x)


def _add_label_conditioning(graph: GraphBuilder, x: str, adapter_prefix: str) -> str:
    """Scale and shift each frame by linear functions of its speaker labels."""
    shape: list[int | str] = ["classes", HIDDEN_SIZE]
    scale = graph.add_node("MatMul", "labels", graph.add_optional_input(f"{adapter_prefix}.scale", shape))
    shift = graph.add_node("MatMul", "labels", graph.add_optional_input(f"{adapter_prefix}.shift", shape))
    gain = graph.add_node("Add", scale, np.ones(1, np.float32))
    return graph.add_node("Add", graph.add_node("Mul", x, gain), shift)


def _add_convolution(graph: GraphBuilder, kernel: Floats, bias: Floats, add_projection: AddProjection, x: str) -> str:
    signal = add_projection("signal", x)
    x = graph.add_node("Mul", signal, graph.add_node("Sigmoid", add_projection("gate", x)))
    # The runtime has a fast depthwise kernel only in two dimensions, and fuses both transposes into it.
    x = graph.add_node("Transpose", graph.add_node("Unsqueeze", x, BATCH_AXIS), perm=[0, 3, 1, 2])
    x = graph.add_node("Conv", x, kernel, bias, group=len(bias), pads=[0, 4, 0, 4])
    x = graph.add_node("Squeeze", graph.add_node("Transpose", x, perm=[0, 2, 3, 1]), BATCH_AXIS)
    return add_projection("convolved", _add_silu(graph, x))


def _add_silu(graph: GraphBuilder, x: str) -> str:
    return graph.add_node("QuickGelu", x, alpha=1.0)


class _RelativeAttention:
    """Relative-position attention. The positions are projected once, at build time, for the longest window."""

    def __init__(self, graph: GraphBuilder, x: str) -> None:
        """Add the index arithmetic that all layers share, which depends only on the length T of `x`."""
        self._graph = graph
        length = graph.add_node("Shape", x, start=1, end=2)
        self._length = length
        self._table_start = graph.add_node("Sub", make_int64_array(MAX_ENCODER_FRAMES), length)
        self._table_end = graph.add_node("Add", make_int64_array(MAX_ENCODER_FRAMES), length)
        skewed_row_length = graph.add_node("Sub", graph.add_node("Add", length, length), make_int64_array(1))
        self._skew_start = graph.add_node("Sub", length, make_int64_array(1))
        self._skew_end = graph.add_node("Add", self._skew_start, graph.add_node("Mul", length, skewed_row_length))
        self._skew_shape = graph.add_node("Concat", make_int64_array(1, HEAD_COUNT), length, skewed_row_length, axis=0)

    def add_attention(self, layer: CheckpointWeights, add_projection: AddProjection, x: str) -> str:
        query = add_projection("query", x)
        key = add_projection("key", x)
        value = add_projection("value", x)
        bias = self._add_position_scores(layer, query)
        attended = self._graph.add_node("MultiHeadAttention", query, key, value, "", "", bias, num_heads=HEAD_COUNT)
        return add_projection("attended", attended)

    def _add_position_scores(self, layer: CheckpointWeights, query: str) -> str:
        """Add the attention bias [1, heads, T, T]."""
        graph = self._graph
        table, query_offset = compute_position_table(layer)
        quantized_table, scales = quantize_columns(table.mT, MAX_POSITION_MAGNITUDE)
        positions = graph.add_node("Slice", quantized_table, self._table_start, self._table_end, make_int64_array(2))
        position_scales = graph.add_node("Slice", scales, self._table_start, self._table_end, make_int64_array(2))
        x = graph.add_node("Add", query, query_offset)
        x = graph.add_node("Reshape", x, make_int64_array(-1, HEAD_COUNT, HEAD_SIZE))
        x = graph.add_node("Transpose", x, perm=[1, 0, 2])
        scores = graph.add_node("DynamicQuantizeMatMul", x, positions, position_scales, "", "")
        # Reading [T, 2T] in rows that are one shorter shifts each row by one: distances become key positions.
        scores = graph.add_node("Reshape", scores, make_int64_array(HEAD_COUNT, -1))
        scores = graph.add_node("Slice", scores, self._skew_start, self._skew_end, make_int64_array(1))
        scores = graph.add_node("Reshape", scores, self._skew_shape)
        return graph.add_node("Slice", scores, make_int64_array(0), self._length, make_int64_array(3))
