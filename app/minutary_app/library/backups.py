"""Makes backups. Each is a directory laid out like a library, and is registered so that erasures can reach it."""

import os
import shutil
from collections.abc import Collection
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from minutary_app.files import replace_durably, sync_directory
from minutary_app.library import inventory
from minutary_app.library.audio_files import count_intact_samples
from minutary_app.library.connections import check_integrity, copy_database, open_database
from minutary_app.library.disk_reserve import release_reserve_if_needed
from minutary_app.library.erasure.eraser import Eraser
from minutary_app.library.erasure.leftovers import remove_unfinished_backup, remove_unfinished_user_backups
from minutary_app.library.erasure.tombstones import TombstoneLog
from minutary_app.library.errors import (
    STORAGE_ERRORS,
    LibraryError,
    describe_storage_error,
    is_corruption_error,
    translate_storage_errors,
)
from minutary_app.library.inventory import AUDIO_DIRECTORY_NAME, DATABASE_FILE_NAME
from minutary_engine.durability import sync_file
from minutary_engine.progress import Progress, ignore_progress


class StoredTrack(NamedTuple):
    file_name: str
    meeting_id: int
    meeting_title: str


class IncompleteBackupError(LibraryError):
    """The backup was made and can be restored, but lacks some audio."""


def create_backup(home: Path, backup_directory: str | Path, progress: Progress = ignore_progress) -> Path:
    """Copy the library in `home`, which may be read-only, into a new or empty directory. Return its absolute path.

    The copy is verified, and its database gets its name last, so a backup that has one is finished.
    """
    backup_directory = Path(backup_directory).expanduser().absolute()
    if not (home / DATABASE_FILE_NAME).exists():
        raise LibraryError(f"There is no library in {home}.")
    is_writable = os.access(home, os.W_OK)
    with translate_storage_errors(home), ExitStack() as resources:
        if is_writable:
            eraser = Eraser(home)
            resources.enter_context(eraser.hold_lock())
            with suppress(*STORAGE_ERRORS):  # The backup then has the pending tombstones.
                eraser.remove_leftovers()
                eraser.apply_pending_tombstones()
        if backup_directory.exists() and any(backup_directory.iterdir()):
            raise LibraryError(f"{backup_directory} is not empty; choose a new folder for the backup.")
        try:
            incomplete_tracks = _write_backup(home, backup_directory, progress, should_register=is_writable)
        except STORAGE_ERRORS as error:
            if is_corruption_error(error):
                raise LibraryError(f"The database in {home} is damaged, so no backup was made.") from error
            reason = describe_storage_error(error)
            raise LibraryError(f"No backup was made in {backup_directory}: {reason}.") from error
        finally:
            with suppress(*STORAGE_ERRORS):
                remove_unfinished_user_backups(home)
            with suppress(OSError):
                remove_unfinished_backup(backup_directory)
                (home / inventory.BACKUP_MARKER_PATH).unlink()
    if incomplete_tracks:
        raise IncompleteBackupError(
            f"The backup in {backup_directory} is incomplete. "
            f"The audio of these meetings is missing or damaged: {format_meeting_list(incomplete_tracks)}."
        )
    return backup_directory


def read_stored_tracks(database_path: Path) -> list[StoredTrack]:
    query = "SELECT file, meeting_id, title FROM tracks JOIN meetings ON meetings.id = meeting_id ORDER BY meeting_id"
    with open_database(database_path) as connection:
        return [StoredTrack(*row) for row in connection.execute(query)]


def format_meeting_list(tracks: Collection[StoredTrack]) -> str:
    return ", ".join(dict.fromkeys(f"{track.meeting_id} ({track.meeting_title})" for track in tracks))


def copy_audio_file(source_path: Path, target_path: Path) -> None:
    """Copy durably, and readable only by this account."""
    target_path.touch(0o600)
    shutil.copyfile(source_path, target_path)
    with target_path.open("r+b") as file:
        sync_file(file)


def _write_backup(
    home: Path, backup_directory: Path, progress: Progress, *, should_register: bool
) -> list[StoredTrack]:
    """Return the tracks whose copies are missing or damaged."""
    known_backups = inventory.list_user_backups(home)
    unfinished_path = backup_directory / inventory.UNFINISHED_DATABASE_FILE_NAME
    backup_directory.mkdir(0o700, parents=True, exist_ok=True)
    unfinished_path.touch(0o600)
    if should_register:
        inventory.create_directories(home)
        (home / inventory.BACKUP_MARKER_PATH).touch(0o600)
        release_reserve_if_needed(home)
        inventory.save_user_backups(home, [*known_backups, backup_directory])
    copy_database(home / DATABASE_FILE_NAME, unfinished_path)
    check_integrity(unfinished_path)
    audio_directory = backup_directory / AUDIO_DIRECTORY_NAME
    audio_directory.mkdir(0o700)
    tracks = read_stored_tracks(unfinished_path)
    incomplete_tracks = []
    for index, track in enumerate(tracks):
        progress("Copying the audio", index, len(tracks))
        source_path = home / AUDIO_DIRECTORY_NAME / track.file_name
        if inventory.is_track_name(track.file_name) and source_path.exists():
            copy_audio_file(source_path, audio_directory / track.file_name)
        if count_intact_samples(audio_directory / track.file_name) is None:
            incomplete_tracks.append(track)
    sync_directory(audio_directory)
    # With these two files, a library that is restored elsewhere can continue to erase from the other backups.
    TombstoneLog.load(home).save(backup_directory)
    inventory.save_user_backups(backup_directory, known_backups)
    replace_durably(unfinished_path, backup_directory / DATABASE_FILE_NAME)
    return incomplete_tracks
