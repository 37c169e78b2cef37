"""Splits utterances at their pauses, so that a simulated turn can be as short as one word."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import soxr

from minutary_engine.arrays import Bools, Floats, find_true_spans
from minutary_engine.asr.parakeet import Parakeet
from minutary_engine.audio import MEL_FRAME_SAMPLES, MEL_FRAME_SECONDS, SAMPLE_RATE
from minutary_engine.audio.loudness import compute_frame_levels_db
from minutary_engine.audio.windows import WINDOW_CONFIG
from minutary_engine.transcript import Seconds, Word
from minutary_training.corpora.utterances import SourceUtterance


@dataclass(frozen=True, slots=True)
class PhraseConfig:
    """How speech is detected in a clean recording, and where it may be cut."""

    noise_floor_percentile: float = 3
    speech_level_percentile: float = 95
    noise_margin_db: float = 8
    """The speech threshold is this far above the noise floor, within the next two limits."""
    min_depth_db: float = 15
    max_depth_db: float = 32
    """The least and the greatest distance of the threshold below the speech level."""
    min_pause_mel_frames: int = 6
    min_phrase_mel_frames: int = 20
    padding_mel_frames: int = 5
    """Silence that is kept before a phrase, and after the utterance."""
    max_word_lead_seconds: Seconds = 0.3
    max_word_lag_seconds: Seconds = 0.15
    """How far a recognized word's start may precede or follow the end of a pause, to be the word after that pause."""
    target_rms: float = 0.05


PHRASE_CONFIG = PhraseConfig()


@dataclass(frozen=True, slots=True)
class Phrase:
    samples: Floats
    text: str
    ends_utterance: bool
    recognized_words: tuple[Word, ...] = ()  # from the clean utterance, with times from the phrase's start

    def change_speed(self, factor: float) -> Phrase:
        """Return a copy that is resampled to play `factor` times as fast, which also shifts its pitch."""
        words = tuple(replace(word, start=word.start / factor, end=word.end / factor) for word in self.recognized_words)
        samples = soxr.resample(self.samples, SAMPLE_RATE * factor, SAMPLE_RATE)
        return replace(self, samples=samples, recognized_words=words)


class PhraseBoundary(NamedTuple):
    mel_frame: int
    word_index: int


def detect_speech_frames(samples: Floats) -> Bools:
    """Return which mel frames of a clean recording contain speech, judged by their level."""
    config = PHRASE_CONFIG
    levels_db = compute_frame_levels_db(samples)
    floor_db, speech_db = np.percentile(levels_db, [config.noise_floor_percentile, config.speech_level_percentile])
    threshold_db = min(floor_db + config.noise_margin_db, speech_db - config.min_depth_db)
    return levels_db > max(speech_db - config.max_depth_db, threshold_db)


def count_samples(phrases: Sequence[Phrase]) -> int:
    return sum(len(phrase.samples) for phrase in phrases)


def split_into_phrases(
    utterance: SourceUtterance, recognizer: Parakeet | None, *, keep_whole: bool = False
) -> list[Phrase]:
    """Return phrases that concatenate to the utterance without its leading and trailing silence.

    With `recognizer`, cuts fall only between words of the reference text, and each phrase gets its part of that text.
    An utterance without a reference gets model-labelled text. With `keep_whole`, the result is a single phrase.
    """
    samples = utterance.read_samples()
    speech_spans = find_true_spans(detect_speech_frames(samples))
    if not speech_spans:
        return []
    start_frame = max(speech_spans[0][0] - PHRASE_CONFIG.padding_mel_frames, 0)
    end_frame = speech_spans[-1][1] + PHRASE_CONFIG.padding_mel_frames
    recognized_words = []
    if recognizer and not (keep_whole and utterance.text):
        recognized_words = recognizer.transcribe(samples[: WINDOW_CONFIG.max_mel_frames * MEL_FRAME_SAMPLES])
    if recognizer and utterance.text:
        reference_words = utterance.text.split()
    else:
        reference_words = [word.normalized_text for word in recognized_words]
    boundaries = [PhraseBoundary(start_frame, 0)]
    if not keep_whole:
        word_starts = align_word_starts(reference_words, recognized_words) if recognizer else None
        boundaries = _find_phrase_starts(speech_spans, start_frame, end_frame, word_starts)
    boundaries.append(PhraseBoundary(end_frame, len(reference_words)))
    speech_rms = samples[start_frame * MEL_FRAME_SAMPLES : end_frame * MEL_FRAME_SAMPLES].std()
    gain = np.float32(PHRASE_CONFIG.target_rms / speech_rms)
    word_frames = [np.clip(word.midpoint / MEL_FRAME_SECONDS, start_frame, end_frame - 1) for word in recognized_words]
    phrases = []
    for start, end in pairwise(boundaries):
        phrase_words = tuple(
            word.shift_times(-start.mel_frame * MEL_FRAME_SECONDS)
            for word, frame in zip(recognized_words, word_frames, strict=True)
            if start.mel_frame <= frame < end.mel_frame
        )
        phrase_samples = samples[start.mel_frame * MEL_FRAME_SAMPLES : end.mel_frame * MEL_FRAME_SAMPLES] * gain
        text = " ".join(reference_words[start.word_index : end.word_index]).lower()
        phrases.append(Phrase(phrase_samples, text, end.mel_frame == end_frame, phrase_words))
    return phrases


def align_word_starts(reference_words: list[str], recognized_words: list[Word]) -> dict[int, Seconds]:
    """Return start times by reference index, for each word that was recognized correctly along with its predecessor."""
    reference = [_strip_case_and_punctuation(word) for word in reference_words]
    hypothesis = [_strip_case_and_punctuation(word.text) for word in recognized_words]
    word_starts = {}
    for block in SequenceMatcher(None, reference, hypothesis, autojunk=False).get_matching_blocks():
        for offset in range(1, block.size):
            word_starts[block.a + offset] = recognized_words[block.b + offset].start
    return word_starts


def _find_phrase_starts(
    speech_spans: list[tuple[int, int]], start_frame: int, end_frame: int, word_starts: dict[int, Seconds] | None
) -> list[PhraseBoundary]:
    """Cut in each pause that is long enough. With `word_starts`, exactly one word must start at the pause's end."""
    config = PHRASE_CONFIG
    boundaries = [PhraseBoundary(start_frame, 0)]
    for (_, pause_start), (pause_end, _) in pairwise(speech_spans):
        shorter_side_frames = min(pause_start - boundaries[-1].mel_frame, end_frame - pause_end)
        if pause_end - pause_start < config.min_pause_mel_frames or shorter_side_frames < config.min_phrase_mel_frames:
            continue
        cut_frame = max((pause_start + pause_end) // 2, pause_end - config.padding_mel_frames)
        if word_starts is None:
            boundaries.append(PhraseBoundary(cut_frame, 0))
            continue
        word_indices = [
            index
            for index, word_start in word_starts.items()
            if -config.max_word_lead_seconds < word_start - pause_end * MEL_FRAME_SECONDS < config.max_word_lag_seconds
        ]
        if len(word_indices) == 1 and word_indices[0] > boundaries[-1].word_index:
            boundaries.append(PhraseBoundary(cut_frame, word_indices[0]))
    return boundaries


def _strip_case_and_punctuation(word: str) -> str:
    return word.lower().strip('.,?!;:"')
