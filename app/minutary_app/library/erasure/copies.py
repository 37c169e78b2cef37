"""Applies tombstones to one directory that is laid out like a library: the library itself, or a backup."""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from minutary_app.files import sync_directory
from minutary_app.library.audio_files import silence_passage
from minutary_app.library.connections import compact_if_requested, open_database
from minutary_app.library.erasure.rows import erase_rows, find_track_names
from minutary_app.library.erasure.tombstones import Tombstone, TombstoneKind, TombstoneLog
from minutary_app.library.errors import DamagedDatabaseError, LibraryError
from minutary_app.library.inventory import AUDIO_DIRECTORY_NAME, DATABASE_FILE_NAME, is_track_name


def erase_from_directory(directory: Path, tombstones: Sequence[Tombstone]) -> None:
    """Erase the audio first, which frees space for the database. The rows are erased even if that fails."""
    database_path = directory / DATABASE_FILE_NAME
    try:
        # Silencing needs space for a copy of the file, so its failure must not hold up the deletions.
        for tombstone in sorted(tombstones, key=lambda tombstone: tombstone.kind == TombstoneKind.PASSAGE):
            _erase_audio(directory / AUDIO_DIRECTORY_NAME, tombstone, _list_affected_tracks(database_path, tombstone))
    finally:
        if database_path.exists():
            with open_database(database_path) as connection:
                erase_rows(connection, tombstones)


def compact_directory(directory: Path) -> None:
    if (directory / DATABASE_FILE_NAME).exists():
        with open_database(directory / DATABASE_FILE_NAME) as connection:
            compact_if_requested(connection)


def list_missing_tombstones(backup_directory: Path, tombstones: Sequence[Tombstone]) -> list[Tombstone]:
    """Return those of `tombstones` that have not been applied to a user's backup."""
    if not (backup_directory / DATABASE_FILE_NAME).is_file():  # The directory may be an empty mount point.
        raise LibraryError(f"The backup in {backup_directory} is out of reach.")
    applied_tombstones = set(TombstoneLog.load(backup_directory).applied)
    return [tombstone for tombstone in tombstones if tombstone not in applied_tombstones]


def update_user_backup(backup_directory: Path, tombstones: Sequence[Tombstone]) -> None:
    """Apply the permanent `tombstones` that the backup lacks, and record them in it for whoever restores it."""
    missing_tombstones = list_missing_tombstones(backup_directory, tombstones)
    if missing_tombstones:
        erase_from_directory(backup_directory, missing_tombstones)
        compact_directory(backup_directory)
        log = TombstoneLog.load(backup_directory)
        replace(log, applied=(*log.applied, *missing_tombstones)).save(backup_directory)


def _list_affected_tracks(database_path: Path, tombstone: Tombstone) -> set[str]:
    """Return the meeting's audio files, both as the tombstone recorded them and as this database lists them."""
    track_names = set(tombstone.track_names)
    if tombstone.meeting_id:
        with suppress(sqlite3.Error, DamagedDatabaseError), open_database(database_path) as connection:
            track_names.update(find_track_names(connection, tombstone))
    return set(filter(is_track_name, track_names))


def _erase_audio(audio_directory: Path, tombstone: Tombstone, track_names: set[str]) -> None:
    existing_paths = [audio_directory / name for name in sorted(track_names) if (audio_directory / name).exists()]
    for path in existing_paths:
        if tombstone.kind == TombstoneKind.PASSAGE:
            silence_passage(path, (tombstone.start, tombstone.end))
        else:
            path.unlink()
    if existing_paths:
        sync_directory(audio_directory)
