"""The choice of recognizer by language, and the glossary, through the engine."""

import re

import numpy as np
import pytest

from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.audio.decoding import read
from minutary_engine.errors import ModelError
from minutary_engine.hints import Hints
from minutary_engine.models.catalog import ModelCatalog
from minutary_engine.pipeline import Engine
from minutary_engine.transcript import CJK_PATTERN
from minutary_training.corpora.utterances import Split, read_utterances_by_speaker
from minutary_training.scoring import score_cpwer
from minutary_training.seglst import read_seglst
from support.speech import MEETING_SCRIPT, simulate_meeting, simulate_spanish_meeting, synthesize_speech
from support.transcription import get_normalized_words, get_transcript_text, transcribe_samples

RARE_TERMS = ("Katharyn", "Vandermeer", "Zentryx")


@pytest.fixture(scope="module")
def mandarin_path(shared_data):
    [path] = shared_data.glob("meetings/mandarin/*.flac")
    return path


def test_router_never_requests_whisper_for_english(builtin_engine, simulated_meeting, refused_downloads):
    assert transcribe_samples(builtin_engine, simulated_meeting.samples).language == "en"
    assert refused_downloads == []


def test_router_never_requests_whisper_for_spanish(builtin_engine, refused_downloads):
    assert "oficina" in get_transcript_text(transcribe_samples(builtin_engine, simulate_spanish_meeting().samples))
    assert refused_downloads == []


def test_given_language_requires_whisper(builtin_engine, simulated_meeting, refused_downloads):
    with pytest.raises(ModelError, match="out of reach"):
        transcribe_samples(builtin_engine, simulated_meeting.samples, hints=Hints("zh"))


def test_router_finds_mandarin_after_english_opening(mandarin_path, get_whisper_model_directory, model_cache):
    engine = Engine(ModelCatalog(get_whisper_model_directory("small"), model_cache))
    opening = simulate_meeting(MEETING_SCRIPT[:2]).samples
    transcript = transcribe_samples(engine, np.append(opening * 0.2, read(mandarin_path)))
    assert transcript.segments[0].text.startswith("Good morning")
    assert transcript.language == "zh"
    assert transcript.models["other languages"] == "whisper"

    mandarin_start = len(opening) / SAMPLE_RATE - 0.2
    mandarin_entries = [entry for entry in transcript.to_seglst("") if entry["start_time"] > mandarin_start]
    text = "".join(entry["words"] for entry in mandarin_entries)
    assert len(re.findall("[a-zA-Z]", text)) < 20
    assert not re.search(f"{CJK_PATTERN.pattern} {CJK_PATTERN.pattern}", text)
    assert not re.search("[們這個]", text)  # Traditional characters.
    assert score_cpwer(read_seglst(mandarin_path.with_suffix(".json")), mandarin_entries).error_percent < 35.5


def test_mandarin_without_whisper_raises(mandarin_path, builtin_engine, refused_downloads):
    with pytest.raises(ModelError, match="needs Whisper"):
        transcribe_samples(builtin_engine, read(mandarin_path)[: 40 * SAMPLE_RATE])


def test_accented_english_stays_english(shared_data, builtin_engine, refused_downloads):
    utterances_by_speaker = read_utterances_by_speaker(shared_data / "voices", Split.TRAIN)
    accented_speakers = [speaker for speaker in utterances_by_speaker if "ocean" in speaker][:20]
    samples = np.concatenate([utterances_by_speaker[speaker][0].read_samples() for speaker in accented_speakers])
    transcript = transcribe_samples(builtin_engine, samples)
    assert transcript.language == "en"
    assert get_transcript_text(transcript).isascii()


def test_glossary_corrects_spoken_terms(builtin_engine):
    samples = synthesize_speech("John", "Please ask Katharyn Vandermeer to restart the Zentryx server.")
    plain_text = get_transcript_text(transcribe_samples(builtin_engine, samples))
    assert "Katharyn" not in plain_text
    assert "Zentryx" not in plain_text
    corrected_text = get_transcript_text(transcribe_samples(builtin_engine, samples, hints=Hints(terms=RARE_TERMS)))
    assert [term for term in RARE_TERMS if term not in corrected_text] == []


def test_glossary_does_not_insert_unspoken_terms(builtin_engine, simulated_meeting):
    hints = Hints(terms=(*RARE_TERMS, "Mundy", "Gardena", "Stanton", "Bridget", "Summers", "Brent"))
    expected = get_normalized_words(transcribe_samples(builtin_engine, simulated_meeting.samples))
    assert get_normalized_words(transcribe_samples(builtin_engine, simulated_meeting.samples, hints=hints)) == expected
