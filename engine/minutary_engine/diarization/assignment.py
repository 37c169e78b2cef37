"""Assigns every subsegment to one of the speakers that clustering found, by its embeddings and its context."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from minutary_engine.arrays import Floats, Ints, normalize_l2
from minutary_engine.audio.chunk import LOCAL_SPEAKER_COUNT
from minutary_engine.diarization.clusters import Clusters
from minutary_engine.diarization.subsegments import SUBSEGMENT_CONFIG, compute_same_speaker_vote
from minutary_engine.subsegment import Subsegment
from minutary_engine.transcript import Seconds


@dataclass(frozen=True, slots=True)
class AssignmentConfig:
    """The weights of the evidence that a subsegment belongs to a speaker."""

    embedding_weight: float = 14  # Multiplies the similarity and the square root of the duration.
    max_evidence_seconds: Seconds = 3  # A longer subsegment's embedding counts no more.
    segmentation_weight: float = 2.5
    sentence_continuation_weight: float = 2
    self_overlap_penalty: float = 6  # For an overlapped subsegment that lies entirely over the speaker's own words.
    context_iteration_count: int = 4


ASSIGNMENT_CONFIG = AssignmentConfig()


def assign_subsegments(subsegments: Sequence[Subsegment], speakers: Clusters, *, use_every_speaker: bool) -> Ints:
    """Return the index in `speakers` of each subsegment's speaker, by iterated conditional modes."""
    similarities = _compute_similarities(subsegments, speakers)
    embedding_scores = _compute_embedding_scores(subsegments, similarities)
    labels = embedding_scores.argmax(axis=1)
    # Even and odd subsegments are updated in turn. If neighbors were updated at once, they could swap forever.
    for iteration in range(ASSIGNMENT_CONFIG.context_iteration_count):
        updated = slice(iteration % 2, None, 2)
        scores = embedding_scores + _compute_context_scores(subsegments, labels, len(speakers))
        labels[updated] = scores.argmax(axis=1)[updated]
    if use_every_speaker:
        for speaker in range(len(speakers)):
            is_movable = np.bincount(labels)[labels] > 1  # Its present speaker has another subsegment.
            if speaker not in labels and is_movable.any():
                labels[np.where(is_movable, similarities[:, speaker], -np.inf).argmax()] = speaker
    return labels


def assign_overlapped_subsegments(
    overlapped_subsegments: Sequence[Subsegment], subsegments: Sequence[Subsegment], labels: Ints, speakers: Clusters
) -> list[int]:
    """Return each overlapped subsegment's speaker: one who is in `labels`, and rarely the one who has the turn."""
    if not overlapped_subsegments:
        return []
    speaker_count = len(speakers)
    scores = _compute_embedding_scores(overlapped_subsegments, _compute_similarities(overlapped_subsegments, speakers))
    scores[:, np.bincount(labels, minlength=speaker_count) == 0] = -np.inf
    speaker_shares_by_chunk = _sum_shares_by_speaker(subsegments, labels, speaker_count)
    starts = np.array([subsegment.start for subsegment in subsegments])
    ends = np.array([subsegment.end for subsegment in subsegments])
    for index, overlapped in enumerate(overlapped_subsegments):
        nearby = slice(max(np.searchsorted(starts, overlapped.start) - 2, 0), np.searchsorted(starts, overlapped.end))
        intersections = np.minimum(ends[nearby], overlapped.end) - np.maximum(starts[nearby], overlapped.start)
        overlap_seconds = np.bincount(labels[nearby], np.maximum(intersections, 0), speaker_count)
        scores[index] -= ASSIGNMENT_CONFIG.self_overlap_penalty * overlap_seconds / (overlapped.end - overlapped.start)
        scores[index] += _compute_segmentation_scores(
            (speaker_shares_by_chunk[chunk_index], shares)
            for chunk_index, shares in overlapped.local_speaker_shares.items()
            if chunk_index in speaker_shares_by_chunk
        )
    return scores.argmax(axis=1).tolist()


