"""The glossary on synthetic speech. Where a test needs a certain first pass, it replaces the recognized words."""

from dataclasses import replace

import pytest

from minutary_engine.asr.glossary import Glossary
from minutary_engine.asr.word_frequencies import detect_language
from minutary_engine.transcript import Segment, interpolate_word_times
from support.speech import synthesize_speech

ORDINARY_TEXT = "Right. We transfer the money, and there is a huge margin. The report is linked in the email."


@pytest.fixture(scope="module")
def parakeet(builtin_engine):
    return builtin_engine.load_parakeet()


@pytest.fixture(scope="module")
def ordinary_frames(parakeet):
    return parakeet.encode(parakeet.lower_encoder.run_lower_layers(synthesize_speech("John", ORDINARY_TEXT)).hidden)


@pytest.mark.parametrize("confidence", [0.99, 0.5])
def test_glossary_keeps_ordinary_words_that_sound_like_terms(parakeet, ordinary_frames, confidence):
    words = [replace(word, confidence=confidence) for word in parakeet.decode(ordinary_frames)]
    assert {"right", "transfer", "margin", "linked"} <= {word.normalized_text for word in words}
    terms = ["WeTransfer", "LinkedIn", "Margie", "Margie Lee", "Wright", "Sue Wright", "Hugh", "Mooney", "Transfer"]
    assert Glossary(terms, parakeet).apply_terms(words, ordinary_frames) == words


def test_glossary_keeps_possessive_of_term(parakeet, ordinary_frames):
    words = parakeet.decode(ordinary_frames)
    words = [replace(word, text="Margin's", confidence=0.5) if "margin" in word.text else word for word in words]
    assert Glossary(["Margin"], parakeet).apply_terms(words, ordinary_frames) == words


@pytest.mark.parametrize(
    ("term", "text", "expected"),
    [
        ("WeWork", "We work on Fridays.", "We work on Fridays."),
        ("OneDrive", "It has only one drive.", "It has only one drive."),
        ("InDesign", "It is still in design.", "It is still in design."),
        ("OneNote", "I have one note.", "I have one note."),
        ("FollowUp", "Send a follow-up.", "Send a follow-up."),
        ("Progress", "We made progress.", "We made progress."),
        ("IT", "It works, so use it.", "It works, so use it."),
        ("WirKaufen", "Und wir kaufen das Haus.", "Und wir kaufen das Haus."),
        ("Kubernetes", "It runs on kubernetes.", "It runs on Kubernetes."),
        ("OneDrive", "It is on One Drive, I think.", "It is on OneDrive, I think."),
        ("YouTube", "It is on Youtube.", "It is on YouTube."),
        ("McKinsey", "Mckinsey agrees.", "McKinsey agrees."),
        ("CATHERINE", "Catherine agrees.", "CATHERINE agrees."),
        ("Annalee", "Ask Anna. Lee is away.", "Ask Anna. Lee is away."),
    ],
)
def test_glossary_respells_only_names_and_rare_words(parakeet, ordinary_frames, term, text, expected):
    words = Glossary([term], parakeet).apply_terms(interpolate_word_times(text, 0, 2), ordinary_frames)
    assert Segment("Ann", tuple(words)).text == expected


@pytest.mark.parametrize(
    ("text", "expected"), [("Right.", "en"), ("Zentryx", "en"), ("Das ist nicht gut.", "de"), ("Это не так.", "ru")]
)
def test_detect_language_prefers_english_in_doubt(text, expected):
    assert detect_language(interpolate_word_times(text, 0, 1)) == expected
