"""Generates transcripts and libraries of any size, from random words whose frequencies follow Zipf's law."""

import random
from itertools import accumulate

from minutary_app.library.meetings import Library
from minutary_engine.transcript import Segment, Transcript, format_speaker_label, interpolate_word_times

SPEAKER_COUNT = 5
MEAN_EXTRA_SEGMENT_WORDS = 14
WORD_SECONDS = 0.34
PAUSE_SECONDS = 0.5
MAX_DISTINCT_MEETINGS = 20  # enough to time a search
FREQUENT_WORDS = "the we to and um that it have you should will budget decided design".split()
RANDOM_WORDS = ["".join(random.Random(seed).choices("aeioubcdlmnprst", k=3 + seed % 7)) for seed in range(20_000)]
VOCABULARY = FREQUENT_WORDS + RANDOM_WORDS
CUMULATIVE_WEIGHTS = list(accumulate(1 / rank for rank in range(2, len(VOCABULARY) + 2)))


def generate_transcript(hours: float, seed: int = 0) -> Transcript:
    """Return a transcript with about 9,500 words an hour."""
    rng = random.Random(seed)
    segments: list[Segment] = []
    start = 0.0
    while start < hours * 3600:
        word_count = 1 + int(rng.expovariate(1 / MEAN_EXTRA_SEGMENT_WORDS))
        text = " ".join(rng.choices(VOCABULARY, cum_weights=CUMULATIVE_WEIGHTS, k=word_count)).capitalize() + "."
        words = interpolate_word_times(text, start, start + WORD_SECONDS * word_count)
        speaker_id = len(segments) if len(segments) < SPEAKER_COUNT else rng.randrange(SPEAKER_COUNT)
        segments.append(Segment(format_speaker_label(speaker_id), tuple(words)))
        start = words[-1].end + PAUSE_SECONDS
    return Transcript(tuple(segments), start, language="en")


def populate_library(library: Library, meeting_count: int) -> None:
    """Add meetings of one hour each."""
    transcripts = [generate_transcript(1, seed) for seed in range(min(meeting_count, MAX_DISTINCT_MEETINGS))]
    for index in range(meeting_count):
        library.add_meeting(f"Meeting {index}", [], transcripts[index % len(transcripts)])
