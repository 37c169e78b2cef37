"""Limits the length of imported segments. Automatic captions may have neither punctuation nor pauses to end them."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

from minutary_engine.transcript import Seconds, Segment, Word


@dataclass(frozen=True, slots=True)
class SegmentSplitConfig:
    """A segment that exceeds `max_seconds` is split into parts, of which all but the last are within these limits."""

    max_seconds: Seconds = 60.0
    min_part_seconds: Seconds = 15.0
    max_part_seconds: Seconds = 30.0


SEGMENT_SPLIT_CONFIG = SegmentSplitConfig()


def split_long_segments(segments: Iterable[Segment], cue_starts: set[Seconds]) -> tuple[Segment, ...]:
    """Return segments in order of start time. `cue_starts` are rounded to milliseconds, as word times are."""
    parts = [part for segment in segments for part in _split_segment(segment, cue_starts)]
    return tuple(sorted(parts, key=attrgetter("start")))


def _split_segment(segment: Segment, cue_starts: set[Seconds]) -> Iterator[Segment]:
    words = segment.words
    start_index = 0
    while words[-1].start - words[start_index].start > SEGMENT_SPLIT_CONFIG.max_seconds:
        end_index = _find_split_index(words, start_index, cue_starts)
        yield replace(segment, words=words[start_index:end_index])
        start_index = end_index
    yield replace(segment, words=words[start_index:]) if start_index else segment


def _find_split_index(words: Sequence[Word], start_index: int, cue_starts: set[Seconds]) -> int:
    """Prefer the end of a sentence, then the start of a cue, then the longest pause, then the latest word."""

    def rank_boundary(index: int) -> tuple[bool, bool, Seconds, int]:
        previous_word = words[index - 1]
        pause_seconds = words[index].start - previous_word.end
        return previous_word.ends_sentence, words[index].start in cue_starts, pause_seconds, index

    config = SEGMENT_SPLIT_CONFIG
    start = words[start_index].start
    first_index = bisect_left(words, start + config.min_part_seconds, start_index, key=attrgetter("start"))
    end_index = bisect_left(words, start + config.max_part_seconds, first_index, key=attrgetter("start"))
    return max(range(first_index, end_index), key=rank_boundary, default=first_index)
