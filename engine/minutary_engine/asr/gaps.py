"""Reconciles words with voice activity: speech without words is decoded again, and words without speech are dropped."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.ndimage import uniform_filter1d

from minutary_engine.arrays import Bools, Floats, Span, find_true_spans
from minutary_engine.audio import MEL_FRAME_SAMPLES, MEL_FRAME_SECONDS
from minutary_engine.audio.loudness import compute_frame_levels_db
from minutary_engine.audio.windows import Window
from minutary_engine.transcript import Seconds, Word

type TranscribeWithDither = Callable[[Floats, float], list[Word]]


@dataclass(frozen=True, slots=True)
class RetryConfig:
    """One attempt to decode the gaps: in short parts, with other edges and more dither than the first pass."""

    min_speech_mel_frames: int  # That a gap must contain.
    part_mel_frames: int  # Decoded at once, roughly.
    context_mel_frames: int
    dither: float


@dataclass(frozen=True, slots=True)
class GapConfig:
    word_tolerance_mel_frames: int = 16  # How far a word's times may be off.
    max_merge_distance_mel_frames: int = 100  # Closer gaps, with no word between them, are one gap.
    min_missed_mel_frames: int = 150  # Of speech, for a gap that stays empty to be reported.
    min_word_speech_probability: float = 0.3  # A word with no more than this is taken for noise or music.
    min_retry_confidence: float = 0.6  # The mean that a retry's words need to be accepted.
    max_duplicate_distance_seconds: Seconds = 0.5  # A drawn-out word lasts well past the end that the model gives it.
    retries: tuple[RetryConfig, ...] = (
        RetryConfig(min_speech_mel_frames=65, part_mel_frames=700, context_mel_frames=25, dither=0.002),
        RetryConfig(min_speech_mel_frames=150, part_mel_frames=350, context_mel_frames=60, dither=0.005),
    )


GAP_CONFIG = GapConfig()


def find_gaps(words: list[Word], is_speech: Bools, min_speech_mel_frames: int) -> list[Span]:
    """Return the spans of mel frames without words that contain at least `min_speech_mel_frames` of speech."""
    is_wordless = np.ones(len(is_speech), bool)
    for word in words:
        is_wordless[_locate_word_frames(word)] = False
    gaps: list[Span] = []
    for start, end in find_true_spans(is_wordless & is_speech):
        if gaps:
            previous_start, previous_end = gaps[-1]
            is_near = start - previous_end < GAP_CONFIG.max_merge_distance_mel_frames
            if is_near and is_wordless[previous_end:start].all():
                gaps[-1] = (previous_start, end)
                continue
        gaps.append((start, end))
    return [(start, end) for start, end in gaps if is_speech[start:end].sum() >= min_speech_mel_frames]


def find_missed_spans(window: Window, words: list[Word], speech_probabilities: Floats) -> list[tuple[Seconds, Seconds]]:
    """Return the times in the recording of the long gaps that `window` owns."""
    missed_spans = []
    for start_frame, end_frame in find_gaps(words, speech_probabilities > 0.5, GAP_CONFIG.min_missed_mel_frames):
        start = int(window.audio.frame_indices[start_frame]) * MEL_FRAME_SECONDS
        end = int(window.audio.frame_indices[end_frame - 1]) * MEL_FRAME_SECONDS
        if window.owns_time((start + end) / 2):
            missed_spans.append((round(start, 2), round(end, 2)))
    return missed_spans


def fill_gaps(words: list[Word], samples: Floats, is_speech: Bools, transcribe: TranscribeWithDither) -> list[Word]:
    """Return a window's `words`, with those that the retries find in its gaps."""
    levels_db = uniform_filter1d(compute_frame_levels_db(samples), 15)
    for retry in GAP_CONFIG.retries:
        for gap in find_gaps(words, is_speech, retry.min_speech_mel_frames):
            for part in _split_gap(gap, retry.part_mel_frames, levels_db):
                candidates = _transcribe_part(samples, part, retry, transcribe)
                new_words = [word for word in candidates if not _is_already_recognized(word, words)]
                if new_words and np.mean([word.confidence for word in new_words]) >= GAP_CONFIG.min_retry_confidence:
                    words = sorted(words + new_words, key=lambda word: word.start)
    return words


def filter_words_by_vad(words: list[Word], speech_probabilities: Floats) -> list[Word]:
    """Drop the words that a recognizer hallucinated from noise or music, where no speech is detected."""
    threshold = GAP_CONFIG.min_word_speech_probability
    return [word for word in words if speech_probabilities[_locate_word_frames(word)].max(initial=0) > threshold]


def _locate_word_frames(word: Word) -> slice:
    """Return the mel frames of `word`, widened by the tolerance."""
    start_frame = round(word.start / MEL_FRAME_SECONDS) - GAP_CONFIG.word_tolerance_mel_frames
    end_frame = round(word.end / MEL_FRAME_SECONDS) + GAP_CONFIG.word_tolerance_mel_frames
    return slice(max(start_frame, 0), end_frame)


def _split_gap(gap: Span, part_mel_frames: int, levels_db: Floats) -> list[Span]:
    """Split `gap` at its quietest frames into parts of roughly `part_mel_frames`."""
    start, end = gap
    cuts = [start]
    while end - cuts[-1] > 1.3 * part_mel_frames:
        earliest_cut = cuts[-1] + part_mel_frames // 2
        cuts.append(earliest_cut + int(levels_db[earliest_cut : cuts[-1] + part_mel_frames].argmin()))
    return list(pairwise([*cuts, end]))


def _transcribe_part(samples: Floats, part: Span, retry: RetryConfig, transcribe: TranscribeWithDither) -> list[Word]:
    """Transcribe `part` with its context, and return the words that lie within it."""
    start, end = part
    first_frame = max(start - retry.context_mel_frames, 0)
    last_frame = end + retry.context_mel_frames
    clip_words = transcribe(samples[first_frame * MEL_FRAME_SAMPLES : last_frame * MEL_FRAME_SAMPLES], retry.dither)
    words = [word.shift_times(first_frame * MEL_FRAME_SECONDS) for word in clip_words]
    tolerance = GAP_CONFIG.word_tolerance_mel_frames
    return [word for word in words if start - tolerance <= word.midpoint / MEL_FRAME_SECONDS <= end + tolerance]


def _is_already_recognized(word: Word, known_words: list[Word]) -> bool:
    """Return whether a known word covers a third of `word`, or has the same text and is adjacent."""
    for known_word in known_words:
        overlap_seconds = min(word.end, known_word.end) - max(word.start, known_word.start)
        if overlap_seconds > (word.end - word.start) / 3:
            return True
        is_adjacent = overlap_seconds > -GAP_CONFIG.max_duplicate_distance_seconds
        if is_adjacent and word.normalized_text == known_word.normalized_text:
            return True
    return False
