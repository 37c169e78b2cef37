"""Detects speech in a language that Parakeet does not support, and English that it has taken for another language."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import expit

from minutary_assets import LANGUAGE_HEAD_PATH
from minutary_engine.arrays import Bools, Floats, Span, find_true_spans
from minutary_engine.asr.encoder import remove_margins
from minutary_engine.asr.parakeet import NON_ENGLISH_LETTER_PATTERN
from minutary_engine.audio import ENCODER_FRAME_SECONDS
from minutary_engine.models.runtime import load_session
from minutary_engine.transcript import Word


@dataclass(frozen=True, slots=True)
class LanguageConfig:
    """When a span of encoder frames is left to Whisper."""

    smoothing_frames: int = 9
    min_unsupported_probability: float = 0.9
    min_unsupported_frames: int = 14
    min_unsupported_fraction: float = 0.3  # Of a span's speech.
    # Parakeet keeps this many confident words in a row. Fewer are borrowed terms within a foreign sentence.
    confident_word_threshold: float = 0.8
    min_confident_word_count: int = 4
    # A strong accent or laughter can fool the head, but then Parakeet is certain of many words nearby.
    certain_word_threshold: float = 0.95
    unsupported_frames_per_certain_word: int = 20
    max_drift_confidence: float = 0.7  # Non-English words with a lower mean confidence may be misrecognized English.


LANGUAGE_CONFIG = LanguageConfig()


class UnsupportedLanguageDetector:
    """A head on the encoder, so that the check costs almost nothing and Whisper is downloaded only when needed."""

    def __init__(self, path: Path = LANGUAGE_HEAD_PATH) -> None:
        self._session = load_session(path)

    def compute_probabilities(self, hidden: Floats, encoder_frames: Floats) -> Floats:
        """Return, for each encoder frame, the probability that its language is none of Parakeet's."""
        logits = self._session.run(None, {"features": build_language_head_input(hidden, encoder_frames)})[0][:, 0]
        return expit(uniform_filter1d(logits, LANGUAGE_CONFIG.smoothing_frames))


def build_language_head_input(hidden: Floats, encoder_frames: Floats) -> Floats:
    return remove_margins(np.concatenate([hidden, encoder_frames], axis=1))


def find_unsupported_spans(
    unsupported_probabilities: Floats, speech_probabilities: Floats, words: list[Word]
) -> list[Span]:
    """Return the spans of encoder frames, between those that Parakeet recognized well, that are in another language."""
    config = LANGUAGE_CONFIG
    is_speech = speech_probabilities > 0.5
    is_unsupported = (unsupported_probabilities > config.min_unsupported_probability) & is_speech
    certain_words = [word for word in words if word.confidence > config.certain_word_threshold]
    certain_word_frames = [word.midpoint / ENCODER_FRAME_SECONDS for word in certain_words]
    min_frame_count = config.min_unsupported_frames + min(len(certain_words), config.min_unsupported_frames)
    spans = []
    for start, end in find_true_spans(~_mark_confident_frames(words, len(unsupported_probabilities))):
        unsupported_frame_count = is_unsupported[start:end].sum()
        certain_word_count = sum(start <= frame < end for frame in certain_word_frames)
        if (
            unsupported_frame_count >= min_frame_count
            and unsupported_frame_count > config.min_unsupported_fraction * is_speech[start:end].sum()
            and unsupported_frame_count > config.unsupported_frames_per_certain_word * certain_word_count
        ):
            spans.append((start, end))
    return spans


def may_have_drifted_from_english(words: Sequence[Word]) -> bool:
    """Return whether some words have letters that English lacks, and low confidence."""
    confidences = [word.confidence for word in words if NON_ENGLISH_LETTER_PATTERN.search(word.text)]
    return bool(confidences) and float(np.mean(confidences)) < LANGUAGE_CONFIG.max_drift_confidence


def _mark_confident_frames(words: list[Word], frame_count: int) -> Bools:
    """Return a mask of the encoder frames that sequences of mostly confident words cover."""
    config = LANGUAGE_CONFIG
    mask = np.zeros(frame_count, bool)
    if not words:
        return mask
    confidences = np.array([word.confidence for word in words])
    is_confident = confidences >= config.confident_word_threshold
    for first, last in find_true_spans(uniform_filter1d(is_confident.astype(float), 5) > 0.5):
        is_long_enough = is_confident[first:last].sum() >= config.min_confident_word_count
        if is_long_enough and confidences[first:last].mean() >= config.confident_word_threshold:
            start_frame = round(words[first].start / ENCODER_FRAME_SECONDS)
            end_frame = round(words[last - 1].end / ENCODER_FRAME_SECONDS)
            mask[start_frame:end_frame] = True
    return mask
