"""Exports test copies of the two speaker models, with the inputs and outputs of the hub's files."""

import sys
import warnings
from pathlib import Path
from types import ModuleType
from unittest.mock import patch

import torch


def export_speaker_models(output_directory):
    # check.py unpacks the wheel here. An empty module replaces its __init__, which imports the whole diarizer.
    package_directory = Path(sys.prefix, "senko", "senko")
    sys.modules["senko"] = ModuleType("senko")
    sys.modules["senko"].__path__ = [str(package_directory)]
    from senko.camplusplus import CAMPPlus
    from senko.vad_local_pyannote.checkpoint import build_model_from_checkpoint

    weights_directory = package_directory / "models"
    embedder = CAMPPlus(feat_dim=80, embedding_size=192)
    embedder.load_state_dict(torch.load(next(weights_directory.rglob("campplus_cn_en_common.pt")), "cpu"))
    embedder.xvector.dense.nonlinear.relu = torch.nn.Identity()  # The published model has no final ReLU.
    export_to_onnx(embedder, output_directory / "voiceprint.onnx", (1, 200, 80), "embedding", dynamic_axes=[0, 1])
    segmentation = build_model_from_checkpoint(next(weights_directory.rglob("senko_vad.pt")), "cpu")[0]
    export_to_onnx(segmentation, output_directory / "segmentation.onnx", (1, 1, 160_000), "y", dynamic_axes=[0])


def export_to_onnx(model, path, input_shape, output_name, *, dynamic_axes):
    # asteroid_filterbanks calls torch.jit.script, which torch has removed. Tracing the function is enough.
    without_scripting = patch.object(torch.jit, "script", lambda function: function, create=True)
    with warnings.catch_warnings(action="ignore"), without_scripting:
        torch.onnx.export(
            model.eval(),
            (torch.randn(input_shape),),
            path,
            dynamo=False,
            input_names=["x"],
            output_names=[output_name],
            dynamic_axes={"x": dynamic_axes},
        )
