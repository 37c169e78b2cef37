"""The choice of an engine's components, and of the device that they run on."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from minutary_engine.errors import ArgumentError

MAX_SPEAKER_COUNT = 32

type Device = Literal["auto", "cpu", "cuda"]
type RecognizerChoice = Literal["auto", "whisper"]
type VadChoice = Literal["auto", "energy"]
type EmbedderChoice = Literal["auto", "built-in"]

_CHOICE_TYPES_BY_FIELD = {
    "device": Device,
    "recognizer": RecognizerChoice,
    "voice_activity_detector": VadChoice,
    "speaker_embedder": EmbedderChoice,
}


@dataclass(frozen=True, slots=True, kw_only=True)
class EngineConfig:
    """Selects an implementation for each of the protocols in `minutary_engine.protocols`."""

    device: Device = "auto"
    """With "auto", Parakeet's upper layers and the speech-LLM use CUDA if it starts. With "cuda" they must, and so must
    Whisper. The small models always run on the CPU."""
    recognizer: RecognizerChoice = "auto"
    """With "auto", Parakeet transcribes, and Whisper takes the languages that it lacks. "whisper" never loads it."""
    voice_activity_detector: VadChoice = "auto"
    """With "auto", pyannote's segmentation model if it can be downloaded, and otherwise the signal's energy."""
    speaker_embedder: EmbedderChoice = "auto"
    """With "auto", the 3D-Speaker model if it can be downloaded, and otherwise the head on Parakeet's encoder."""
    rttm_path: str | Path | None = None
    """An RTTM file whose speaker turns replace the clustering diarizer."""
    speech_llm_directory: str | Path | None = None
    """A speech-LLM that refines the cascade's result."""

    def __post_init__(self) -> None:
        for field_name, choice_type in _CHOICE_TYPES_BY_FIELD.items():
            choices = get_args(choice_type.__value__)
            if getattr(self, field_name) not in choices:
                expected = " or ".join(f'"{choice}"' for choice in choices)
                raise ArgumentError.for_parameter(field_name, expected, getattr(self, field_name))
        for field_name in ("rttm_path", "speech_llm_directory"):
            if not isinstance(getattr(self, field_name), str | Path | None):
                raise ArgumentError.for_parameter(field_name, "a path or None", getattr(self, field_name))
        if self.recognizer == "whisper" and self.speaker_embedder == "built-in":
            raise ArgumentError('`speaker_embedder="built-in"` needs Parakeet, which `recognizer="whisper"` excludes.')
        if self.recognizer == "whisper" and self.speech_llm_directory:
            raise ArgumentError('The speech-LLM needs Parakeet, which `recognizer="whisper"` excludes.')


DEFAULT_CONFIG = EngineConfig()
