"""Example transcripts, and Hypothesis strategies for arbitrary ones."""

from io import BytesIO

import soundfile
from hypothesis import strategies as st

from minutary_engine.transcript import Segment, Transcript, Word, interpolate_word_times, sort_segments


def make_word_between(text, first_time, second_time, confidence):
    return Word(text, min(first_time, second_time), max(first_time, second_time), confidence)


def make_transcript(*lines, language="en", interval_seconds=10):
    """Return a transcript with a six-second segment for each (speaker, text) pair."""
    segments = []
    for index, (speaker, text) in enumerate(lines):
        start = interval_seconds * index
        segments.append(Segment(speaker, tuple(interpolate_word_times(text, start, start + 6))))
    return Transcript(tuple(segments), interval_seconds * len(lines), language=language)


def encode_short_flac():
    """Return a valid FLAC file that is too short to transcribe."""
    file = BytesIO()
    soundfile.write(file, [0.1] * 80, 16000, format="FLAC")
    return file.getvalue()


TEXT_STRATEGY = st.text(st.characters(codec="utf-8"), min_size=1, max_size=12)
TIME_STRATEGY = st.floats(0, 86400)
WORD_STRATEGY = st.builds(make_word_between, TEXT_STRATEGY, TIME_STRATEGY, TIME_STRATEGY, st.floats(0, 1))
SEGMENT_STRATEGY = st.builds(Segment, TEXT_STRATEGY, st.lists(WORD_STRATEGY, min_size=1, max_size=4).map(tuple))
TRANSCRIPT_STRATEGY = st.builds(
    Transcript,
    st.lists(SEGMENT_STRATEGY, max_size=5).map(sort_segments),
    TIME_STRATEGY,
    st.dictionaries(TEXT_STRATEGY, TEXT_STRATEGY, max_size=3),
    st.lists(st.tuples(TIME_STRATEGY, TIME_STRATEGY), max_size=2).map(tuple),
)

GREETING_TRANSCRIPT = Transcript(
    segments=(
        Segment("Speaker 1", (Word("Hello,", 0.5, 0.9, 0.75), Word("张伟.", 1, 1.5))),
        Segment("Speaker 2", (Word("Hi.", 3661, 3661.25),)),
    ),
    duration=3700,
    models={"words": "a model"},
    missed=((10, 14),),
)
PLANNING_TRANSCRIPT = make_transcript(
    ("Speaker 1", "Um, we need to agree on the budget for the new office."),
    ("Speaker 2", "The rent is, uh, much higher than we expected."),
    ("Speaker 1", "We have decided to take the smaller building."),
    ("Speaker 2", "I will call the owner by Friday about the price."),
    ("Speaker 1", "我们下周讨论Q3预算问题"),
)
SHORT_FLAC_BYTES = encode_short_flac()


def store_meeting(library, transcript=GREETING_TRANSCRIPT, title="Weekly"):
    with library.tracks.create_track() as track_path:
        track_path.write_bytes(SHORT_FLAC_BYTES)
        return library.add_meeting(title, [track_path], transcript)
