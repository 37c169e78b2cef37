"""Merges the target-speaker hypotheses of each overlap region with the first pass's words, without duplicates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from rapidfuzz import fuzz

from minutary_engine.arrays import Floats, Span
from minutary_engine.audio import ENCODER_FRAME_SECONDS
from minutary_engine.backends.cascade.overlap.detection import FrameActivity
from minutary_engine.backends.cascade.overlap.target_speaker import TargetSpeakerHypothesis
from minutary_engine.transcript import Seconds, Word

type RecognizeTarget = Callable[[Floats, Span], TargetSpeakerHypothesis]
"""Takes a target's speaker labels and the region."""


@dataclass(frozen=True, slots=True)
class MergeConfig:
    min_overlap_frames: float = 7  # Less overlap in a region is not worth a second pass.
    region_tolerance_seconds: Seconds = 0.2  # How far outside a region its words may lie.
    # Two passes recognized the same word if they agree this well on its time and its letters.
    max_duplicate_offset_seconds: Seconds = 0.45
    min_duplicate_similarity_percent: int = 75
    min_conflict_fraction: float = 0.51  # Two words conflict if they share more than this of the shorter one.
    min_word_confidence: float = 0.2  # Most of Parakeet's words with less confidence are wrong.
    min_new_word_confidence: float = 0.7  # For a word that only a target-speaker pass recognized.
    min_protected_confidence: float = 0.6  # A first-pass word with less gives way to a new word of the same speaker.
    # Two hypotheses replace the first pass if each has this mean confidence, and this much of the secondary is its own.
    min_replacement_confidence: float = 0.65
    min_distinct_word_fraction: float = 0.75
    min_primary_coverage: float = 0.25  # If the first pass's words cover less of a region, it lost the primary speaker.
    recent_hypothesis_count: int = 3  # Checked for duplicates.


MERGE_CONFIG = MergeConfig()


def merge_hypotheses(
    words: list[Word], activity: FrameActivity, recognize_target: RecognizeTarget
) -> tuple[list[Word], list[TargetSpeakerHypothesis]]:
    """Return the first pass's `words`, corrected, and the overlapped hypotheses, whose speakers are still unknown."""
    overlapped: list[TargetSpeakerHypothesis] = []
    for region in activity.find_overlap_regions(MERGE_CONFIG.min_overlap_frames):
        region_words = _select_region_words(words, region)
        hypotheses = _recognize_region(region, region_words, activity, recognize_target)
        if len(hypotheses) == 2 and are_distinct_speakers(hypotheses[0].words, hypotheses[1].words):
            primary, secondary = hypotheses
            words = _remove_superseded_words(words, region_words, primary.words + secondary.words)
            # The primary speaker continues a sentence, and the secondary one begins one.
            if new_words := filter_new_words(primary.words, words + _collect_recent_words(overlapped)):
                overlapped.append(replace(primary, words=new_words))
            if new_words := filter_new_words(secondary.words, words + _collect_recent_words(overlapped)):
                overlapped.append(replace(secondary, words=_capitalize_first_word(new_words)))
            continue
        for hypothesis in sorted(hypotheses, key=_sum_confidences, reverse=True):
            target_words = filter_new_words(hypothesis.words, _collect_recent_words(overlapped))
            words, overlapped_words = merge_target_words(words, target_words)
            if overlapped_words:
                overlapped.append(replace(hypothesis, words=_capitalize_first_word(overlapped_words)))
    return words, overlapped


def are_distinct_speakers(primary_words: list[Word], secondary_words: list[Word]) -> bool:
    """Return whether both hypotheses are confident and differ. The first pass is then a mixture of the two."""
    for words in (primary_words, secondary_words):
        if not words or fmean(word.confidence for word in words) < MERGE_CONFIG.min_replacement_confidence:
            return False
    distinct_word_count = len(filter_new_words(secondary_words, primary_words))
    return distinct_word_count >= MERGE_CONFIG.min_distinct_word_fraction * len(secondary_words)


def filter_new_words(words: Sequence[Word], known_words: list[Word]) -> list[Word]:
    """Return the words that have enough confidence to keep, and that `known_words` lack."""
    return [word for word in filter_confident_words(words) if not _has_duplicate_word(word, known_words)]


def filter_confident_words(words: Sequence[Word]) -> list[Word]:
    return [word for word in words if word.confidence >= MERGE_CONFIG.min_word_confidence]


