"""Paths of the files that ship with the program."""

from pathlib import Path

ASSETS_DIRECTORY = Path(__file__).parent

# Heads on Parakeet's encoder.
EMBEDDING_HEAD_PATH = ASSETS_DIRECTORY / "voices.onnx"
OVERLAP_HEAD_PATH = ASSETS_DIRECTORY / "overlap.onnx"
LANGUAGE_HEAD_PATH = ASSETS_DIRECTORY / "language.onnx"

# The adapter that conditions the encoder on one of several speakers, and the head that embeds that speaker.
TARGET_SPEAKER_ADAPTER_PATH = ASSETS_DIRECTORY / "adapter.safetensors"
TARGET_SPEAKER_HEAD_PATH = ASSETS_DIRECTORY / "sides.onnx"

# The constant activation of each pruned encoder neuron; NaN for a neuron that is kept.
PRUNED_NEURONS_PATH = ASSETS_DIRECTORY / "neurons.safetensors"
# An int8 product with a matrix of ones. Building it at run time would import onnx, which is slow.
SATURATION_PROBE_PATH = ASSETS_DIRECTORY / "saturation.onnx"

MINUTES_HEADINGS_PATH = ASSETS_DIRECTORY / "minutes_headings.toml"
SAMPLE_MEETING_PATH = ASSETS_DIRECTORY / "sample.ogg"
SPEECH_LLM_DIRECTORY = ASSETS_DIRECTORY / "joint"
