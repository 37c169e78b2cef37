"""Finds the true speaker of each of the cascade's words, from a reference that has only segment times."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from minutary_engine.arrays import Floats
from minutary_engine.backends.speech_llm.speakers import match_rows_to_columns
from minutary_engine.subsegment import AttributedSubsegments
from minutary_engine.transcript import Seconds, SegLSTEntry, SpeakerId, Word, interpolate_word_times


@dataclass(frozen=True, slots=True)
class AlignmentConfig:
    """A reference segment's score for a word is their shared time, plus these bonuses."""

    max_gap_seconds: Seconds = 0.3
    """A segment that is further from the word has no score."""
    text_match_bonus_seconds: Seconds = 0.4
    """If the segment's text contains the word."""
    cascade_agreement_bonus_seconds: Seconds = 0.1
    """If the cascade chose the segment's speaker, which breaks ties in overlapped speech."""


ALIGNMENT_CONFIG = AlignmentConfig()


class ReferenceAlignment(NamedTuple):
    word_speakers: list[list[str | None]]  # for each subsegment, the reference speaker of each word, if there is one
    speaker_ids_by_name: dict[str, SpeakerId]  # the cascade's id for each reference speaker whom it found


class WordScorer:
    """Scores how well each speaker of a reference accounts for a word."""

    def __init__(self, reference: list[SegLSTEntry]) -> None:
        self.names = sorted({segment["speaker"] for segment in reference})
        self._name_indices = [self.names.index(segment["speaker"]) for segment in reference]
        self._starts = np.array([segment["start_time"] for segment in reference])
        self._ends = np.array([segment["end_time"] for segment in reference])
        self._vocabularies = [{word.normalized_text for word in split_into_words(segment)} for segment in reference]

    def score_word(self, word: Word) -> Floats:
        """Return the score of each speaker's best segment, or minus infinity if none is near the word."""
        shared_seconds = np.minimum(self._ends, word.end) - np.maximum(self._starts, word.start)
        scores = np.full(len(self.names), -np.inf)
        for segment_index in np.flatnonzero(shared_seconds > -ALIGNMENT_CONFIG.max_gap_seconds):
            score = shared_seconds[segment_index]
            if word.normalized_text in self._vocabularies[segment_index]:
                score += ALIGNMENT_CONFIG.text_match_bonus_seconds
            name_index = self._name_indices[segment_index]
            scores[name_index] = max(scores[name_index], score)
        return scores


def split_into_words(segment: SegLSTEntry) -> list[Word]:
    return interpolate_word_times(segment["words"], segment["start_time"], segment["end_time"])


def align_with_reference(subsegments: AttributedSubsegments, reference: list[SegLSTEntry]) -> ReferenceAlignment:
    if not reference or not subsegments:
        return ReferenceAlignment([[None] * len(subsegment.words) for _, subsegment in subsegments], {})
    scorer = WordScorer(reference)
    scored_subsegments = [
        (speaker_id, np.stack([scorer.score_word(word) for word in subsegment.words]))
        for speaker_id, subsegment in subsegments
    ]
    speaker_ids_by_name = _match_speakers(scorer.names, scored_subsegments)
    word_speakers = []
    for speaker_id, scores in scored_subsegments:
        agrees_with_cascade = [speaker_ids_by_name.get(name) == speaker_id for name in scorer.names]
        scores[:, agrees_with_cascade] += ALIGNMENT_CONFIG.cascade_agreement_bonus_seconds
        word_speakers.append([scorer.names[row.argmax()] if np.isfinite(row).any() else None for row in scores])
    return ReferenceAlignment(word_speakers, speaker_ids_by_name)


def _match_speakers(names: list[str], scored_subsegments: list[tuple[SpeakerId, Floats]]) -> dict[str, SpeakerId]:
    """Match reference speakers with the cascade's by the number of words that they share."""
    speaker_ids = sorted({speaker_id for speaker_id, _ in scored_subsegments})
    word_counts = np.zeros((len(names), len(speaker_ids)))
    for speaker_id, scores in scored_subsegments:
        covered_scores = scores[np.isfinite(scores).any(axis=1)]
        np.add.at(word_counts[:, speaker_ids.index(speaker_id)], covered_scores.argmax(axis=1), 1)
    matches = match_rows_to_columns(word_counts)
    return {names[row]: speaker_ids[column] for row, column in matches.items() if word_counts[row, column] > 0}
