"""The embedding of an enrolled speech sample, and the thresholds that depend on the model that computed it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import log2

import numpy as np

from minutary_engine.arrays import Floats, normalize_l2
from minutary_engine.models.sources import BUILT_IN_MODEL_PREFIX
from minutary_engine.subsegment import EmbeddingModel
from minutary_engine.transcript import Seconds


@dataclass(frozen=True, slots=True)
class ThresholdConfig:
    """The cosine similarity at which a speaker matches a voiceprint."""

    wideband_threshold: float
    narrowband_increment: float  # For a sample from a telephone, where all voices sound alike.
    max_base_candidate_count: int  # The most candidates for which `wideband_threshold` is enough.
    increment_per_doubling: float = 0.028  # Among more candidates, some other person is closer by chance.

    def compute_threshold(self, candidate_count: int, narrowband_fraction: float) -> float:
        doubling_count = log2(max(candidate_count / self.max_base_candidate_count, 1))
        increment = max(self.narrowband_increment * narrowband_fraction, self.increment_per_doubling * doubling_count)
        return self.wideband_threshold + increment


@dataclass(frozen=True, slots=True)
class MismatchConfig:
    """The similarity below which two samples are two people, beyond what their length and microphones explain."""

    min_short_seconds: Seconds = 3  # Shorter samples are never judged.
    short_threshold: float = 0.25
    min_long_seconds: Seconds = 6
    long_threshold: float = 0.42


THRESHOLDS_BY_MODEL: Mapping[EmbeddingModel, ThresholdConfig] = {
    EmbeddingModel.BUILT_IN: ThresholdConfig(0.7, narrowband_increment=0.12, max_base_candidate_count=16),
    EmbeddingModel.DOWNLOADED: ThresholdConfig(0.51, narrowband_increment=0.25, max_base_candidate_count=32),
}
MISMATCH_CONFIG = MismatchConfig()


@dataclass(frozen=True, slots=True)
class Voiceprint:
    model_name: str
    embedding: Floats  # A unit vector.
    speech_seconds: Seconds
    narrowband_fraction: float  # Of the speech, that which came through a telephone's band.
    telephone_embedding: Floats | None = None  # Of the same speech through a simulated telephone channel.

    @property
    def model(self) -> EmbeddingModel:
        is_built_in = self.model_name.startswith(BUILT_IN_MODEL_PREFIX)
        return EmbeddingModel.BUILT_IN if is_built_in else EmbeddingModel.DOWNLOADED

    def is_different_speaker(self, other: Voiceprint) -> bool:
        config = MISMATCH_CONFIG
        seconds = min(self.speech_seconds, other.speech_seconds)
        if seconds < config.min_short_seconds:
            return False
        threshold = config.long_threshold if seconds >= config.min_long_seconds else config.short_threshold
        return bool(self.embedding @ other.embedding < threshold)


def pool_voiceprints(voiceprints: Sequence[Voiceprint]) -> Voiceprint:
    """Return the duration-weighted mean of one person's voiceprints."""
    durations = np.array([voiceprint.speech_seconds for voiceprint in voiceprints], np.float32)
    embeddings = np.stack([voiceprint.embedding for voiceprint in voiceprints])
    telephone_embeddings = np.stack([_get_telephone_embedding_or_zeros(voiceprint) for voiceprint in voiceprints])
    narrowband_fractions = [voiceprint.narrowband_fraction for voiceprint in voiceprints]
    return Voiceprint(
        model_name=voiceprints[0].model_name,
        embedding=normalize_l2(durations @ embeddings),
        speech_seconds=float(durations.sum()),
        narrowband_fraction=float(np.average(narrowband_fractions, weights=durations)),
        telephone_embedding=normalize_l2(durations @ telephone_embeddings),
    )


def _get_telephone_embedding_or_zeros(voiceprint: Voiceprint) -> Floats:
    if voiceprint.telephone_embedding is None:
        return np.zeros_like(voiceprint.embedding)
    return voiceprint.telephone_embedding
