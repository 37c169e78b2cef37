"""The arrival-order speaker cache: assigns each subsegment to a speaker at once, from state of a fixed size."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from minutary_engine.arrays import normalize_l2
from minutary_engine.config import MAX_SPEAKER_COUNT
from minutary_engine.diarization.clusters import Clusters
from minutary_engine.diarization.subsegments import compute_same_speaker_vote
from minutary_engine.subsegment import EmbeddingModel, Subsegment
from minutary_engine.transcript import Seconds, SpeakerId


@dataclass(frozen=True, slots=True)
class CacheConfig:
    max_cluster_count: int = 96
    # The merge score to join a known speaker. It is positive, as a speaker who absorbs someone else absorbs more.
    min_join_score: float = 0.1
    min_cluster_seconds: Seconds = 1.0  # A shorter subsegment is assigned, but is not stored and adds no speaker.
    recent_subsegment_count: int = 12  # Enough for those that share a VAD chunk with the next one.


CACHE_CONFIG = CacheConfig()


class SpeakerCache:
    """Speaker ids are given in order of first appearance, and never change or return once they fall out of use.

    Each speaker's speech is kept as several small clusters, merged only to make room, so that the final clustering can
    still separate two people who shared an id.
    """

    def __init__(
        self, max_speaker_count: int | None = None, primary_model: EmbeddingModel = EmbeddingModel.BUILT_IN
    ) -> None:
        self.clusters = Clusters(primary_model)
        self._max_speaker_count = max_speaker_count or MAX_SPEAKER_COUNT
        self._next_speaker_id = 0
        self._cluster_speaker_ids = np.zeros(0, int)
        self._recent_subsegments: deque[Subsegment] = deque(maxlen=CACHE_CONFIG.recent_subsegment_count)
        self._recent_cluster_indices = np.zeros(0, int)

    def assign_speaker(self, subsegment: Subsegment) -> SpeakerId:
        speaker_ids, labels = np.unique(self._cluster_speaker_ids, return_inverse=True)
        if subsegment.speech_seconds < CACHE_CONFIG.min_cluster_seconds:
            embedding = subsegment.embeddings[self.clusters.primary_model]
            speaker_sums = self.clusters.merge_by_label(labels).primary_sums
            similarities = [normalize_l2(speaker_sum) @ embedding for speaker_sum in speaker_sums]
            return int(speaker_ids[np.argmax(similarities)]) if similarities else 0

        self._store_subsegment(subsegment)
        speakers_and_candidate = self.clusters.merge_by_label(np.append(labels, len(speaker_ids)))
        scores = speakers_and_candidate.compute_merge_scores()[-1]
        if scores.max() > CACHE_CONFIG.min_join_score or len(speaker_ids) == self._max_speaker_count:
            speaker_id = int(speaker_ids[scores.argmax()])
        else:
            speaker_id = self._next_speaker_id
            self._next_speaker_id += 1
        self._cluster_speaker_ids = np.append(self._cluster_speaker_ids, speaker_id)
        if len(self.clusters) > CACHE_CONFIG.max_cluster_count:
            self._merge_closest_clusters()
        return speaker_id

    def _store_subsegment(self, subsegment: Subsegment) -> None:
        """Add a cluster for `subsegment`, with the segmentation model's votes on it and the recent subsegments."""
        shares = subsegment.local_speaker_shares
        votes = np.zeros((2, len(self.clusters)))
        for recent, cluster_index in zip(self._recent_subsegments, self._recent_cluster_indices, strict=True):
            recent_shares = recent.local_speaker_shares
            for chunk_index in shares.keys() & recent_shares.keys():
                votes[:, cluster_index] += compute_same_speaker_vote(shares[chunk_index], recent_shares[chunk_index])
        self._recent_subsegments.append(subsegment)
        cluster_indices = np.append(self._recent_cluster_indices, len(self.clusters))
        self._recent_cluster_indices = cluster_indices[-len(self._recent_subsegments) :]
        self.clusters.add_cluster(subsegment, votes)

    def _merge_closest_clusters(self) -> None:
        labels, _ = self.clusters.find_best_merge()
        merged_speaker_ids = np.zeros(len(labels) - 1, int)
        for cluster_index in np.argsort(self.clusters.weights):  # The heavier of the pair determines the speaker.
            merged_speaker_ids[labels[cluster_index]] = self._cluster_speaker_ids[cluster_index]
        self.clusters = self.clusters.merge_by_label(labels)
        self._cluster_speaker_ids = merged_speaker_ids
        self._recent_cluster_indices = labels[self._recent_cluster_indices]
