"""Builds an ONNX graph node by node. Weights go straight to disk, so only one is in memory at a time."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from minutary_engine.arrays import Floats

CONTRIB_DOMAIN = "com.microsoft"
CONTRIB_OPERATORS = {"DynamicQuantizeMatMul", "MultiHeadAttention", "QuickGelu"}
WEIGHT_ALIGNMENT_BYTES = 1 << 16  # Lets every platform memory-map a weight instead of copying it.

type Operand = str | np.ndarray
"""The name of a value in the graph, or a constant."""


def make_int64_array(*values: int) -> np.ndarray:
    return np.array(values, np.int64)


def quantize_columns(matrices: Floats, max_magnitude: int) -> tuple[np.ndarray, Floats]:
    """Quantize symmetrically to int8 values up to `max_magnitude`. Return them, and the scale of each column."""
    scales = np.maximum(np.abs(matrices).max(axis=-2, keepdims=True), 1e-12) / max_magnitude
    return np.rint(matrices / scales).astype(np.int8), scales


class GraphBuilder:
    """The `add_` methods return the name of their result. Large constants go to `weights_file`, if one is given."""

    def __init__(self, weights_file: BinaryIO | None = None) -> None:
        self._graph = onnx.GraphProto(name="graph")
        self._weights_file = weights_file

    def add_input(self, name: str, shape: Sequence[int | str], element_type: int = TensorProto.FLOAT) -> str:
        self._graph.input.append(helper.make_tensor_value_info(name, element_type, shape))
        return name

    def add_optional_input(self, name: str, shape: Sequence[int | str]) -> str:
        """Add an input whose default value is empty along its named axes."""
        default_value = np.zeros([0 if isinstance(size, str) else size for size in shape], np.float32)
        self._graph.initializer.append(numpy_helper.from_array(default_value, name))
        return self.add_input(name, shape)

    def add_output(self, name: str, value: str) -> None:
        self._graph.node.append(helper.make_node("Identity", [value], [name]))
        self._graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))

    def add_node(self, operator: str, *operands: Operand, **attributes: Any) -> str:
        return self._append_node(operator, operands, 1, attributes)[0]

    def add_split(self, value: str, part_count: int) -> list[str]:
        """Split the last axis of `value` into equal parts."""
        return self._append_node("Split", [value], part_count, {"axis": -1, "num_outputs": part_count})

    def add_linear(self, value: str, weight: Floats, bias: Floats | None = None) -> str:
        """Add `value @ weight.T + bias` in int8, with one scale for each output channel."""
        quantized_weight, scales = quantize_columns(weight.T, 127)
        bias_operand = "" if bias is None else bias
        return self.add_node("DynamicQuantizeMatMul", value, quantized_weight, scales[0], "", bias_operand)

    def convert_products_to_float(self) -> None:
        """Replace each int8 matrix product with a float32 one that uses the same weights."""
        nodes = list(self._graph.node)
        unit_scale = self._add_constant(np.ones((), np.float32))
        del self._graph.node[:]
        for node in nodes:
            if node.op_type == "DynamicQuantizeMatMul":
                self._graph.node.extend(_make_float_product_nodes(node, unit_scale))
            else:
                self._graph.node.append(node)

    def to_bytes(self) -> bytes:
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid(CONTRIB_DOMAIN, 1)]
        return helper.make_model(self._graph, opset_imports=opsets, ir_version=9).SerializeToString()

    def _append_node(
        self, operator: str, operands: Sequence[Operand], output_count: int, attributes: Mapping[str, Any]
    ) -> list[str]:
        inputs = [operand if isinstance(operand, str) else self._add_constant(operand) for operand in operands]
        outputs = [f"{operator}_{len(self._graph.node)}_{index}" for index in range(output_count)]
        domain = CONTRIB_DOMAIN if operator in CONTRIB_OPERATORS else ""
        self._graph.node.append(helper.make_node(operator, inputs, outputs, outputs[0], domain=domain, **attributes))
        return outputs

    def _add_constant(self, array: np.ndarray) -> str:
        name = f"constant_{len(self._graph.initializer)}"
        file = self._weights_file
        if file is None or array.nbytes < WEIGHT_ALIGNMENT_BYTES:
            self._graph.initializer.append(numpy_helper.from_array(array, name))
            return name
        file.write(bytes(-file.tell() % WEIGHT_ALIGNMENT_BYTES))
        external_data = {"location": Path(file.name).name, "offset": file.tell(), "length": array.nbytes}
        file.write(array.tobytes())
        self._graph.initializer.add(
            name=name,
            dims=array.shape,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=TensorProto.EXTERNAL,
            external_data=[{"key": key, "value": str(value)} for key, value in external_data.items()],
        )
        return name


@contextmanager
def write_graph(path: Path) -> Iterator[GraphBuilder]:
    """Yield a new graph, and save it as `path`, with its large weights in a file beside it."""
    with path.with_suffix(".weights").open("wb") as weights_file:
        graph = GraphBuilder(weights_file)
        yield graph
    path.write_bytes(graph.to_bytes())


def _make_float_product_nodes(node: onnx.NodeProto, unit_scale: str) -> list[onnx.NodeProto]:
    value, weight, scale, _, bias = node.input
    float_weight = f"{node.name}_floats"
    product = f"{node.name}_product"
    scaled_product = f"{node.name}_scaled"
    nodes = [
        helper.make_node("DequantizeLinear", [weight, unit_scale], [float_weight]),
        helper.make_node("MatMul", [value, float_weight], [product]),
        helper.make_node("Mul", [product, scale], [scaled_product]),
    ]
    if bias:
        return [*nodes, helper.make_node("Add", [scaled_product, bias], node.output)]
    return [*nodes, helper.make_node("Identity", [scaled_product], node.output)]
