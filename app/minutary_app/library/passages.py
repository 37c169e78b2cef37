"""Which words a passage covers."""

from collections.abc import Iterable, Sequence

from minutary_engine.transcript import Seconds, Segment, Word

type Passage = tuple[Seconds, Seconds]

PADDING_SECONDS = 0.3  # Recognized word times can miss the onset and the decay of speech.
EXCERPT_WORD_COUNT = 12  # At each end.


def overlaps_passage(passage: Passage, start: Seconds, end: Seconds) -> bool:
    """Return whether `passage` overlaps an interval or, if `start` equals `end`, includes that instant."""
    passage_start, passage_end = passage
    if start == end:
        return passage_start <= start <= passage_end
    return start < passage_end and end > passage_start


def select_passage_words(segments: Iterable[Segment], passage: Passage) -> list[Word]:
    """Return the words, of any speaker, that a redaction of `passage` removes."""
    return [word for segment in segments for word in segment.words if overlaps_passage(passage, word.start, word.end)]


def find_covering_passage(words: Sequence[Word], segments: Sequence[Segment]) -> Passage:
    """Return the times of `words`, extended into the pauses around them but not into other words of `segments`."""
    start = min(word.start for word in words)
    end = max(word.end for word in words)
    padded_start = max(start - PADDING_SECONDS, 0)
    padded_end = end + PADDING_SECONDS
    for word in select_passage_words(segments, (padded_start, padded_end)):
        if word.start < start:
            padded_start = max(padded_start, min(word.end, start))
        if word.end > end:
            padded_end = min(padded_end, max(word.start, end))
    return padded_start, padded_end


def format_excerpt(words: Sequence[Word]) -> str:
    """Return the text of `words`, without its middle if it is long."""
    if len(words) <= 2 * EXCERPT_WORD_COUNT:
        return Segment("", tuple(words)).text
    return f"{format_excerpt(words[:EXCERPT_WORD_COUNT])} … {format_excerpt(words[-EXCERPT_WORD_COUNT:])}"
