"""Divides WebVTT and SRT into cue blocks. Every line is a timing, an identifier, metadata, cue text or an error."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from minutary_app.importers.timings import Timing, parse_timings
from minutary_engine.errors import MinutaryError

WEBEX_IDENTIFIER_PATTERN = re.compile(r'\d+\s+"(?P<name>.*)"(?:\s+\(\d+\))?')
# The byte order marks of concatenated files, NUL padding, and the color codes of redirected terminal output.
_ARTIFACT_PATTERN = re.compile(r"[\ufeff\x00]|\x1b\[[\d;]*m")
_CUE_NUMBER_PATTERN = re.compile(r"\d{1,9}")
_SRT_IDENTIFIER_PATTERN = re.compile(rf"#?\d+[.)]?|[\da-f-]+[/-][\d-]+|{WEBEX_IDENTIFIER_PATTERN.pattern}")
_METADATA_PATTERN = re.compile(r"(?:WEBVTT|NOTE)(?:\s|$)|(?:STYLE|REGION)$|Kind: \w+$|Language: [\w-]+$|X-TIMESTAMP")


class CueBlock(NamedTuple):
    """`payload` is the cue's text with its markup, without blank lines."""

    identifier: str
    timing: Timing
    payload: str


def parse_cue_blocks(text: str, path: Path) -> list[CueBlock]:
    """`path` is used only in error messages."""
    lines = [line.strip() for line in re.split(r"\r*\n|\r", _ARTIFACT_PATTERN.sub("", text))]
    timings = parse_timings(lines, path)
    if not timings:
        return []
    is_webvtt = any(line.startswith("WEBVTT") for line in lines[: timings[0].line_index])
    identifiers = _extract_identifiers(lines, timings, is_webvtt=is_webvtt)
    if is_webvtt:
        _clear_metadata(lines, {timing.line_index for timing in timings})
    for index in range(timings[0].line_index):
        if lines[index]:
            raise MinutaryError(f"Line {index + 1} of {path} has text before the first cue; remove or time it.")
    end_indices = [timing.line_index for timing in timings[1:]] + [len(lines)]
    blocks = []
    for identifier, timing, end_index in zip(identifiers, timings, end_indices, strict=True):
        for index in range(timing.line_index + 2, end_index):
            if not lines[index - 1] and _is_next_cue_number(lines[index], identifier):
                raise MinutaryError(f"Line {index + 1} of {path} starts a cue that has no readable times.")
        payload_lines = [timing.trailing_text, *lines[timing.line_index + 1 : end_index]]
        blocks.append(CueBlock(identifier, timing, "\n".join(filter(None, payload_lines))))
    return blocks


def _extract_identifiers(lines: list[str], timings: Sequence[Timing], *, is_webvtt: bool) -> list[str]:
    """Return each cue's identifier, or "" if it has none, and clear the identifiers in `lines`."""
    identifiers = []
    previous_identifier = "0"
    first_index = 0
    for timing in timings:
        index = timing.line_index - 1
        while index >= first_index and not lines[index]:
            index -= 1
        identifier = ""
        if index >= first_index and _is_identifier(lines, index, previous_identifier, is_webvtt=is_webvtt):
            identifier = lines[index]
            lines[index] = ""
        identifiers.append(identifier)
        previous_identifier = identifier
        first_index = timing.line_index + 1
    return identifiers


def _is_identifier(lines: Sequence[str], index: int, previous_identifier: str, *, is_webvtt: bool) -> bool:
    """Decide for the last non-blank line before a timing. It may instead be the end of the previous cue's text."""
    line = lines[index]
    follows_blank_line = index == 0 or not lines[index - 1]
    if not lines[index + 1]:  # Only a double-spaced file has a blank line between an identifier and its timing.
        return follows_blank_line and _is_next_cue_number(line, previous_identifier)
    if not follows_blank_line:
        return line.isdecimal() and previous_identifier.isdecimal()
    return is_webvtt or bool(_SRT_IDENTIFIER_PATTERN.fullmatch(line))


def _is_next_cue_number(line: str, identifier: str) -> bool:
    if not _CUE_NUMBER_PATTERN.fullmatch(line) or not _CUE_NUMBER_PATTERN.fullmatch(identifier):
        return False
    return int(line) == int(identifier) + 1


def _clear_metadata(lines: list[str], timing_indices: set[int]) -> None:
    """Clear WebVTT's header, comments, styles and regions in `lines`. Each ends at a blank line or a timing."""
    is_metadata = False
    follows_blank_line = True
    for index, line in enumerate(lines):
        if not line or index in timing_indices:
            is_metadata = False
        elif follows_blank_line:
            is_metadata = bool(_METADATA_PATTERN.match(line))
        # YouTube starts a cue's text with a blank line.
        follows_blank_line = not line and index - 1 not in timing_indices
        if is_metadata:
            lines[index] = ""
