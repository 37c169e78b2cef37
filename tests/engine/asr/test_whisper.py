import numpy as np
import pytest

from minutary_engine.asr.whisper import Whisper
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.hints import Hints, Script
from minutary_engine.transcript import Word, normalize_word_text
from support.speech import MEETING_SCRIPT, synthesize_speech

SPEAKER, SENTENCE = MEETING_SCRIPT[2]


@pytest.fixture(scope="module")
def whisper(get_whisper_model_directory):
    return Whisper(get_whisper_model_directory("tiny") / "whisper")


@pytest.fixture(scope="module")
def delayed_speech():
    return np.pad(synthesize_speech(SPEAKER, SENTENCE), (2 * SAMPLE_RATE, 0))


def test_transcribe_returns_language_and_timed_words(whisper, delayed_speech):
    language, words = whisper.transcribe(delayed_speech, Hints())
    assert language == "en"
    assert [word.normalized_text for word in words] == [normalize_word_text(text) for text in SENTENCE.split()]
    assert words[1].start == pytest.approx(2.2, abs=0.5)
    assert words[-1].end == pytest.approx(len(delayed_speech) / SAMPLE_RATE, abs=0.5)


def test_transcribe_decodes_nothing_in_skipped_language(whisper, delayed_speech):
    assert whisper.transcribe(delayed_speech, Hints(), frozenset(["en"])) == ("en", [])


@pytest.mark.parametrize(
    ("script", "expected"), [("simplified", "讨论头发\uff0cQ3预算。"), ("traditional", "討論頭髮\uff0cQ3預算。")]
)
def test_normalize_chinese_converts_script_and_punctuation(whisper, script, expected):
    words = [Word(text, 0, 1) for text in ["討論", "头", "发,", "Q3", "預算"]]
    assert "".join(word.text for word in whisper.normalize_chinese(words, Script(script))) == expected
