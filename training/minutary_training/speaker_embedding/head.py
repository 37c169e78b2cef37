"""The built-in speaker embedder's head, and its conversion to and from ONNX."""

from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from minutary_engine.backends.speech_llm.feature_store import FRAME_EMBEDDING_SIZE
from minutary_engine.models.graph import GraphBuilder, make_int64_array
from minutary_training.networks.frame_head import FrameHead

HIDDEN_SIZE = 384
DILATIONS = (1, 1)


class SpeakerEmbeddingHead(nn.Module):
    """Maps features [frames, n] to frame embeddings [frames, FRAME_EMBEDDING_SIZE] and speech logits [frames].

    The embedding of a span of speech is the sum of its frames', so a learned gate shortens uninformative frames.
    """

    def __init__(self, sample_features: Tensor) -> None:
        super().__init__()
        self.frame_head = FrameHead(sample_features, FRAME_EMBEDDING_SIZE + 2, DILATIONS, HIDDEN_SIZE)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        embeddings, gate_logits, speech_logits = self.frame_head(features).split([FRAME_EMBEDDING_SIZE, 1, 1], dim=1)
        return embeddings * gate_logits.sigmoid(), speech_logits[:, 0]


def export_embedding_head(head: SpeakerEmbeddingHead, path: Path) -> None:
    """Write an ONNX model whose outputs are `voices`, the frame embeddings, and `speech`, their probabilities."""
    graph = GraphBuilder()
    outputs = head.frame_head.add_to_graph(graph)
    embeddings = graph.add_node("Gather", outputs, make_int64_array(*range(FRAME_EMBEDDING_SIZE)), axis=1)
    gate_logits = graph.add_node("Gather", outputs, make_int64_array(FRAME_EMBEDDING_SIZE), axis=1)
    speech_logits = graph.add_node("Gather", outputs, make_int64_array(-1), axis=1)
    graph.add_output("voices", graph.add_node("Mul", embeddings, graph.add_node("Sigmoid", gate_logits)))
    speech_probabilities = graph.add_node("Sigmoid", speech_logits)
    graph.add_output("speech", graph.add_node("Squeeze", speech_probabilities, make_int64_array(1)))
    path.write_bytes(graph.to_bytes())


def import_embedding_head(path: Path) -> SpeakerEmbeddingHead:
    """Return the head that `export_embedding_head` wrote, up to the quantization of its weights.

    The graph's constants are unnamed, so they are read in the order in which `FrameHead.add_to_graph` adds them.
    """
    arrays = map(onnx.numpy_helper.to_array, onnx.load(path).graph.initializer)
    constants = (torch.tensor(array) for array in arrays if array.dtype != np.int64)  # without indices and shapes
    feature_mean = next(constants)
    head = SpeakerEmbeddingHead(torch.zeros(2, len(feature_mean)))
    network = head.frame_head
    network.feature_mean = feature_mean
    network.feature_std = next(constants)
    layers: list[nn.Module] = [network.input_projection]
    for norm, linear in zip(network.norms, [*network.blocks, network.output_projection], strict=True):
        layers += [norm, linear]
    for layer in layers:
        weight = next(constants)
        if isinstance(layer, nn.Linear):
            column_scales = next(constants)
            weight = (weight * column_scales).T.contiguous()
        layer.load_state_dict({"weight": weight, "bias": next(constants)})
    return head
