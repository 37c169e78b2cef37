"""Converts a Llama-like decoder's checkpoint to an int8 ONNX graph, without torch.

A few channels of such a model's activations are hundreds of times larger than the rest, so one int8 scale for a whole
tensor destroys its output. Each product therefore first spreads those outliers with a block Hadamard rotation, which
is folded into the weights too, and then scales each token separately. A token's result does not depend on its batch.
"""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 (gives NumPy the bfloat16 type, in which checkpoints are stored)
import numpy as np
from onnx import TensorProto
from safetensors import safe_open
from scipy.linalg import hadamard

from minutary_engine.arrays import Floats
from minutary_engine.models.decoder_shape import GRAPH_NAME, MAX_CONTEXT_TOKENS, DecoderShape, read_decoder_shape
from minutary_engine.models.graph import CONTRIB_DOMAIN, GraphBuilder, Operand, make_int64_array, quantize_columns

ROTATION_SIZE = 64
ROTATION = (hadamard(ROTATION_SIZE) / np.sqrt(ROTATION_SIZE)).astype(np.float32)
ROWS_PER_BLOCK = 4096  # Of a weight matrix, converted at a time.
MAX_INT8 = 127


class ShardedWeights:
    """The tensors of all safetensors files in a directory, in their stored type."""

    def __init__(self, directory: Path) -> None:
        self._paths_by_name: dict[str, Path] = {}
        for path in directory.glob("*.safetensors"):
            with safe_open(path, "numpy") as file:
                self._paths_by_name |= dict.fromkeys(file.keys(), path)

    def __contains__(self, name: str) -> bool:
        return name in self._paths_by_name

    def __getitem__(self, name: str) -> np.ndarray:
        with safe_open(self._paths_by_name[name], "numpy") as file:
            return file.get_tensor(name)


class DecoderGraphBuilder(GraphBuilder):
    """Activations have the shape [batch, tokens, channels]."""

    def add_contrib_node(self, operator: str, *operands: Operand, output_count: int = 1, **options: Any) -> list[str]:
        outputs = self._append_node(operator, operands, output_count, options)
        self._graph.node[-1].domain = CONTRIB_DOMAIN
        return outputs

    def add_shared_constant(self, array: np.ndarray) -> str:
        return self._add_constant(array)

    def name_last_outputs(self, names: Sequence[str]) -> None:
        """Make the last node's trailing outputs those of the graph. An Identity node in between would copy them."""
        self._graph.node[-1].output[-len(names) :] = names
        for name in names:
            self._graph.output.add(name=name).type.tensor_type.elem_type = TensorProto.FLOAT

    def add_rms_norm(self, value: str, weight: np.ndarray, epsilon: float) -> str:
        return self.add_node("SimplifiedLayerNormalization", value, weight.astype(np.float32), epsilon=epsilon, axis=-1)

    def add_rotated_linear(self, value: str, weight: np.ndarray) -> str:
        """Add `value @ weight.T`."""
        blocks = self.add_node("Reshape", value, make_int64_array(-1, ROTATION_SIZE))
        rotated = self.add_node("Reshape", self.add_node("MatMul", blocks, ROTATION), self.add_node("Shape", value))
        magnitudes = self.add_node("ReduceMax", self.add_node("Abs", rotated), make_int64_array(-1))
        token_scales = self.add_node("Max", magnitudes, np.array(1e-12, np.float32))
        step = np.array(1 / MAX_INT8, np.float32)
        zero_point = np.array(MAX_INT8 + 1, np.uint8)
        quantized = self.add_node("QuantizeLinear", self.add_node("Div", rotated, token_scales), step, zero_point)
        quantized_weight, weight_scales = _quantize_rotated_weight(weight)
        operands = (quantized, quantized_weight, step, weight_scales, zero_point)
        [product] = self.add_contrib_node("MatMulIntegerToFloat", *operands)
        return self.add_node("Mul", product, token_scales)


def write_decoder_graph(checkpoint: Path, output_directory: Path, report_fraction: Callable[[float], None]) -> None:
    """Write a graph that appends `tokens` to the key-value cache, and returns the `logits` after the last token."""
    shape = read_decoder_shape(checkpoint)
    weights = ShardedWeights(checkpoint)
    graph_path = output_directory / GRAPH_NAME
    with graph_path.with_suffix(".weights").open("wb") as weights_file:
        graph = DecoderGraphBuilder(weights_file)
        tokens = graph.add_input("tokens", ["batch", "tokens"], TensorProto.INT64)
        graph.add_input("last_positions", ["batch"], TensorProto.INT32)
        graph.add_input("max_length", [], TensorProto.INT32)
        rotary_tables = [graph.add_shared_constant(table) for table in _compute_rotary_tables(shape)]
        embeddings = graph.add_node("Gather", weights["model.embed_tokens.weight"].astype(np.float16), tokens)
        hidden = graph.add_node("Cast", embeddings, to=TensorProto.FLOAT)
        for layer_index in range(len(shape.uses_rotary_by_layer)):
            report_fraction(layer_index / (len(shape.uses_rotary_by_layer) + 1))
            attention_output = _add_attention(graph, hidden, weights, shape, layer_index, rotary_tables)
            hidden = graph.add_node("Add", hidden, attention_output)
            hidden = graph.add_node("Add", hidden, _add_feed_forward(graph, hidden, weights, shape, layer_index))
        last_hidden = graph.add_node("Gather", hidden, make_int64_array(-1), axis=1)
        normalized = graph.add_rms_norm(last_hidden, weights["model.norm.weight"], shape.norm_epsilon)
        head_name = "lm_head.weight" if "lm_head.weight" in weights else "model.embed_tokens.weight"
        graph.add_output("logits", graph.add_rotated_linear(normalized, weights[head_name]))
    graph_path.write_bytes(graph.to_bytes())
    for name in ("config.json", "tokenizer.json"):
        shutil.copyfile(checkpoint / name, output_directory / name)


