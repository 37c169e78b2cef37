"""The small frame-level network from which each of the engine's heads is made, in torch and as an ONNX graph."""

import torch
from torch import Tensor, nn

from minutary_engine.arrays import Floats
from minutary_engine.models.graph import GraphBuilder, make_int64_array

KERNEL_SIZE = 3
DROPOUT = 0.1
SLICE_TO_END = 2**31


class FrameHead(nn.Module):
    """A residual stack of dilated convolutions, from features [..., frames, n] to [..., frames, output_size].

    Inputs are standardized with the statistics of `sample_features` [frames, n]. Each dilation adds one block.
    """

    feature_mean: Tensor
    feature_std: Tensor

    def __init__(self, sample_features: Tensor, output_size: int, dilations: tuple[int, ...], hidden_size: int) -> None:
        super().__init__()
        self.register_buffer("feature_mean", sample_features.mean(dim=0))
        self.register_buffer("feature_std", sample_features.std(dim=0) + 1e-3)
        self.dilations = dilations
        self.input_projection = nn.Linear(sample_features.shape[1], hidden_size)
        self.norms = nn.ModuleList(nn.LayerNorm(hidden_size) for _ in range(len(dilations) + 1))
        self.blocks = nn.ModuleList(nn.Linear(KERNEL_SIZE * hidden_size, hidden_size) for _ in dilations)
        self.output_projection = nn.Linear(hidden_size, output_size)
        self.dropout = nn.Dropout(DROPOUT)

    def forward(self, features: Tensor) -> Tensor:
        hidden = self.input_projection((features - self.feature_mean) / self.feature_std)
        frame_count = hidden.shape[-2]
        for norm, block, dilation in zip(self.norms[:-1], self.blocks, self.dilations, strict=True):
            padded = nn.functional.pad(self.dropout(norm(hidden).relu()), (0, 0, dilation, dilation))
            shifted = [padded.narrow(-2, index * dilation, frame_count) for index in range(KERNEL_SIZE)]
            hidden = hidden + block(torch.cat(shifted, dim=-1))
        return self.output_projection(self.norms[-1](hidden))

    def add_to_graph(self, graph: GraphBuilder) -> str:
        """Add the input `features` and the layers, with int8 weights, and return the name of the result."""
        features = graph.add_input("features", ["T", len(self.feature_mean)])
        centred = graph.add_node("Sub", features, self.feature_mean.cpu().numpy())
        standardized = graph.add_node("Div", centred, self.feature_std.cpu().numpy())
        hidden = graph.add_linear(standardized, *_get_parameter_arrays(self.input_projection))
        for norm, block, dilation in zip(self.norms[:-1], self.blocks, self.dilations, strict=True):
            normalized = graph.add_node("LayerNormalization", hidden, *_get_parameter_arrays(norm))
            activated = graph.add_node("Relu", normalized)
            padded = graph.add_node("Pad", activated, make_int64_array(dilation, 0, dilation, 0))
            shifted = [
                graph.add_node("Slice", padded, make_int64_array(start), make_int64_array(end))
                for start, end in [(0, -2 * dilation), (dilation, -dilation), (2 * dilation, SLICE_TO_END)]
            ]
            convolved = graph.add_linear(graph.add_node("Concat", *shifted, axis=1), *_get_parameter_arrays(block))
            hidden = graph.add_node("Add", hidden, convolved)
        normalized = graph.add_node("LayerNormalization", hidden, *_get_parameter_arrays(self.norms[-1]))
        return graph.add_linear(normalized, *_get_parameter_arrays(self.output_projection))

    def serialize_to_onnx(self) -> bytes:
        """Return a model with the input `features` and the output `outputs`."""
        graph = GraphBuilder()
        graph.add_output("outputs", self.add_to_graph(graph))
        return graph.to_bytes()


def sample_excerpt_indices(total_frames: int, excerpt_count: int, excerpt_frames: int) -> Tensor:
    """Return the frame indices [excerpt_count, excerpt_frames] of random excerpts, to make a training batch."""
    return torch.randint(total_frames - excerpt_frames, (excerpt_count, 1)) + torch.arange(excerpt_frames)


def _get_parameter_arrays(layer: nn.Module) -> list[Floats]:
    return [parameter.detach().cpu().numpy() for parameter in layer.parameters()]
