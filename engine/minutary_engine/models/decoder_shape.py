"""The dimensions of a Llama-like decoder, from the configuration in its Hugging Face checkpoint."""

import json
from dataclasses import dataclass
from pathlib import Path

from minutary_engine.errors import ModelError

GRAPH_NAME = "decoder.onnx"
MAX_CONTEXT_TOKENS = 32768
SUPPORTED_MODEL_TYPES = ("llama", "qwen2", "qwen3", "smollm3")


@dataclass(frozen=True, slots=True)
class DecoderShape:
    head_count: int
    key_value_head_count: int
    head_size: int
    uses_rotary_by_layer: tuple[bool, ...]
    rotary_base: float
    norm_epsilon: float


def read_decoder_shape(directory: Path) -> DecoderShape:
    """Parse `config.json` in `directory`."""
    config = json.loads((directory / "config.json").read_bytes())
    if config["model_type"] not in SUPPORTED_MODEL_TYPES:
        supported_types = ", ".join(SUPPORTED_MODEL_TYPES)
        raise ModelError(f"{directory} has model_type {config['model_type']!r}; supported are {supported_types}.")
    rotary_parameters = config.get("rope_parameters") or config.get("rope_scaling") or config
    if rotary_parameters.get("rope_type", rotary_parameters.get("type", "default")) != "default":
        raise ModelError(f"{directory} scales its rotary position embedding, which is not supported.")
    if "quantization_config" in config:
        raise ModelError(f"{directory} is already quantized; use the model's original weights.")
    head_count = config["num_attention_heads"]
    return DecoderShape(
        head_count=head_count,
        key_value_head_count=config["num_key_value_heads"],
        head_size=config.get("head_dim") or config["hidden_size"] // head_count,
        uses_rotary_by_layer=tuple(map(bool, config.get("no_rope_layers") or [True] * config["num_hidden_layers"])),
        rotary_base=rotary_parameters["rope_theta"],
        norm_epsilon=config["rms_norm_eps"],
    )
