import numpy as np

from minutary_engine.asr.gaps import GAP_CONFIG, fill_gaps
from minutary_engine.audio import MEL_FRAME_SAMPLES
from minutary_engine.transcript import Word


def fill_gap_after_first_word(*retry_words):
    """Return the texts of a window that begins with "Um", if the first retry recognizes `retry_words`."""

    def transcribe(samples, dither):
        return list(retry_words) if dither == GAP_CONFIG.retries[0].dither else []

    is_speech = np.arange(300) < 250
    words = fill_gaps([Word("Um", 0, 0.3)], np.ones(300 * MEL_FRAME_SAMPLES), is_speech, transcribe)
    return [word.text for word in words]


def test_fill_gaps_adds_new_word_without_doubling_known_one():
    assert fill_gap_after_first_word(Word("um,", 0.2, 0.5), Word("hello", 1, 1.4)) == ["Um", "hello"]


def test_fill_gaps_rejects_low_confidence_words():
    assert fill_gap_after_first_word(Word("noise", 1, 1.4, confidence=0.2)) == ["Um"]
