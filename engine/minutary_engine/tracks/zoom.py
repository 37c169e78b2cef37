"""Recognizes Zoom's per-participant files.

A name such as audioAnnLee21234567890.m4a consists of the participant, a counter, and a ten-digit meeting id.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

PARTICIPANT_FILE_PATTERN = re.compile(r"audio(?P<name>.*?\D)\d{0,2}?(?P<meeting_id>\d{10})\.m4a")
NAME_PART_BOUNDARY_PATTERN = re.compile(r"(?<=[a-z\u00df-\u00ff])(?<!Mc)(?=[A-Z])")
PARTICIPANT_DIRECTORY_NAME = "Audio Record"


def parse_participant_name(path: Path) -> str | None:
    """Return the name in one of Zoom's file names. Zoom drops its spaces, which are restored before the capitals."""
    match = PARTICIPANT_FILE_PATTERN.fullmatch(path.name)
    if not match:
        return None
    return NAME_PART_BOUNDARY_PATTERN.sub(" ", match["name"]).strip() or None


def group_paths_by_meeting(paths: Iterable[Path]) -> list[list[Path]]:
    """Group the participants' files of each Zoom meeting. Any other file is a meeting by itself."""
    groups: dict[object, list[Path]] = {}
    for index, path in enumerate(paths):
        match = PARTICIPANT_FILE_PATTERN.fullmatch(path.name)
        meeting_key = (path.parent, match["meeting_id"]) if match else index
        groups.setdefault(meeting_key, []).append(path)
    return list(groups.values())


def derive_meeting_title(paths: Sequence[Path]) -> str:
    """Return a single file's name. For several tracks, return their directory's, skipping Zoom's "Audio Record"."""
    if len(paths) == 1:
        return paths[0].stem
    directory = paths[0].absolute().parent
    if directory.name == PARTICIPANT_DIRECTORY_NAME:
        return directory.parent.name
    return directory.name
