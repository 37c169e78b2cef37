"""Finds regions of overlapped speech, and labels the frames around each for the conditioned encoder.

A region has two targets: the primary speaker, who was speaking as it began, and the secondary, who is everyone else.
"""

from dataclasses import dataclass
from math import ceil
from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import expit, logit

from minutary_assets import OVERLAP_HEAD_PATH
from minutary_engine.arrays import Floats, Span, find_true_spans, normalize_l2
from minutary_engine.audio import MEL_FRAMES_PER_ENCODER_FRAME
from minutary_engine.audio.chunk import AudioChunk
from minutary_engine.models.runtime import load_session

# A target has four labels: silence, the target alone, the other target alone, and overlap. These include its speech.
TARGET_LABEL = 1
OVERLAP_LABEL = 3


@dataclass(frozen=True, slots=True)
class OverlapConfig:
    """Lengths are in encoder frames."""

    edge_probability: float = 0.3  # The probability of overlap at which a region begins and ends.
    max_merge_distance_frames: int = 8  # Closer regions are merged.
    max_region_frames: int = 60  # A longer region is split.
    primary_speaker_decay_frames: int = 12  # The speech beside a region identifies its primary speaker.
    min_preceding_speech_ratio: float = 0.4  # The speech before it does, unless it is this scarce beside that after.
    primary_speaker_similarity: float = 0.4  # At this similarity, a frame is as likely the primary speaker's as not.
    similarity_logit_scale: float = 10
    embedding_smoothing_frames: int = 5


OVERLAP_CONFIG = OverlapConfig()


class OverlapDetector:
    """A head on the encoder's lower layers. Its logits are averaged with the segmentation model's, if that has run."""

    def __init__(self, path: Path = OVERLAP_HEAD_PATH) -> None:
        self._session = load_session(path)

    def compute_probabilities(self, features: Floats, audio: AudioChunk) -> Floats:
        """Return the probability of overlap in each encoder frame."""
        logits = self._session.run(None, {"features": features})[0][:, 0]
        if audio.local_speaker_probabilities.any():
            two_speaker_probabilities = audio.local_speaker_probabilities.sum(axis=1) - audio.vad_probabilities
            frame_probabilities = two_speaker_probabilities[::MEL_FRAMES_PER_ENCODER_FRAME]
            logits = (logits + logit(np.clip(frame_probabilities, 0.01, 0.99))) / 2
        return expit(logits)


@dataclass(frozen=True, slots=True)
class FrameActivity:
    """The heads' outputs for each encoder frame of a window."""

    embeddings: Floats  # [frames, 128]
    speech_probabilities: Floats  # [frames]
    overlap_probabilities: Floats  # [frames], given that there is speech.

    @property
    def single_speaker_probabilities(self) -> Floats:
        return self.speech_probabilities * (1 - self.overlap_probabilities)

    def find_overlap_regions(self, min_overlap_frames: float) -> list[Span]:
        """Return the regions whose expected number of overlapped frames is at least `min_overlap_frames`."""
        config = OVERLAP_CONFIG
        probabilities = self.overlap_probabilities * self.speech_probabilities
        regions = []
        for start, end in _merge_nearby_spans(find_true_spans(probabilities > config.edge_probability)):
            part_count = ceil((end - start) / config.max_region_frames)
            for frames in np.array_split(np.arange(start, end), part_count):
                if probabilities[frames].sum() >= min_overlap_frames:
                    regions.append((int(frames[0]), int(frames[-1]) + 1))
        return regions

    def compute_primary_speaker_weights(self, start: int, end: int) -> Floats:
        """Return each frame's weight in the primary speaker's embedding: those before the region, or else after it."""
        frames = np.arange(len(self.speech_probabilities))
        weights_before = self._weight_by_distance(start - 1 - frames)
        weights_after = self._weight_by_distance(frames - end)
        if weights_before.sum() > OVERLAP_CONFIG.min_preceding_speech_ratio * weights_after.sum():
            return weights_before
        return weights_after

    def compute_speaker_labels(self, primary_speaker_weights: Floats) -> Floats:
        """Return [2, frames, 4]: the probability of each label, for the primary speaker and then for the secondary."""
        config = OVERLAP_CONFIG
        single_speaker = self.single_speaker_probabilities
        weighted_embeddings = self.embeddings * single_speaker[:, None]
        local_embeddings = uniform_filter1d(weighted_embeddings, config.embedding_smoothing_frames, axis=0)
        similarities = normalize_l2(local_embeddings) @ normalize_l2(primary_speaker_weights @ self.embeddings)
        primary_logits = config.similarity_logit_scale * (similarities - config.primary_speaker_similarity)
        primary = single_speaker * expit(primary_logits)
        secondary = single_speaker - primary
        silence = 1 - self.speech_probabilities
        overlap = self.speech_probabilities * self.overlap_probabilities
        primary_labels = np.stack([silence, primary, secondary, overlap], axis=1)
        secondary_labels = np.stack([silence, secondary, primary, overlap], axis=1)
        return np.stack([primary_labels, secondary_labels]).astype(np.float32)

    def _weight_by_distance(self, distances: np.ndarray) -> Floats:
        """Return exponentially decaying weights for single-speaker frames, and 0 where the distance is negative."""
        decay = np.exp(-np.abs(distances) / OVERLAP_CONFIG.primary_speaker_decay_frames)
        return np.where(distances >= 0, self.single_speaker_probabilities**2 * decay, 0)


def _merge_nearby_spans(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in spans:
        if merged:
            previous_start, previous_end = merged[-1]
            is_near = start - previous_end < OVERLAP_CONFIG.max_merge_distance_frames
            if is_near and end - previous_start <= OVERLAP_CONFIG.max_region_frames:
                merged[-1] = (previous_start, end)
                continue
        merged.append((start, end))
    return merged
