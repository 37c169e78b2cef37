"""Reads and writes SegLST, the JSON format in which MeetEval exchanges references and hypotheses."""

import json
from collections.abc import Iterable
from math import inf
from pathlib import Path
from typing import Any

from minutary_engine.errors import MinutaryError
from minutary_engine.transcript import SegLSTEntry

FIELD_TYPES = {"session_id": str, "speaker": str, "start_time": float, "end_time": float, "words": str}


def read_seglst(path: Path) -> list[SegLSTEntry]:
    """Return the file's segments, with every field validated and converted to its type."""
    try:
        segments = list(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise MinutaryError(f"{path} is not SegLST: {reason}.") from error
    for segment_number, segment in enumerate(segments, 1):
        for field in FIELD_TYPES:
            try:
                _convert_field(segment, field)
            except (ValueError, LookupError, TypeError) as error:
                raise MinutaryError(f"{path}, segment {segment_number}: {field} is missing or invalid.") from error
    return segments


def write_seglst(path: Path, segments: Iterable[SegLSTEntry]) -> None:
    path.write_text(json.dumps(list(segments), indent=1), encoding="ascii")


def sort_by_start_time(segments: Iterable[SegLSTEntry]) -> list[SegLSTEntry]:
    return sorted(segments, key=lambda segment: segment["start_time"])


def _convert_field(segment: dict[str, Any], field: str) -> None:
    """Convert `segment[field]` in place. A time must be finite, and not before 0 or `start_time`."""
    if not isinstance(segment[field], str | int | float):
        raise TypeError(field)
    field_type = FIELD_TYPES[field]
    segment[field] = field_type(segment[field])
    if field_type is float and not 0 <= segment["start_time"] <= segment[field] < inf:
        raise ValueError(field)
