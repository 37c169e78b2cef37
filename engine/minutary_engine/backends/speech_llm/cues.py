"""Speaker cues: the cascade's evidence about who speaks, as features for each candidate speaker of a clip.

The features, their order and their scales are those that exported models were trained with.
"""

from collections.abc import Sequence

import numpy as np

from minutary_engine.arrays import Floats
from minutary_engine.backends.speech_llm.clips import Clip
from minutary_engine.backends.speech_llm.sequence import NO_INDEX
from minutary_engine.subsegment import EmbeddingModel, Subsegment
from minutary_engine.transcript import SpeakerId, Word

FRAME_CUE_SIZE = 3
WORD_CUE_SIZE = 17
BOUNDARY_CUE_SIZE = 2 * WORD_CUE_SIZE + 8
RECENT_SPEAKER_COUNT = 2
MARGIN_SCALE = 3

type Feature = np.ndarray | float  # a value for each speaker, or one for all


def compute_frame_cues(clip: Clip) -> Floats:
    """Return [frames, speakers, FRAME_CUE_SIZE]: activity, cosine similarity, and activity during overlap."""
    activity = np.zeros((clip.frame_count, len(clip.speaker_ids)))
    for speaker_id, subsegment in clip.attributed_subsegments:
        if speaker_id in clip.speaker_ids:
            activity[clip.get_frame_slice(subsegment.start, subsegment.end), clip.speaker_ids.index(speaker_id)] += 1
    frame_embeddings = clip.records["embedding"].astype(np.float32)
    similarities = clip.track_speakers.compute_similarities(frame_embeddings, clip.speaker_ids)
    speech_similarities = similarities * clip.records["speech_probability"][:, None]
    overlap_activity = activity * clip.records["overlap_probability"][:, None]
    return np.stack([activity, speech_similarities, overlap_activity], axis=2)


class DraftCues:
    """The cues at the boundaries between a clip's draft words, where the model decides whether the speaker changes."""

    def __init__(self, clip: Clip) -> None:
        self._clip = clip
        self._word_embeddings = np.stack(
            [self._embed_word(subsegment, word) for subsegment in clip.subsegments for word in subsegment.words]
        )
        # The last row, for what follows the clip, stays zero.
        self._word_cues = np.zeros((len(clip.draft_words) + 1, len(clip.speaker_ids), WORD_CUE_SIZE), np.float32)
        first_word_index = 0
        for speaker_id, subsegment in clip.attributed_subsegments:
            subsegment_features = self._compute_subsegment_features(speaker_id, subsegment)
            for word_index in range(first_word_index, first_word_index + len(subsegment.words)):
                word_features = self._compute_word_features(subsegment, first_word_index, word_index)
                self._word_cues[word_index] = _stack_features(subsegment_features + word_features)
            first_word_index += len(subsegment.words)

    def compute_boundary_cues(
        self, first_word_index: int, next_word_index: int, previous_speaker_indices: Sequence[int]
    ) -> Floats:
        """Return [speakers, BOUNDARY_CUE_SIZE] for the boundary before `next_word_index`.

        They describe the word on each side, the utterance from `first_word_index` up to the boundary, the rest of its
        subsegment, and who spoke the latest utterances.
        """
        subsegment_end = self._clip.get_subsegment_end(first_word_index)
        features = self._compute_span_features(slice(first_word_index, next_word_index))
        features += self._compute_span_features(slice(next_word_index, subsegment_end))
        padded_indices = [NO_INDEX] * RECENT_SPEAKER_COUNT + list(previous_speaker_indices)
        for speaker_index in padded_indices[-RECENT_SPEAKER_COUNT:]:
            features.append(np.arange(len(self._clip.speaker_ids)) == speaker_index)
        previous_word_cues = self._word_cues[next_word_index - 1]
        return np.hstack([previous_word_cues, self._word_cues[next_word_index], _stack_features(features)])

    def _compute_subsegment_features(self, speaker_id: SpeakerId, subsegment: Subsegment) -> list[Feature]:
        clip = self._clip
        similarities = self._compute_similarities(subsegment.embeddings[EmbeddingModel.BUILT_IN])
        downloaded_embedding = subsegment.embeddings.get(EmbeddingModel.DOWNLOADED)
        downloaded_margins: Feature = 0
        if downloaded_embedding is not None:
            downloaded_similarities = self._compute_similarities(downloaded_embedding, EmbeddingModel.DOWNLOADED)
            downloaded_margins = _compute_margins(downloaded_similarities)
        track_speech_seconds = [clip.track_speakers.speech_seconds[candidate] for candidate in clip.speaker_ids]
        return [
            np.equal(clip.speaker_ids, speaker_id),
            similarities,
            _compute_margins(similarities),
            downloaded_margins,
            float(downloaded_embedding is not None),
            float(subsegment.is_overlapped),
            np.log1p(track_speech_seconds) / 4,
        ]

    def _compute_word_features(self, subsegment: Subsegment, first_word_index: int, word_index: int) -> list[Feature]:
        clip = self._clip
        word = clip.draft_words[word_index]
        similarities = self._compute_similarities(self._word_embeddings[word_index])
        context = slice(max(word_index - 1, first_word_index), min(word_index + 2, clip.get_subsegment_end(word_index)))
        context_similarities = self._compute_similarities(self._word_embeddings[context].sum(axis=0))
        gap_seconds = word.start - clip.draft_words[max(word_index - 1, 0)].end
        return [
            similarities,
            _compute_margins(similarities),
            _compute_margins(context_similarities),
            word.end - word.start,
            np.log1p(subsegment.speech_seconds),
            np.tanh(2 * gap_seconds),
            clip.records["overlap_probability"][clip.get_frame_slice(word.start, word.end)].mean(),
            float(word_index == first_word_index),
            word.confidence,
            float(word.ends_sentence),
        ]

    def _compute_span_features(self, word_slice: slice) -> list[Feature]:
        similarities = self._compute_similarities(self._word_embeddings[word_slice].sum(axis=0))
        speech_seconds = sum(word.end - word.start for word in self._clip.draft_words[word_slice])
        return [similarities, _compute_margins(similarities), np.log1p(speech_seconds)]

    def _compute_similarities(self, embedding: Floats, model: EmbeddingModel = EmbeddingModel.BUILT_IN) -> Floats:
        return self._clip.track_speakers.compute_similarities(embedding, self._clip.speaker_ids, model)

    def _embed_word(self, subsegment: Subsegment, word: Word) -> Floats:
        """Return an embedding whose norm grows with the word's duration, so that embeddings can be summed."""
        if subsegment.is_overlapped:  # the frame embeddings there are those of the primary speaker
            return subsegment.embeddings[EmbeddingModel.BUILT_IN] * (word.end - word.start)
        frame_embeddings = self._clip.records["embedding"][self._clip.get_frame_slice(word.start, word.end)]
        return frame_embeddings.astype(np.float32).sum(axis=0)


def _compute_margins(similarities: Floats) -> Floats:
    """Return each speaker's scaled distance below the best match, which is 0 for that match."""
    return MARGIN_SCALE * (similarities - similarities.max())


def _stack_features(features: Sequence[Feature]) -> Floats:
    """Return [speakers, features], repeating a scalar feature for every speaker."""
    return np.stack(np.broadcast_arrays(*features), axis=1)
