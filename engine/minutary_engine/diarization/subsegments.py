"""Splits a window's words into subsegments, each short enough to have one speaker, and embeds them.

The segmentation model often takes two consecutive speakers for one, so its local speakers are only one cue: the end of
a sentence, a pause, or a change in the frame embeddings ends a subsegment too.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from minutary_engine.arrays import Floats, Ints, normalize_l2
from minutary_engine.audio import ENCODER_FRAME_SECONDS, MEL_FRAME_SAMPLES, MEL_FRAME_SECONDS
from minutary_engine.audio.chunk import LOCAL_SPEAKER_COUNT, VAD_CHUNK_MEL_FRAMES
from minutary_engine.audio.windows import Window
from minutary_engine.protocols import SpeakerEmbedder
from minutary_engine.subsegment import EmbeddingModel, Subsegment
from minutary_engine.transcript import Seconds, Word


@dataclass(frozen=True, slots=True)
class SubsegmentConfig:
    """Where subsegments end, and which ones the slow downloaded model embeds."""

    max_pause_seconds: Seconds = 0.4
    max_seconds: Seconds = 5.0
    speaker_change_vote: float = -0.2  # A lower vote by the segmentation model on two adjacent words separates them.
    change_context_words: int = 4  # Compared on each side of a possible speaker change.
    min_side_words: int = 2  # On each side of a change that is found in the frame embeddings.
    min_same_speaker_similarity: float = 0.45  # With no more than this, the two sides may be two speakers.
    min_embedding_seconds: Seconds = 1.2  # On less speech, the downloaded model is worse than the built-in one.
    redundant_similarity: float = 0.75  # From this similarity, two subsegments surely have the same speaker.


SUBSEGMENT_CONFIG = SubsegmentConfig()


def split_into_subsegments(window: Window, words: list[Word], frame_embeddings: Floats | None) -> list[Subsegment]:
    """Group `words`, whose times count from the window's start, into subsegments with times in the recording.

    With `frame_embeddings` [encoder frames, size], each subsegment gets a built-in embedding.
    """
    if not words:
        return []
    audio = window.audio
    recording_words = [window.map_to_recording_time(word) for word in words]
    midpoint_frames = np.minimum([int(word.midpoint / MEL_FRAME_SECONDS) for word in words], len(audio) - 1)
    chunk_indices = audio.frame_indices[midpoint_frames] // VAD_CHUNK_MEL_FRAMES
    local_probabilities = audio.local_speaker_probabilities[midpoint_frames]
    local_shares = local_probabilities / np.maximum(local_probabilities.sum(axis=-1, keepdims=True), 0.5)

    spans = list(pairwise(_find_turn_boundaries(recording_words, chunk_indices, local_shares)))
    embeddings: list[dict[EmbeddingModel, Floats]] = [{} for _ in spans]
    if frame_embeddings is not None:
        word_embeddings = np.stack([_sum_word_frames(frame_embeddings, word) for word in words])
        spans = [part for span in spans for part in _split_at_speaker_changes(recording_words, word_embeddings, *span)]
        span_embeddings = normalize_l2(np.stack([word_embeddings[first:last].sum(axis=0) for first, last in spans]))
        embeddings = [{EmbeddingModel.BUILT_IN: embedding} for embedding in span_embeddings]

    subsegments = []
    for (first, last), span_embedding in zip(spans, embeddings, strict=True):
        speech_seconds = sum(word.end - word.start for word in words[first:last])
        shares = _average_shares_by_chunk(chunk_indices[first:last], local_shares[first:last])
        subsegments.append(Subsegment(tuple(recording_words[first:last]), speech_seconds, span_embedding, shares))
    return subsegments


def select_subsegments_to_embed(subsegments: Sequence[Subsegment], *, include_redundant: bool) -> list[int]:
    """Return the indices of the subsegments that are worth a run of the downloaded model, which is slow.

    Diarization needs only the longest subsegment of each speaker whom the built-in embeddings distinguish.
    Identification needs every one that is long enough, and so sets `include_redundant`.
    """
    if not subsegments:
        return []
    embeddings = np.stack([subsegment.embeddings[EmbeddingModel.BUILT_IN] for subsegment in subsegments])
    durations = [subsegment.speech_seconds for subsegment in subsegments]
    selected: list[int] = []
    for index in np.argsort(durations)[::-1].tolist():
        if durations[index] < SUBSEGMENT_CONFIG.min_embedding_seconds:
            break
        max_similarity = (embeddings[selected] @ embeddings[index]).max(initial=0)
        if include_redundant or max_similarity < SUBSEGMENT_CONFIG.redundant_similarity:
            selected.append(index)
    return selected


def embed_subsegments(
    subsegments: Sequence[Subsegment],
    indices: Collection[int],
    words: Sequence[Word],
    samples: Floats,
    embedder: SpeakerEmbedder,
) -> list[Subsegment]:
    """Add an embedding to the subsegments at `indices`. `words` are all their words, with times within `samples`."""
    embedded = list(subsegments)
    first_word = 0
    for index, subsegment in enumerate(subsegments):
        if index in indices:
            start_frame = round(words[first_word].start / MEL_FRAME_SECONDS)
            end_frame = round(words[first_word + len(subsegment.words) - 1].end / MEL_FRAME_SECONDS)
            embedding = embedder.embed_speech(samples[start_frame * MEL_FRAME_SAMPLES : end_frame * MEL_FRAME_SAMPLES])
            embedded[index] = replace(subsegment, embeddings={**subsegment.embeddings, embedder.model: embedding})
        first_word += len(subsegment.words)
    return embedded


def compute_same_speaker_vote(shares: Floats, other_shares: Floats) -> tuple[Floats, Floats]:
    """Return the segmentation model's vote on two local speaker shares [..., 3], and the weight of that vote.

    The vote is positive for the same speaker, and negative for different speakers.
    """
    weight = shares.sum(axis=-1) * other_shares.sum(axis=-1)
    return 2 * (shares * other_shares).sum(axis=-1) - weight, weight


def _sum_word_frames(frame_embeddings: Floats, word: Word) -> Floats:
    start_frame = round(word.start / ENCODER_FRAME_SECONDS)
    end_frame = round(word.end / ENCODER_FRAME_SECONDS) + 1
    return frame_embeddings[start_frame:end_frame].sum(axis=0)


def _average_shares_by_chunk(chunk_indices: Ints, local_shares: Floats) -> dict[int, Floats]:
    shares_by_chunk: dict[int, Floats] = {}
    for chunk_index, word_shares in zip(chunk_indices.tolist(), local_shares, strict=True):
        if word_shares.any():
            shares_by_chunk.setdefault(chunk_index, np.zeros(LOCAL_SPEAKER_COUNT, np.float32))
            shares_by_chunk[chunk_index] += word_shares / len(local_shares)
    return shares_by_chunk


def _find_turn_boundaries(words: Sequence[Word], chunk_indices: Ints, local_shares: Floats) -> list[int]:
    """Return 0, the index of each word after punctuation, a pause or a change of local speaker, and the word count."""
    config = SUBSEGMENT_CONFIG
    votes, _ = compute_same_speaker_vote(local_shares[:-1], local_shares[1:])
    is_local_speaker_change = (votes < config.speaker_change_vote) & (chunk_indices[:-1] == chunk_indices[1:])
    boundaries = [0]
    for index, (word, next_word) in enumerate(pairwise(words)):
        is_pause = next_word.start - word.end > config.max_pause_seconds
        if word.may_end_turn or is_pause or is_local_speaker_change[index]:
            boundaries.append(index + 1)
    return [*boundaries, len(words)]


def _split_at_speaker_changes(
    words: Sequence[Word], word_embeddings: Floats, first: int, last: int
) -> list[tuple[int, int]]:
    """Split a span of words recursively where its two sides are least similar, until each part is short and uniform."""
    config = SUBSEGMENT_CONFIG
    cuts = range(first + config.min_side_words, last - config.min_side_words + 1)
    if not cuts:
        return [(first, last)]
    context = config.change_context_words
    left_sums = np.stack([word_embeddings[max(cut - context, first) : cut].sum(axis=0) for cut in cuts])
    right_sums = np.stack([word_embeddings[cut : min(cut + context, last)].sum(axis=0) for cut in cuts])
    similarities = (normalize_l2(left_sums) * normalize_l2(right_sums)).sum(axis=1)
    is_short = words[last - 1].end - words[first].start < config.max_seconds
    if is_short and similarities.min() > config.min_same_speaker_similarity:
        return [(first, last)]
    best_cut = cuts[similarities.argmin()]
    left_spans = _split_at_speaker_changes(words, word_embeddings, first, best_cut)
    return left_spans + _split_at_speaker_changes(words, word_embeddings, best_cut, last)
