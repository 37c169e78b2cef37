"""The architecture of a speech-LLM. A recipe states it, and an exported model stores it beside its weights."""

from collections.abc import Callable
from math import ceil
from pathlib import Path
from typing import Any, Literal

import webencodings
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, ValidationError

from minutary_engine.audio import ENCODER_FRAME_SECONDS
from minutary_engine.config import MAX_SPEAKER_COUNT
from minutary_engine.errors import MinutaryError
from minutary_engine.subsegment import EmbeddingModel

# The files of an exported model.
CONFIG_FILENAME = "blueprint.json"
WEIGHTS_FILENAME = "weights.safetensors"
EMBEDDER_FILENAME = "voices.onnx"  # optional: a tuned copy of the built-in speaker embedder

CASCADE_ENCODER = "engine"


class StrictConfig(BaseModel):
    """An immutable record that rejects unknown keys. A field's alias is its key in recipes and model files."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, validate_by_name=True, serialize_by_alias=True
    )


class ModelConfig(StrictConfig):
    """Each pretrained part is named by its hub repository or its directory."""

    llm: str
    encoder: str = CASCADE_ENCODER
    """`CASCADE_ENCODER` reuses the cascade's frames at no cost. A Parakeet or a Whisper can be trained."""
    projector: Literal["mlp", "transformer"] = "mlp"
    audio_stride_frames: PositiveInt = Field(1, alias="stride")
    """Encoder frames of 80 ms in one audio token."""
    auxiliary_encoder: str = Field("", alias="auxiliary")
    """A WavLM or wav2vec 2.0 that supplies speaker information; empty for none."""
    embedding_model: EmbeddingModel = Field(EmbeddingModel.BUILT_IN, alias="voiceprints")
    """The source of the enrolled speakers' embeddings in the prompt."""
    embedding_size: PositiveInt = Field(128, alias="voiceprint_size")
    cue_interval_frames: NonNegativeInt = Field(0, alias="cue_every")
    """G-STAR's K: one speaker cue follows every K frames. 0 disables the cues."""
    uses_draft: bool = Field(False, alias="draft")
    """Whether the transducer's words are in the prompt and are the only words that may be generated."""
    clip_seconds: float = Field(20, ge=8, le=120, alias="seconds")
    speaker_token_count: int = Field(4, ge=1, le=512, alias="speakers")
    """Each enrolled speaker in the prompt occupies one."""
    lora_rank: PositiveInt = Field(64, alias="rank")
    lora_alpha: PositiveInt = Field(16, alias="alpha")
    lora_dropout: float = Field(0.05, ge=0, lt=1, alias="dropout")

    @property
    def clip_frames(self) -> int:
        return ceil(self.clip_seconds / ENCODER_FRAME_SECONDS)

    @property
    def uses_cues(self) -> bool:
        return self.cue_interval_frames > 0

    @property
    def max_cued_speakers(self) -> int:
        return min(self.speaker_token_count, MAX_SPEAKER_COUNT)


def read_config_file[Config: StrictConfig](
    config_type: type[Config], path: Path, parse_text: Callable[[str], Any]
) -> Config:
    """Parse and validate a UTF-8 file, or a UTF-16 file with a byte order mark. An error names the invalid field."""
    try:
        text, _ = webencodings.decode(path.read_bytes(), "utf-8", errors="strict")
        return config_type.model_validate(parse_text(text), by_alias=True, by_name=False)
    except ValidationError as error:
        raise MinutaryError(_format_validation_error(path, error)) from error
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise MinutaryError(f"{path} cannot be read: {reason}.") from error


def _format_validation_error(path: Path, error: ValidationError) -> str:
    """Describe the first error, with list indices counted from 1."""
    details = error.errors()[0]
    field = ".".join(str(key + 1) if isinstance(key, int) else key for key in details["loc"])
    location = f"{path}, field {field}" if field else str(path)
    return f"{location}: {details['msg'].rstrip('.')}."
