"""Finds and parses the timing lines of WebVTT and SRT."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from minutary_engine.errors import MinutaryError
from minutary_engine.transcript import Seconds

_TIMESTAMP = r"(?:(\d{1,9}):)?(\d{1,9}):(\d{1,9})(?:[.,](\d{1,3})\d*)?"  # Hours, minutes, seconds and fraction.
# Word processors replace the hyphens of "-->" with a dash, or all of it with an arrow.
_ARROW = r"(?:[-\u2010-\u2015\u2212]{1,3} ?(?:>|&gt;)?|-?[\u2192\u27f6])"
_TIMING_PATTERN = re.compile(rf"{_TIMESTAMP}\s*{_ARROW}\s*{_TIMESTAMP}(?:\s+(?P<remainder>.*))?")
# What is meant as a timing, whether or not it is valid. Speech such as "10:00 -> 11:00" has no fractions.
_TIMING_CANDIDATE_PATTERN = re.compile(r"[\d-].*-->|\S{0,9}\d:\d+[.,]\d+\W+\d+:\d|\S{0,9}:\d+:\S+\s*-{1,3}>")
_CUE_SETTING_PATTERN = re.compile(r"\b(?:align|line|position|region|size|vertical|[XY][12]|[ADLST]):\S+", re.IGNORECASE)


class Timing(NamedTuple):
    """`trailing_text` is what follows the times on their line, other than cue settings."""

    line_index: int
    start: Seconds
    end: Seconds
    trailing_text: str


def parse_timings(lines: Sequence[str], path: Path) -> list[Timing]:
    """Return the timings among the stripped `lines`. `path` is used only in error messages."""
    matches_by_index = {}
    for index, line in enumerate(lines):
        if not _TIMING_CANDIDATE_PATTERN.match(line):
            continue
        match = _TIMING_PATTERN.fullmatch(line)
        if not match:
            raise MinutaryError(f"Line {index + 1} of {path} has times that cannot be read.")
        matches_by_index[index] = match
    # Old versions of Teams write 5 s and 20 ms as 0:0:5.20. Not every timestamp shows this, so the file decides.
    omits_leading_zeros = any(map(_has_unpadded_field, matches_by_index.values()))
    timings = []
    for index, match in matches_by_index.items():
        start = _parse_timestamp(match.groups()[:4], omits_leading_zeros=omits_leading_zeros)
        end = _parse_timestamp(match.groups()[4:8], omits_leading_zeros=omits_leading_zeros)
        trailing_text = _CUE_SETTING_PATTERN.sub("", match["remainder"] or "").strip()
        timings.append(Timing(index, start, end, trailing_text))
    return timings


def _has_unpadded_field(timing_match: re.Match[str]) -> bool:
    hours, minutes, seconds = timing_match.groups("")[:3]
    return len(hours) == 1 and (len(minutes) == 1 or len(seconds) == 1)


def _parse_timestamp(fields: Sequence[str], *, omits_leading_zeros: bool) -> Seconds:
    hours, minutes, seconds, fraction = fields
    fraction = fraction or "0"
    milliseconds = int(fraction if omits_leading_zeros else fraction.ljust(3, "0"))
    return int(hours or 0) * 3600 + int(minutes) * 60 + int(seconds) + milliseconds / 1000
