"""Parses SegLST, the JSON exchange format of MeetEval and other scorers."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from minutary_app.importers.cues import Cue
from minutary_engine.errors import MinutaryError
from minutary_engine.transcript import Seconds

_FORMAT_DESCRIPTION = "SegLST, a list with speaker, start_time, end_time and words"
_SEPARATOR_PATTERN = re.compile(r"[\s,]*")


def parse_seglst(text: str, path: Path) -> list[Cue]:
    """`path` is used only in error messages."""
    try:
        entries = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise MinutaryError(f"{path} is not {_FORMAT_DESCRIPTION}: {error}.") from error
    if not isinstance(entries, list):
        raise MinutaryError(f"{path} is not {_FORMAT_DESCRIPTION}.")
    cues = []
    for entry, line_number in zip(entries, _find_entry_line_numbers(text), strict=True):
        try:
            cues.append(_parse_entry(entry, line_number))
        except (ValueError, TypeError, OverflowError) as error:
            raise MinutaryError(f"Line {line_number} of {path} is not {_FORMAT_DESCRIPTION}: {error}.") from error
        if entry.get("session_id") != entries[0].get("session_id"):
            raise MinutaryError(f"{path} holds several sessions; import one meeting at a time.")
    return cues


def _find_entry_line_numbers(text: str) -> Iterator[int]:
    """Yield the line on which each element starts. `text` must be a valid JSON list."""
    decoder = json.JSONDecoder()
    line_number = 1
    previous_start = 0
    end = text.index("[") + 1
    while separator := _SEPARATOR_PATTERN.match(text, end):
        start = separator.end()
        if text[start] == "]":
            return
        line_number += text.count("\n", previous_start, start)
        yield line_number
        previous_start = start
        _entry, end = decoder.raw_decode(text, start)


def _parse_entry(entry: dict[str, Any], line_number: int) -> Cue:
    for key in ("speaker", "start_time", "end_time", "words"):
        if key not in entry:
            raise ValueError(f"{key} is missing")
    start = _parse_seconds(entry, "start_time")
    end = _parse_seconds(entry, "end_time")
    speaker = "" if entry["speaker"] is None else " ".join(str(entry["speaker"]).split())
    text = entry["words"]
    if not isinstance(text, str):
        raise TypeError("words must be a string")
    (speaker + text).encode()  # Fails on lone surrogates, which JSON can contain.
    return Cue(start, end, speaker, text, line_number)


def _parse_seconds(entry: dict[str, Any], key: str) -> Seconds:
    try:
        return float(entry[key])
    except (ValueError, TypeError) as error:
        raise ValueError(f"{key} must be a number of seconds, not {json.dumps(entry[key]):.40}") from error
