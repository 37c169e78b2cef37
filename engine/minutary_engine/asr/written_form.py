"""Gives English numbers and acronyms one written style. The recognizers choose between digits and words by chance."""

from collections.abc import Iterable
from dataclasses import replace

from minutary_engine.asr.acronyms import join_acronyms
from minutary_engine.asr.english import is_english
from minutary_engine.asr.numbers import format_numbers
from minutary_engine.transcript import Segment


def apply_written_form(segments: Iterable[Segment], meeting_language: str | None) -> tuple[Segment, ...]:
    """Rewrite every segment of an English meeting, and otherwise the segments that look English."""
    return tuple(
        replace(segment, words=tuple(join_acronyms(format_numbers(segment.words))))
        if meeting_language == "en" or is_english(segment.words)
        else segment
        for segment in segments
    )
