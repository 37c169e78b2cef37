"""Divides a transcript into subtitle cues that are short enough to read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf

from minutary_app.export.formats import format_timestamp
from minutary_engine.text import replace_control_characters
from minutary_engine.transcript import CJK_PATTERN, Seconds, Segment, Transcript, add_word_spacing


@dataclass(frozen=True, slots=True)
class CueConfig:
    """The limits of a cue's size and duration."""

    max_line_columns: int = 42
    max_line_count: int = 2
    sentence_break_line_fraction: float = 0.7  # A cue that fills this much of one line ends with its sentence.
    max_seconds: Seconds = 7
    min_display_seconds: Seconds = 1  # Unless the next cue starts sooner.
    min_seconds: Seconds = 0.01  # Even if it does, because a cue must end after its start.


CUE_CONFIG = CueConfig()


@dataclass(slots=True)
class Cue:
    """`speaker` and `text` have no control characters, except the line breaks of `text`."""

    start: Seconds
    end: Seconds
    speaker: str
    text: str


def build_cues(transcript: Transcript, *, prefix_speaker: bool) -> list[Cue]:
    """Return the cues in order of start time. With `prefix_speaker`, each text begins with the speaker's name."""
    cues: list[Cue] = []
    for segment in transcript.segments:
        cues += _split_segment(segment, f"{segment.speaker}: " if prefix_speaker else "")
    cues.sort(key=lambda cue: cue.start)
    next_start = inf
    for cue in reversed(cues):
        display_end = min(cue.start + CUE_CONFIG.min_display_seconds, next_start)
        cue.end = max(cue.end, display_end, cue.start + CUE_CONFIG.min_seconds)
        next_start = cue.start
    return cues


def format_cue_timing(cue: Cue, decimal_separator: str) -> str:
    return f"{_format_cue_time(cue.start, decimal_separator)} --> {_format_cue_time(cue.end, decimal_separator)}"


def _split_segment(segment: Segment, prefix: str) -> Iterator[Cue]:
    """Fill lines greedily, and start a new cue when they are full, after a sentence, or after `max_seconds`."""
    config = CUE_CONFIG
    sentence_break_columns = config.max_line_columns * config.sentence_break_line_fraction
    words = segment.words
    spaced_texts = add_word_spacing(words)
    cue_start = segment.start
    lines = [prefix + spaced_texts[0]]
    for previous_word, word, spaced_text in zip(words, words[1:], spaced_texts[1:], strict=False):
        is_line_full = _count_columns(lines[-1] + spaced_text.rstrip()) > config.max_line_columns
        is_cue_full = is_line_full and len(lines) == config.max_line_count
        is_sentence_break = previous_word.ends_sentence and _count_columns("".join(lines)) > sentence_break_columns
        if is_cue_full or is_sentence_break or word.end - cue_start > config.max_seconds:
            yield _create_cue(cue_start, previous_word.end, segment.speaker, lines)
            cue_start = word.start
            lines = [prefix]
        elif is_line_full:
            lines.append("")
        lines[-1] += spaced_text
    yield _create_cue(cue_start, segment.end, segment.speaker, lines)


def _create_cue(start: Seconds, end: Seconds, speaker: str, lines: Sequence[str]) -> Cue:
    """A blank line would end the cue, so it becomes an ellipsis."""
    text = "\n".join(replace_control_characters(line).strip() or "\u2026" for line in lines)
    return Cue(start, end, replace_control_characters(speaker), text)


def _count_columns(text: str) -> int:
    """A CJK character takes two columns."""
    if text.isascii():
        return len(text)
    return len(text) + len(CJK_PATTERN.findall(text))


def _format_cue_time(seconds: Seconds, decimal_separator: str) -> str:
    whole_seconds, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{format_timestamp(whole_seconds)}{decimal_separator}{milliseconds:03}"
