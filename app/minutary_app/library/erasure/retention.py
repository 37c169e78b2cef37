"""The retention period for audio. It is stored in the library, so that it never applies to another one."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

from minutary_app.files import save_file
from minutary_app.library.connections import open_database
from minutary_app.library.erasure.rows import create_meeting_tombstone
from minutary_app.library.erasure.tombstones import Tombstone, TombstoneKind, format_time
from minutary_app.library.errors import LibraryError
from minutary_app.library.inventory import DATABASE_FILE_NAME, RETENTION_FILE_NAME
from minutary_app.library.records import MeetingStatus

MAX_RETENTION_DAYS = 36_500


def read_retention_days(home: Path) -> int | None:
    """Return None if audio never expires. That is the default, and also applies if the file is damaged."""
    try:
        days = json.loads((home / RETENTION_FILE_NAME).read_bytes())["audio_days"]
    except OSError, ValueError, TypeError, KeyError:
        return None
    return days if _is_valid_period(days) else None


def save_retention_days(home: Path, days: int | None) -> None:
    if days is not None:
        _check_period(days)
    save_file(home / RETENTION_FILE_NAME, json.dumps({"audio_days": days}).encode(), overwrite=True, mode=0o600)


def find_expired_audio(directory: Path, days: int) -> list[Tombstone]:
    """Return a tombstone for the audio of each transcribed meeting that was added more than `days` ago."""
    _check_period(days)
    cutoff_time = format_time(datetime.now(UTC) - timedelta(days))
    query = "SELECT id FROM meetings WHERE status = ? AND added < ? AND id IN (SELECT meeting_id FROM tracks)"
    with open_database(directory / DATABASE_FILE_NAME) as connection:
        rows = connection.execute(query, [MeetingStatus.DONE, cutoff_time]).fetchall()
        return [create_meeting_tombstone(connection, TombstoneKind.AUDIO, meeting_id) for (meeting_id,) in rows]


def _check_period(days: int) -> None:
    if not _is_valid_period(days):
        raise LibraryError(f"The retention period must be from 1 to {MAX_RETENTION_DAYS} days, not {days}.")


def _is_valid_period(days: object) -> bool:
    return type(days) is int and 1 <= days <= MAX_RETENTION_DAYS
