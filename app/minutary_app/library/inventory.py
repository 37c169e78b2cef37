"""Every table and file in which a library stores words, audio or embeddings, and what erases each.

A test fails if the database has a table, or the library's directory an entry, that is not listed here.
"""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path

from minutary_app.files import DRAFT_RECORDS_DIRECTORY_NAME, save_file

DATABASE_FILE_NAME = "library.sqlite"
UNFINISHED_DATABASE_FILE_NAME = "unfinished.sqlite"  # A backup's database, until the backup is complete.
TOMBSTONES_FILE_NAME = "tombstones.json"
RETENTION_FILE_NAME = "retention.json"
AUDIO_DIRECTORY_NAME = "audio"
BACKUPS_DIRECTORY_NAME = "backups"
WORK_DIRECTORY_NAME = "work"
BACKUP_REGISTRY_PATH = f"{BACKUPS_DIRECTORY_NAME}/elsewhere.json"
STAGING_DIRECTORY_PATH = f"{WORK_DIRECTORY_NAME}/restoring"
BACKUP_MARKER_PATH = f"{WORK_DIRECTORY_NAME}/backup.pending"  # Exists while a backup may be unfinished.
RESERVE_PATH = f"{WORK_DIRECTORY_NAME}/reserve"
AUTOMATIC_BACKUP_PREFIXES = ("before-", "damaged-", "format-")
CHECKPOINT_SUFFIX = ".journal"
DRAFT_SUFFIX = ".draft"
MARKER_SUFFIX = ".pending"
_JSON_STRING_PATTERN = re.compile(r'"(?:[^"\\]|\\.)*"')
_TRACK_NAME_PATTERN = re.compile(r"[0-9a-f]{32}\.(flac|wav)")


class RedactionPolicy(Enum):
    """What a redaction does to a table. Deleting a meeting or a person reaches their rows by foreign keys."""

    REWRITE = auto()  # `erasure/rows.py` or `erasure/minutes.py` removes the passage from its rows.
    DELETE_MEETING_ROWS = auto()  # It has a `meeting_id`, and can be derived again.
    FOLLOW_PARENT = auto()  # A foreign key or a trigger updates it.
    KEEP = auto()  # It holds nothing that was said.


REDACTION_POLICIES = {
    "meetings": RedactionPolicy.REWRITE,
    "segments": RedactionPolicy.REWRITE,
    "samples": RedactionPolicy.REWRITE,
    "minutes_items": RedactionPolicy.REWRITE,
    "minutes": RedactionPolicy.REWRITE,  # Format 0002 has the items here.
    "corrections": RedactionPolicy.REWRITE,
    "terms": RedactionPolicy.REWRITE,  # Format 0002 has the corrections here.
    "outlines": RedactionPolicy.REWRITE,
    "minutes_cache": RedactionPolicy.DELETE_MEETING_ROWS,
    "search": RedactionPolicy.FOLLOW_PARENT,
    "voiceprints": RedactionPolicy.FOLLOW_PARENT,
    "evidence_spans": RedactionPolicy.FOLLOW_PARENT,
    "matters_arising": RedactionPolicy.FOLLOW_PARENT,
    "alembic_version": RedactionPolicy.KEEP,
    "attendees": RedactionPolicy.KEEP,
    "draft_requests": RedactionPolicy.KEEP,
    "meeting_tags": RedactionPolicy.KEEP,
    "people": RedactionPolicy.KEEP,
    "series": RedactionPolicy.KEEP,
    "series_meetings": RedactionPolicy.KEEP,
    "series_members": RedactionPolicy.KEEP,
    "speakers": RedactionPolicy.KEEP,
    "tracks": RedactionPolicy.KEEP,
    "transcripts": RedactionPolicy.KEEP,
}
# Glob patterns, relative to the library's directory. A backup has the same layout.
CONTENT_PATTERNS = (
    f"{DATABASE_FILE_NAME}*",  # `erasure/rows.py`
    f"{AUDIO_DIRECTORY_NAME}/*",  # `erasure/copies.py`; `tracks.py` removes orphans.
    f"{WORK_DIRECTORY_NAME}/*{CHECKPOINT_SUFFIX}",  # `job_locks.py`
    f"{STAGING_DIRECTORY_PATH}/**",  # `erasure/leftovers.py`
    *(f"{BACKUPS_DIRECTORY_NAME}/{prefix}*/**" for prefix in AUTOMATIC_BACKUP_PREFIXES),  # `erasure/eraser.py`
)
CONTENT_FREE_PATTERNS = (
    "**/*.lock",
    TOMBSTONES_FILE_NAME,
    RETENTION_FILE_NAME,
    BACKUP_REGISTRY_PATH,
    BACKUP_MARKER_PATH,
    RESERVE_PATH,
    f"{DRAFT_RECORDS_DIRECTORY_NAME}/*",
    "settings.json",
    "logs/*",
)


def create_directories(home: Path) -> None:
    home.mkdir(0o700, parents=True, exist_ok=True)
    for name in (AUDIO_DIRECTORY_NAME, WORK_DIRECTORY_NAME):
        (home / name).mkdir(0o700, exist_ok=True)


def is_track_name(file_name: str) -> bool:
    """Return whether `file_name` has the form that the library gives its audio files. No other is ever changed."""
    return bool(_TRACK_NAME_PATTERN.fullmatch(file_name))


def list_automatic_backups(home: Path) -> list[Path]:
    """Return the backups that the library made by itself, before a migration or a restore."""
    user_backups = list_user_backups(home)
    directories = sorted((home / BACKUPS_DIRECTORY_NAME).glob("*/"))
    return [
        path for path in directories if path.name.startswith(AUTOMATIC_BACKUP_PREFIXES) and path not in user_backups
    ]


def list_user_backups(home: Path) -> list[Path]:
    """Return the backups that the user made, in reach or not. Drives that share a mount point repeat a path."""
    try:
        content = (home / BACKUP_REGISTRY_PATH).read_bytes()
    except FileNotFoundError, NotADirectoryError:
        return []
    # The file is a JSON array, which users edit. A misplaced comma must not hide the backups from erasure.
    directories = []
    for string_literal in _JSON_STRING_PATTERN.findall(content.decode(json.detect_encoding(content), "replace")):
        with suppress(ValueError):
            directories.append(Path(json.loads(string_literal)))
    return [directory for directory in directories if directory.is_absolute()]


def save_user_backups(home: Path, backup_directories: Iterable[Path]) -> None:
    (home / BACKUPS_DIRECTORY_NAME).mkdir(0o700, exist_ok=True)
    names = [str(directory) for directory in backup_directories]
    save_file(home / BACKUP_REGISTRY_PATH, json.dumps(names).encode(), overwrite=True, mode=0o600)
