"""The unit of diarization: a few consecutive words of one speaker, with their embeddings."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from minutary_engine.arrays import Floats
from minutary_engine.transcript import Seconds, SpeakerId, Word


class EmbeddingModel(StrEnum):
    """The kinds of speaker embedding. Embeddings of different kinds cannot be compared."""

    BUILT_IN = "built-in"  # The head on Parakeet's encoder.
    DOWNLOADED = "downloaded"  # A 3D-Speaker model.


type Embeddings = Mapping[EmbeddingModel, Floats]


@dataclass(frozen=True, slots=True)
class Subsegment:
    words: tuple[Word, ...]
    speech_seconds: Seconds
    """The duration of the speech from which the embeddings were computed."""
    embeddings: Embeddings
    """A unit vector from each model that was run on this subsegment."""
    local_speaker_shares: Mapping[int, Floats]
    """By the index of each VAD chunk that it touches, the fraction [3] of its words that each local speaker has."""
    is_overlapped: bool = False
    """Whether it is spoken while another speaker has the turn."""

    @property
    def start(self) -> Seconds:
        return self.words[0].start

    @property
    def end(self) -> Seconds:
        return self.words[-1].end


type AttributedSubsegments = list[tuple[SpeakerId, Subsegment]]


def compute_duration_weight(seconds: Floats | Seconds) -> Floats:
    """Return the weight in a speaker's mean of an embedding of `seconds` of speech. It is 0.5 at 2 s and tends to 1."""
    return np.divide(seconds, np.add(seconds, 2))


def collect_words(subsegments: Iterable[Subsegment]) -> list[Word]:
    return [word for subsegment in subsegments for word in subsegment.words]


def collect_attributed_words(attributed: Iterable[tuple[SpeakerId, Subsegment]]) -> list[tuple[SpeakerId, Word]]:
    return [(speaker_id, word) for speaker_id, subsegment in attributed for word in subsegment.words]


def slice_subsegments(subsegments: Sequence[Subsegment], word_slice: slice) -> list[Subsegment]:
    """Keep only `word_slice` of the subsegments' concatenated words, and drop the subsegments that become empty."""
    start, stop, _ = word_slice.indices(len(collect_words(subsegments)))
    sliced = []
    for subsegment in subsegments:
        if words := subsegment.words[max(start, 0) : max(stop, 0)]:
            sliced.append(replace(subsegment, words=words))
        start -= len(subsegment.words)
        stop -= len(subsegment.words)
    return sliced
