"""Concatenated minimum-permutation word error rate (cpWER) and speaker-attributed WER (saWER), through MeetEval."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import astuple, dataclass, replace
from operator import add
from pathlib import Path

from meeteval.wer import cp_word_error_rate
from whisper_normalizer.english import EnglishTextNormalizer

from minutary_engine.transcript import CJK_PATTERN, SegLSTEntry, is_speaker_label
from minutary_training.seglst import read_seglst, sort_by_start_time

ENGLISH_NORMALIZER = EnglishTextNormalizer()


@dataclass(frozen=True, slots=True)
class ErrorCounts:
    """Counts that can be added, so that rates pool over recordings."""

    word_count: int = 0  # in the reference
    error_count: int = 0
    deletion_count: int = 0
    insertion_count: int = 0
    recording_count: int = 0
    speaker_count_match_count: int = 0  # recordings whose hypothesis has as many speakers as their reference

    def __add__(self, other: ErrorCounts) -> ErrorCounts:
        return ErrorCounts(*map(add, astuple(self), astuple(other), strict=True))

    @property
    def error_percent(self) -> float:
        return 100 * self.error_count / max(self.word_count, 1)


def score_cpwer(reference: Iterable[SegLSTEntry], hypothesis: Iterable[SegLSTEntry]) -> ErrorCounts:
    """Count word errors under the best one-to-one mapping of hypothesis speakers to reference speakers."""
    reference_texts = _concatenate_by_speaker(reference)
    hypothesis_texts = _concatenate_by_speaker(hypothesis)
    result = cp_word_error_rate(
        reference_texts or {"": ""}, hypothesis_texts or {"": ""}, reference_sort=False, hypothesis_sort=False
    )
    return ErrorCounts(
        word_count=result.length,
        error_count=result.errors,
        deletion_count=result.deletions,
        insertion_count=result.insertions,
        recording_count=1,
        speaker_count_match_count=int(len(reference_texts) == len(hypothesis_texts)),
    )


def score_sawer(
    reference: Iterable[SegLSTEntry], hypothesis: Iterable[SegLSTEntry], unenrolled_speakers: Collection[str] = ()
) -> ErrorCounts:
    """Count word errors with speakers matched by name.

    `unenrolled_speakers` cannot be named, so they are matched with the anonymous speakers by the best permutation.
    """
    reference_groups = _group_by_name(reference, unenrolled_speakers)
    hypothesis_groups = _group_by_name(hypothesis, unenrolled_speakers)
    total = ErrorCounts()
    for name in reference_groups.keys() | hypothesis_groups.keys():
        total += score_cpwer(reference_groups.get(name, ()), hypothesis_groups.get(name, ()))
    speaker_counts_match = _count_speakers(reference_groups) == _count_speakers(hypothesis_groups)
    return replace(total, recording_count=1, speaker_count_match_count=int(speaker_counts_match))


def score_seglst_files(reference_path: Path, hypothesis_path: Path) -> ErrorCounts:
    return score_cpwer(read_seglst(reference_path), read_seglst(hypothesis_path))


def normalize_text(text: str) -> str:
    """Normalize English by Whisper's rules. Make each Chinese character a word, so that WER becomes CER."""
    text = text.replace("_", "")  # AMI spells TV as T_V_
    if CJK_PATTERN.search(text):
        return " ".join(re.findall(r"[a-z]+|\w", text.lower()))
    return ENGLISH_NORMALIZER(text)


def _concatenate_by_speaker(segments: Iterable[SegLSTEntry]) -> dict[str, str]:
    texts_by_speaker = defaultdict(list)
    for segment in sort_by_start_time(segments):
        texts_by_speaker[segment["speaker"]].append(segment["words"])
    return {speaker: normalize_text(" ".join(texts)) for speaker, texts in texts_by_speaker.items()}


def _group_by_name(
    segments: Iterable[SegLSTEntry], unenrolled_speakers: Collection[str]
) -> dict[str | None, list[SegLSTEntry]]:
    """Group the segments by speaker name. Unenrolled and anonymous speakers share the key None."""
    groups: dict[str | None, list[SegLSTEntry]] = defaultdict(list)
    for segment in segments:
        speaker = segment["speaker"]
        is_unnamed = speaker in unenrolled_speakers or is_speaker_label(speaker)
        groups[None if is_unnamed else speaker].append(segment)
    return groups


def _count_speakers(groups: dict[str | None, list[SegLSTEntry]]) -> int:
    return len({segment["speaker"] for segments in groups.values() for segment in segments})
