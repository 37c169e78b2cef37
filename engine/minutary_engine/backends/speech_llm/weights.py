"""The names under which a speech-LLM's trained tensors are stored, and loading them into a model."""

from collections.abc import Mapping
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from minutary_engine.backends.speech_llm.model import SpeechLLM
from minutary_engine.errors import ModelError

# The model's attributes, and their names in exported models and in checkpoints.
STORED_ATTRIBUTE_NAMES = {
    "audio_projector": "projector",
    "auxiliary_encoder": "auxiliary",
    "boundary_cue_encoder": "slot",
    "frame_cue_projector": "cues",
    "layer_logits": "mix",
    "output_layers": "rest",
    "pointer_query": "asking",
    "pooled_cue_projection": "summary",
    "pretrained_encoder": "layers",
    "speaker_embedding_projection": "voiceprints",
    "special_token_embeddings": "tokens",
}


def get_stored_tensor_name(parameter_name: str) -> str:
    if parameter_name.startswith("llm."):
        return parameter_name
    return ".".join(STORED_ATTRIBUTE_NAMES.get(attribute, attribute) for attribute in parameter_name.split("."))


def collect_trainable_tensors(model: SpeechLLM, *, include_encoder: bool) -> dict[str, Tensor]:
    """Return the parameters of the projectors, of LoRA and optionally of the encoder, by their stored names."""
    groups = model.get_parameter_groups()
    parameters = groups["projectors"] | groups["lora"]
    if include_encoder:
        parameters |= groups["encoder"]
    return {get_stored_tensor_name(name): parameter for name, parameter in parameters.items()}


def read_weights_file(path: Path) -> dict[str, Tensor]:
    try:
        return load_file(path)
    except (OSError, SafetensorError) as error:
        raise ModelError(f"{path} is missing or damaged.") from error


def load_weights(model: SpeechLLM, weights: Mapping[str, Tensor], source_path: Path) -> None:
    """Copy `weights` into `model`. They must cover the projectors and LoRA; the encoder's are optional."""
    required_names = collect_trainable_tensors(model, include_encoder=False).keys()
    parameters = collect_trainable_tensors(model, include_encoder=True)
    for name in sorted(required_names | weights.keys()):
        if name not in parameters or name not in weights or parameters[name].shape != weights[name].shape:
            raise ModelError(f"{source_path} does not match the model's configuration at the tensor {name}.")
        parameters[name].data.copy_(weights[name])