def merge_target_words(words: list[Word], target_words: list[Word]) -> tuple[list[Word], list[Word]]:
    """Return the first pass's `words` and the overlapped words.

    If the first pass has most of `target_words`, it followed this speaker, and the new words correct it. Otherwise the
    new words are overlapped speech.
    """
    config = MERGE_CONFIG
    unmatched_words = [word for word in target_words if not _has_duplicate_word(word, words)]
    new_words = [word for word in unmatched_words if word.confidence >= config.min_new_word_confidence]
    if not new_words:
        return words, []
    if len(unmatched_words) > len(target_words) / 2:
        return words, new_words
    protected_words = [word for word in words if word.confidence >= config.min_protected_confidence]
    corrections = [word for word in new_words if not _has_conflicting_word(word, protected_words)]
    kept_words = [word for word in words if not _has_conflicting_word(word, corrections)]
    return sorted(kept_words + corrections, key=lambda word: word.start), []


def _recognize_region(
    region: Span, first_pass_words: list[Word], activity: FrameActivity, recognize_target: RecognizeTarget
) -> list[TargetSpeakerHypothesis]:
    """Return the secondary speaker's hypothesis, after the primary speaker's if the first pass lost that speaker."""
    weights = activity.compute_primary_speaker_weights(*region)
    primary_labels, secondary_labels = activity.compute_speaker_labels(weights)
    secondary = recognize_target(secondary_labels, region)
    hypotheses = [secondary]
    if _is_primary_speaker_lost(first_pass_words, secondary.words, region):
        hypotheses = [recognize_target(primary_labels, region), secondary]
    return [replace(hypothesis, words=_select_region_words(hypothesis.words, region)) for hypothesis in hypotheses]


def _is_primary_speaker_lost(first_pass_words: list[Word], secondary_words: list[Word], region: Span) -> bool:
    """Return whether the first pass followed the secondary speaker in `region`, or recognized little of anyone."""
    if any(_has_duplicate_word(word, secondary_words) for word in first_pass_words):
        return True
    start, end = _convert_region_to_seconds(region)
    confident_words = [word for word in first_pass_words if word.confidence >= MERGE_CONFIG.min_protected_confidence]
    covered_seconds = sum(max(min(word.end, end) - max(word.start, start), 0) for word in confident_words)
    return covered_seconds < MERGE_CONFIG.min_primary_coverage * (end - start)


def _remove_superseded_words(words: list[Word], region_words: list[Word], replacements: list[Word]) -> list[Word]:
    superseded_words = [
        word
        for word in region_words
        if _has_duplicate_word(word, replacements) or _has_conflicting_word(word, replacements)
    ]
    return [word for word in words if word not in superseded_words]


def _select_region_words(words: list[Word], region: Span) -> list[Word]:
    start, end = _convert_region_to_seconds(region)
    tolerance = MERGE_CONFIG.region_tolerance_seconds
    return [word for word in words if start - tolerance <= word.midpoint <= end + tolerance]


def _convert_region_to_seconds(region: Span) -> tuple[Seconds, Seconds]:
    return region[0] * ENCODER_FRAME_SECONDS, region[1] * ENCODER_FRAME_SECONDS


def _collect_recent_words(hypotheses: list[TargetSpeakerHypothesis]) -> list[Word]:
    return [word for hypothesis in hypotheses[-MERGE_CONFIG.recent_hypothesis_count :] for word in hypothesis.words]


def _sum_confidences(hypothesis: TargetSpeakerHypothesis) -> float:
    return sum(word.confidence for word in hypothesis.words)


def _capitalize_first_word(words: list[Word]) -> list[Word]:
    first_word, *other_words = words
    return [replace(first_word, text=first_word.text[0].upper() + first_word.text[1:]), *other_words]


def _has_duplicate_word(word: Word, others: list[Word]) -> bool:
    """Return whether `others` has the same word, or nearly, at the same time."""
    return any(
        abs(other.midpoint - word.midpoint) <= MERGE_CONFIG.max_duplicate_offset_seconds
        and fuzz.ratio(other.normalized_text, word.normalized_text) >= MERGE_CONFIG.min_duplicate_similarity_percent
        for other in others
    )


def _has_conflicting_word(word: Word, others: list[Word]) -> bool:
    """Return whether one of `others` occupies mostly the same time as `word`."""
    for other in others:
        shared_seconds = min(word.end, other.end) - max(word.start, other.start)
        shorter_seconds = min(word.end - word.start, other.end - other.start)
        if shared_seconds > MERGE_CONFIG.min_conflict_fraction * shorter_seconds:
            return True
    return False