def _add_attention(
    graph: DecoderGraphBuilder,
    hidden: str,
    weights: ShardedWeights,
    shape: DecoderShape,
    layer_index: int,
    rotary_tables: Sequence[str],
) -> str:
    prefix = f"model.layers.{layer_index}.self_attn"
    norm_weight = weights[f"model.layers.{layer_index}.input_layernorm.weight"]
    normalized = graph.add_rms_norm(hidden, norm_weight, shape.norm_epsilon)
    weight = np.concatenate([weights[f"{prefix}.{name}_proj.weight"] for name in "qkv"])
    projected = graph.add_rotated_linear(normalized, weight)
    if f"{prefix}.q_proj.bias" in weights:
        bias = np.concatenate([weights[f"{prefix}.{name}_proj.bias"] for name in "qkv"])
        projected = graph.add_node("Add", projected, bias.astype(np.float32))
    if f"{prefix}.q_norm.weight" in weights:
        projected = _add_head_norms(graph, projected, weights, shape, prefix)
    cache_shape: list[int | str] = ["batch", shape.key_value_head_count, "capacity", shape.head_size]
    cache_names = [f"keys_{layer_index}", f"values_{layer_index}"]
    caches = [graph.add_input(name, cache_shape) for name in cache_names]
    uses_rotary = shape.uses_rotary_by_layer[layer_index]
    attended, *_ = graph.add_contrib_node(
        "GroupQueryAttention",
        *(projected, "", "", *caches, "last_positions", "max_length"),
        *(rotary_tables if uses_rotary else ()),
        output_count=3,
        num_heads=shape.head_count,
        kv_num_heads=shape.key_value_head_count,
        do_rotary=int(uses_rotary),
    )
    graph.name_last_outputs([f"updated_{name}" for name in cache_names])
    return graph.add_rotated_linear(attended, weights[f"{prefix}.o_proj.weight"])


def _add_head_norms(
    graph: DecoderGraphBuilder, projected: str, weights: ShardedWeights, shape: DecoderShape, prefix: str
) -> str:
    """Normalize each head of the queries and keys in `projected`, which has queries, keys and values in that order."""
    heads = graph.add_node("Reshape", projected, make_int64_array(0, 0, -1, shape.head_size))
    key_end = shape.head_count + shape.key_value_head_count
    head_ranges = [(0, shape.head_count), (shape.head_count, key_end), (key_end, key_end + shape.key_value_head_count)]
    queries, keys, values = (
        graph.add_node("Gather", heads, make_int64_array(*range(*head_range)), axis=2) for head_range in head_ranges
    )
    queries = graph.add_rms_norm(queries, weights[f"{prefix}.q_norm.weight"], shape.norm_epsilon)
    keys = graph.add_rms_norm(keys, weights[f"{prefix}.k_norm.weight"], shape.norm_epsilon)
    joined = graph.add_node("Concat", queries, keys, values, axis=2)
    return graph.add_node("Reshape", joined, make_int64_array(0, 0, -1))


def _add_feed_forward(
    graph: DecoderGraphBuilder, hidden: str, weights: ShardedWeights, shape: DecoderShape, layer_index: int
) -> str:
    prefix = f"model.layers.{layer_index}"
    normalized = graph.add_rms_norm(hidden, weights[f"{prefix}.post_attention_layernorm.weight"], shape.norm_epsilon)
    gate = graph.add_rotated_linear(normalized, weights[f"{prefix}.mlp.gate_proj.weight"])
    signal = graph.add_rotated_linear(normalized, weights[f"{prefix}.mlp.up_proj.weight"])
    activated = graph.add_node("Mul", graph.add_node("QuickGelu", gate, alpha=1.0), signal)
    return graph.add_rotated_linear(activated, weights[f"{prefix}.mlp.down_proj.weight"])


def _quantize_rotated_weight(weight: np.ndarray) -> tuple[np.ndarray, Floats]:
    """Return `weight.T` with its input channels rotated, as int8, and the scale of each output channel."""
    quantized_weight = np.empty(weight.T.shape, np.int8)
    scales = np.empty(len(weight), np.float32)
    for start in range(0, len(weight), ROWS_PER_BLOCK):
        rows = slice(start, start + ROWS_PER_BLOCK)
        rotated = (weight[rows].astype(np.float32).reshape(-1, ROTATION_SIZE) @ ROTATION).reshape(-1, weight.shape[1])
        quantized_weight[:, rows], [scales[rows]] = quantize_columns(rotated.T, MAX_INT8)
    return quantized_weight, scales


def _compute_rotary_tables(shape: DecoderShape) -> tuple[Floats, Floats]:
    frequencies = shape.rotary_base ** (-np.arange(0, shape.head_size, 2) / shape.head_size)
    angles = np.outer(np.arange(MAX_CONTEXT_TOKENS), frequencies)
    return np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
