"""Finds a track's speakers by agglomerative clustering of the speaker cache's clusters."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from minutary_engine.arrays import Ints, normalize_l2
from minutary_engine.config import MAX_SPEAKER_COUNT
from minutary_engine.diarization.cache import CACHE_CONFIG
from minutary_engine.diarization.clusters import Clusters, compute_duration_bias, compute_reliability
from minutary_engine.identification.roster import Roster
from minutary_engine.subsegment import Subsegment
from minutary_engine.transcript import Seconds


@dataclass(frozen=True, slots=True)
class ClusteringConfig:
    # A subsegment that was too short for the cache is a new speaker if it is at least this long, and its similarity to
    # every speaker, corrected for its duration, is below the threshold.
    min_new_speaker_seconds: Seconds = 0.3
    new_speaker_threshold: float = 0.45
    # The merge scores that justify fewer speakers than the user's count, or than the attendees.
    min_score_below_speaker_count: float = 0.2
    min_score_below_attendee_count: float = 0.03
    # Added to a merge score if both clusters are one enrolled person, and subtracted if they are two.
    roster_bias: float = 0.2


CLUSTERING_CONFIG = ClusteringConfig()


def find_speakers(
    subsegments: Sequence[Subsegment], clusters: Clusters, speaker_count: int | None, roster: Roster | None
) -> Clusters:
    """Return one cluster for each speaker. `speaker_count` is their number, if that is known."""
    config = CLUSTERING_CONFIG
    attendee_count = roster.attendee_count if roster else 0
    speakers = _merge_clusters(clusters, roster, attendee_count, config.min_score_below_attendee_count)
    threshold = config.new_speaker_threshold - compute_duration_bias(float(clusters.weights.sum()))
    brief_speakers = _find_brief_speakers(subsegments, speakers, threshold, MAX_SPEAKER_COUNT)
    if speaker_count and len(speakers) + len(brief_speakers) < speaker_count:
        target_count = speaker_count - len(brief_speakers)
        speakers = _merge_clusters(clusters, roster, target_count, config.min_score_below_speaker_count)
        brief_speakers = _find_brief_speakers(subsegments, speakers, np.inf, speaker_count - len(speakers))
    for subsegment in brief_speakers:
        speakers.add_cluster(subsegment, votes=np.zeros((2, len(speakers))))
    while speaker_count and len(speakers) > speaker_count:
        labels, _ = _find_best_merge(speakers, roster)
        speakers = speakers.merge_by_label(labels)
    return speakers


def _merge_clusters(
    clusters: Clusters, roster: Roster | None, target_count: int, min_score_below_target: float
) -> Clusters:
    """Merge pairs while their score is not negative. Going below `target_count` takes `min_score_below_target`."""
    clusters = clusters.merge_by_label(np.arange(len(clusters)))  # A copy, since the caller adds to the result.
    while len(clusters) > 1:
        labels, score = _find_best_merge(clusters, roster)
        min_score = 0 if len(clusters) > target_count else min_score_below_target
        if score < min_score:
            break
        clusters = clusters.merge_by_label(labels)
    return clusters


def _find_best_merge(clusters: Clusters, roster: Roster | None) -> tuple[Ints, float]:
    if roster is None:
        return clusters.find_best_merge()
    embeddings = np.stack([roster.select_embedding(sums) for sums in clusters.embedding_sums])
    return clusters.find_best_merge(CLUSTERING_CONFIG.roster_bias * roster.compute_identity_affinities(embeddings))


def _find_brief_speakers(
    subsegments: Sequence[Subsegment], speakers: Clusters, similarity_threshold: float, max_count: int
) -> list[Subsegment]:
    """Return one subsegment for each person who said too little to be in the cache."""
    candidates = [
        subsegment
        for subsegment in subsegments
        if CLUSTERING_CONFIG.min_new_speaker_seconds <= subsegment.speech_seconds < CACHE_CONFIG.min_cluster_seconds
    ]
    if not candidates and not speakers:
        candidates = list(subsegments)
    if not candidates:
        return []
    model = speakers.primary_model
    durations = np.array([candidate.speech_seconds for candidate in candidates])
    corrected_embeddings = np.stack(
        [candidate.embeddings[model] / compute_reliability(candidate.speech_seconds, model) for candidate in candidates]
    )
    max_similarities = np.full(len(candidates), -np.inf)
    for speaker_sum in speakers.primary_sums:
        max_similarities = np.maximum(max_similarities, corrected_embeddings @ normalize_l2(speaker_sum))

    brief_speakers: list[Subsegment] = []
    while len(brief_speakers) < max_count:
        unmatched = np.flatnonzero(max_similarities < similarity_threshold)
        if not unmatched.size:
            break
        novelties = durations[unmatched] * (1 - np.maximum(max_similarities[unmatched], 0))
        index = unmatched[novelties.argmax()]
        brief_speakers.append(candidates[index])
        max_similarities = np.maximum(max_similarities, corrected_embeddings @ candidates[index].embeddings[model])
        max_similarities[index] = np.inf
    return brief_speakers
