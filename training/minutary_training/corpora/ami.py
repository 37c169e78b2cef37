"""Reads the AMI corpus's annotations: one gzipped JSON line a meeting, with word times."""

import gzip
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from minutary_engine.errors import MinutaryError
from minutary_engine.transcript import Segment, Word

AMI_TEXT_FILENAME = "ami_text.jsonl.gz"


@dataclass(frozen=True, slots=True)
class AmiMeeting:
    name: str
    segments: list[Segment]


def read_ami_meetings(data_directory: Path, split: str) -> list[AmiMeeting]:
    """Return the meetings of one of AMI's own splits, such as "train" or "dev"."""
    path = data_directory / AMI_TEXT_FILENAME
    meetings = []
    with gzip.open(path) as lines:
        for line_number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                record = json.loads(line)
                if record["split"] == split:
                    meetings.append(_parse_meeting(record))
            except (ValueError, KeyError, TypeError) as error:
                raise MinutaryError(f"Line {line_number} of {path} is not an AMI meeting: {error!r}.") from error
    return meetings


def _parse_meeting(record: dict[str, Any]) -> AmiMeeting:
    segments = [_parse_segment(segment) for segment in record["segments"]]
    return AmiMeeting(record["meeting"], [segment for segment in segments if segment.words])


def _parse_segment(record: dict[str, Any]) -> Segment:
    return Segment(record["speaker"], tuple(Word(*fields) for fields in record["words"]))
