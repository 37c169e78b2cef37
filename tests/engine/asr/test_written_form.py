"""The written style of numbers and acronyms."""

from itertools import pairwise

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from minutary_engine.asr.numbers import LINKING_WORDS
from minutary_engine.asr.spoken_numbers import CARDINAL_WORDS, DIGIT_WORDS
from minutary_engine.asr.written_form import apply_written_form
from minutary_engine.transcript import Segment, Word, interpolate_word_times
from support.transcription import get_transcript_text

SMALL_NUMBERS = [
    *DIGIT_WORDS,
    *"ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split(),
]
TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
SCALES = ((10**9, "billion"), (10**6, "million"), (1000, "thousand"), (100, "hundred"))


def rewrite_words(words, language="en"):
    [segment] = apply_written_form([Segment("Ann", tuple(words))], language)
    return segment


def rewrite_text(text, language="en"):
    return rewrite_words(interpolate_word_times(text, 0, 5), language).text


def spell_number(value):
    if value < 20:
        return SMALL_NUMBERS[value]
    if value < 100:
        leading_text, remainder = TENS[value // 10 - 2], value % 10
    else:
        scale, scale_word = next(pair for pair in SCALES if pair[0] <= value)
        leading_text, remainder = f"{spell_number(value // scale)} {scale_word}", value % scale
    return f"{leading_text} {spell_number(remainder)}" if remainder else leading_text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It is one hundred and thirty-five dollars.", "It is $135."),
        ("It is a hundred and thirty five dollars.", "It is $135."),
        ("It is 135 dollars, or 15 per cent.", "It is $135, or 15%."),
        ("It is $135 dollars.", "It is $135."),
        ("Two million, four hundred fifty thousand dollars", "$2,450,000"),
        ("Fifteen percent of fifty million Euros?", "15% of €50 million?"),
        ("fifteen hundred dollars in two thousand and five", "$1,500 in 2005"),
        ("twenty five dollars and fifty cents", "$25 and 50 cents"),
        ("two point oh five billion", "2.05 billion"),
        ("from five to ten percent", "from 5 to 10%"),
        ("five to ten dollars", "5 to 10 dollars"),
        ("Two or twelve pounds in twenty seconds", "Two or 12 pounds in 20 seconds"),
        ("Tuesday, March third, at four thirty p.m.", "Tuesday, March 3rd, at 4:30 p.m."),
        ("June twenty-first at nine oh five AM", "June 21st at 9:05 AM"),
        ("an L C D, two T Vs and the A P I.", "an LCD, two TVs and the API."),
        ("the B B C's U S B port", "the BBC's USB port"),
    ],
)
def test_written_form_uses_digits_and_joined_letters(text, expected):
    assert rewrite_text(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "One of the two has ten, and no one is first.",
        "twelve fifty",
        "twelve euros fifty",
        "fifty euro cents",
        "$135 euros",
        "nineteen ninety nine",
        "the nineteen eighties",
        "two or three hundred dollars",
        "fifteen, twenty thousand",
        "between one hundred and two thousand",
        "two hundred, uh, fifty",
        "two hundred and one of them is broken",
        "twelve and a half percent",
        "half a million, a hundred percent, a few hundred and fifty",
        "point five percent",
        "at one point two people left",
        "the twenty first time, a twenty second delay",
        "twenty five-year contracts",
        "zero zero fifteen",
        "We saw Ocean's Eleven.",
        "In March first we plan.",
        "$2 million, 25-30 years, 1,500 and 007",
        "plan B I think",
        "I I think",
        "A T V is on.",
        "options A B C, or B, D",
        "J. K. Rowling",
        "an L C D T V",
    ],
)
def test_written_form_leaves_ambiguous_words(text):
    assert rewrite_text(text) == text


def test_written_form_leaves_other_languages():
    assert rewrite_text("Il coûte six euros.", language=None) == "Il coûte six euros."
    assert rewrite_text("It costs six euros.", language=None) == "It costs €6."


def test_written_form_keeps_word_times_and_lowest_confidence():
    texts = "about twenty five million dollars for L C D.".split()
    words = [Word(text, index, index + 0.75, 1 - index / 16) for index, text in enumerate(texts)]
    assert rewrite_words(words).words == (
        words[0],
        Word("$25", 1, 2.75, 0.875),
        Word("million", 3, 4.75, 0.75),
        words[5],
        Word("LCD.", 6, 8.75, 0.5),
    )


def test_written_form_does_not_join_numbers_across_pause():
    assert rewrite_words([Word("twenty", 0, 0.4), Word("five", 1.2, 1.5)]).text == "twenty five"


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.integers(0, 10**11))
@example(1_200_000_000)
def test_written_form_keeps_value(value):
    spoken_text = f"{spell_number(value)} dollars"
    written_text = rewrite_text(spoken_text)
    scaled_texts = [f"${value // scale} {word}" for scale, word in SCALES[:2] if value % scale == 0]
    assert written_text in [f"${value:,}", *scaled_texts]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(
                [*sorted(CARDINAL_WORDS | LINKING_WORDS), *"March third percent cent euro PM 7 L I".split()]
            ),
            st.sampled_from(["", "", "", "", ",", "."]),
        ).map("".join),
        min_size=1,
        max_size=8,
    )
)
def test_written_form_covers_the_same_time(texts):
    words = rewrite_words(Word(text, index, index + 1) for index, text in enumerate(texts)).words
    assert (words[0].start, words[-1].end) == (0, len(texts))
    assert all(word.end == next_word.start for word, next_word in pairwise(words))


def test_engine_writes_spoken_numbers_in_one_style(builtin_engine, shared_data):
    text = get_transcript_text(builtin_engine.transcribe(shared_data.parent / "cases" / "numbers.flac"))
    assert [number for number in ("$135", "$2,450,000", "March 3rd", "4:30", "15%") if number not in text] == []