def _compute_similarities(subsegments: Sequence[Subsegment], speakers: Clusters) -> Floats:
    """Return the cosine similarities [subsegments, speakers], averaged over the models that embedded both."""
    embeddings = np.stack([subsegment.embeddings[speakers.primary_model] for subsegment in subsegments])
    similarities = embeddings @ normalize_l2(np.stack(speakers.primary_sums)).T

    model = speakers.secondary_model
    rows = [index for index, subsegment in enumerate(subsegments) if model in subsegment.embeddings]
    columns = [index for index, sums in enumerate(speakers.embedding_sums) if model in sums]
    if rows and columns:
        secondary_embeddings = np.stack([subsegments[row].embeddings[model] for row in rows])
        secondary_centroids = normalize_l2(np.stack([speakers.embedding_sums[column][model] for column in columns]))
        secondary = secondary_embeddings @ secondary_centroids.T
        primary = similarities[np.ix_(rows, columns)]
        # Both models' best scores are aligned, so that a speaker without a secondary embedding gains nothing.
        offsets = primary.max(axis=1) - secondary.max(axis=1)
        similarities[np.ix_(rows, columns)] = (primary + secondary + offsets[:, None]) / 2
    return similarities


def _compute_embedding_scores(subsegments: Sequence[Subsegment], similarities: Floats) -> Floats:
    config = ASSIGNMENT_CONFIG
    durations = np.minimum([subsegment.speech_seconds for subsegment in subsegments], config.max_evidence_seconds)
    return config.embedding_weight * similarities * np.sqrt(durations)[:, None]


def _compute_context_scores(subsegments: Sequence[Subsegment], labels: Ints, speaker_count: int) -> Floats:
    """Return [subsegments, speakers]: the evidence from the other subsegments in the same VAD chunk or sentence."""
    speaker_shares_by_chunk = _sum_shares_by_speaker(subsegments, labels, speaker_count)
    scores = np.zeros((len(subsegments), speaker_count))
    for index, (subsegment, label) in enumerate(zip(subsegments, labels, strict=True)):
        share_pairs = []
        for chunk_index, shares in subsegment.local_speaker_shares.items():
            other_shares = speaker_shares_by_chunk[chunk_index].copy()
            other_shares[label] -= shares
            share_pairs.append((other_shares, shares))
        scores[index] += _compute_segmentation_scores(share_pairs)
        if index > 0 and _continues_sentence(subsegments[index - 1], subsegment):
            scores[index, labels[index - 1]] += ASSIGNMENT_CONFIG.sentence_continuation_weight
            scores[index - 1, label] += ASSIGNMENT_CONFIG.sentence_continuation_weight
    return scores


def _continues_sentence(previous: Subsegment, subsegment: Subsegment) -> bool:
    is_adjacent = subsegment.start - previous.end <= SUBSEGMENT_CONFIG.max_pause_seconds
    return is_adjacent and not previous.words[-1].may_end_turn


def _sum_shares_by_speaker(subsegments: Sequence[Subsegment], labels: Ints, speaker_count: int) -> dict[int, Floats]:
    """Return, for each VAD chunk, [speakers, local speakers]: how much of each local speaker each speaker has."""
    speaker_shares_by_chunk: dict[int, Floats] = {}
    for subsegment, label in zip(subsegments, labels, strict=True):
        for chunk_index, shares in subsegment.local_speaker_shares.items():
            speaker_shares_by_chunk.setdefault(chunk_index, np.zeros((speaker_count, LOCAL_SPEAKER_COUNT)))
            speaker_shares_by_chunk[chunk_index][label] += shares
    return speaker_shares_by_chunk


def _compute_segmentation_scores(share_pairs: Iterable[tuple[Floats, Floats]]) -> Floats:
    """Return a score for each speaker. Each pair has the speakers' and one subsegment's shares in a VAD chunk."""
    totals = np.zeros((2, 1))
    for speaker_shares, subsegment_shares in share_pairs:
        totals = totals + np.array(compute_same_speaker_vote(speaker_shares, subsegment_shares))
    votes, vote_weights = totals
    return ASSIGNMENT_CONFIG.segmentation_weight * votes / (vote_weights.sum() + 1)
