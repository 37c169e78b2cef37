"""The interfaces between the engine's stages, and the records that cross them. `EngineConfig` picks implementations."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np

from minutary_engine.arrays import Floats, Span
from minutary_engine.audio.chunk import AudioChunk
from minutary_engine.identification.roster import Roster
from minutary_engine.progress import Progress
from minutary_engine.subsegment import AttributedSubsegments, EmbeddingModel, Subsegment
from minutary_engine.transcript import Seconds, SpeakerId, Word

UNKNOWN_LANGUAGE = ""
"""Stands for the language of speech that needed Whisper while Whisper was unavailable."""


@dataclass(frozen=True, slots=True)
class EncoderStates:
    """A window after the encoder's lower layers. These run once, and the recognizer and every head share the result."""

    log_mel: Floats  # [mel frames, 128]
    layer_outputs: Floats  # [encoder frames, 3072]: three early layers, which still distinguish speakers.
    hidden: Floats  # [margin + encoder frames + margin, 1024]: the input of the upper layers.
    patches: Floats  # [margin + encoder frames + margin, 4096]: the input of the lower layers.


@dataclass(frozen=True, slots=True)
class RecognizerInput:
    """A window's audio, with two estimates of the probability of speech in each mel frame."""

    samples: Floats
    vad_probabilities: Floats
    head_probabilities: Floats  # From the head on the encoder. Without an encoder, the same as `vad_probabilities`.
    encoder_states: EncoderStates | None = None

    @property
    def max_speech_probabilities(self) -> Floats:
        return np.maximum(self.vad_probabilities, self.head_probabilities)


@dataclass(frozen=True, slots=True)
class Recognition:
    """A recognizer's result. Times and frames count from the start of the window."""

    words: list[Word]
    encoder_frames: Floats | None = None
    """The output of Parakeet's encoder, if Parakeet transcribed the window."""
    unsupported_spans: Sequence[Span] = ()
    """The encoder frames in a language that the recognizer does not support."""
    whisper_seconds: Mapping[str, Seconds] = field(default_factory=dict)
    """By language, the duration of the audio that was left to Whisper."""


class VoiceActivityDetector(Protocol):
    model_name: str
    accepts_noise: bool
    """Whether loud noise passes for speech, so that the encoder's estimate is preferable where there is one."""

    def detect_speech(self, chunk: AudioChunk) -> AudioChunk:
        """Return `chunk` with its probabilities of speech, and of each local speaker if the detector finds those."""


class Recognizer(Protocol):
    def recognize_speech(self, window: RecognizerInput) -> Recognition:
        """Transcribe one window. Several threads call this at once."""


class SpeakerEmbedder(Protocol):
    model: EmbeddingModel
    model_name: str
    """Identifies the weights. Only embeddings from the same `model_name` can be compared."""

    def embed_speech(self, samples: Floats) -> Floats:
        """Return a unit vector for a second or more of one speaker's speech."""


class Diarizer(Protocol):
    """Assigns the subsegments of one track to speakers."""

    def assign_provisional_speaker(self, subsegment: Subsegment) -> SpeakerId:
        """Assign `subsegment` at once. This is called for each subsegment that is not overlapped, in order."""

    def assign_speakers(
        self,
        subsegments: Sequence[Subsegment],
        overlapped_subsegments: Sequence[Subsegment],
        speaker_count: int | None,
        roster: Roster | None,
    ) -> list[SpeakerId]:
        """Return the final speaker of each subsegment, then of each overlapped one. It may be called repeatedly."""


class Backend(Protocol):
    """Turns the samples of one track into words with speakers."""

    processed_seconds: Seconds
    """The position in the recording up to which words have been recognized."""
    missed_spans: list[tuple[Seconds, Seconds]]
    """The start and end of speech in which no words were recognized."""
    whisper_seconds: dict[str, Seconds]
    """By language, the duration of the audio that was left to Whisper."""

    def feed(self, samples: Floats) -> AttributedSubsegments:
        """Return the subsegments whose words have become final, with provisional speakers."""

    def finish(self) -> None:
        """Process the rest of the audio."""

    def assign_speakers(self, speaker_count: int | None, roster: Roster | None) -> AttributedSubsegments:
        """After `finish`, return all subsegments with their final speakers. It may be called repeatedly."""


class Refiner[Features](Protocol):
    """A second back end, which transcribes a track again given the first one's result and its stored `Features`."""

    @property
    def model_name(self) -> str: ...

    @property
    def embedder_path(self) -> Path | None:
        """The embedding head with which the refiner was trained, if that is not the built-in one."""

    def transcribe(
        self,
        track: AttributedSubsegments,
        features: Features,
        speaker_names: Mapping[SpeakerId, str],
        roster: Roster | None,
        progress: Progress,
        /,
    ) -> Iterable[tuple[SpeakerId, Word]]: ...
