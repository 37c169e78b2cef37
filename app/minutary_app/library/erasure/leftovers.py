"""Finds and removes what a killed backup, restore or redaction leaves behind. Call this under the erasure lock."""

import shutil
from contextlib import suppress
from pathlib import Path

from minutary_app.library.connections import remove_database
from minutary_app.library.inventory import (
    AUDIO_DIRECTORY_NAME,
    BACKUP_MARKER_PATH,
    BACKUP_REGISTRY_PATH,
    BACKUPS_DIRECTORY_NAME,
    DATABASE_FILE_NAME,
    DRAFT_SUFFIX,
    MARKER_SUFFIX,
    STAGING_DIRECTORY_PATH,
    TOMBSTONES_FILE_NAME,
    UNFINISHED_DATABASE_FILE_NAME,
    is_track_name,
    list_automatic_backups,
    list_user_backups,
    save_user_backups,
)

# Version 0.2.0 wrote a backup's database under the second name first.
UNFINISHED_DATABASE_FILE_NAMES = (UNFINISHED_DATABASE_FILE_NAME, f"unfinished{DRAFT_SUFFIX}")


def has_leftovers(home: Path) -> bool:
    """Return whether a killed or running process has temporary files in the library. This needs no lock."""
    if (home / BACKUP_MARKER_PATH).exists() or (home / STAGING_DIRECTORY_PATH).exists():
        return True
    return any(path.suffix in (DRAFT_SUFFIX, MARKER_SUFFIX) for path in (home / AUDIO_DIRECTORY_NAME).glob("*"))


def remove_leftovers(home: Path) -> None:
    """Orphaned tracks are the exception: `TrackStore.remove_orphaned_tracks` removes those."""
    for backup_directory in list_automatic_backups(home):
        remove_audio_drafts(backup_directory)
        remove_unfinished_backup(backup_directory)
        with suppress(OSError):
            backup_directory.rmdir()  # Only if it is empty.
    remove_audio_drafts(home)
    with suppress(FileNotFoundError):
        shutil.rmtree(home / STAGING_DIRECTORY_PATH)
    if (home / BACKUP_MARKER_PATH).exists():
        remove_unfinished_user_backups(home)
        (home / BACKUP_MARKER_PATH).unlink()


def remove_unfinished_user_backups(home: Path) -> None:
    """Remove and unregister those that are within reach."""
    for backup_directory in list_user_backups(home):
        with suppress(OSError):
            if _is_unfinished(backup_directory):
                remove_unfinished_backup(backup_directory)
                _unregister_backup(home, backup_directory)


def _unregister_backup(home: Path, backup_directory: Path) -> None:
    backup_directories = list_user_backups(home)
    backup_directories.remove(backup_directory)
    save_user_backups(home, backup_directories)


def remove_unfinished_backup(backup_directory: Path) -> None:
    """If the backup is unfinished, remove the files that it wrote, and no others."""
    if not _is_unfinished(backup_directory):
        return
    remove_audio_drafts(backup_directory)
    for path in (backup_directory / AUDIO_DIRECTORY_NAME).glob("*"):
        if is_track_name(path.name):
            path.unlink()
    for relative_path in (TOMBSTONES_FILE_NAME, BACKUP_REGISTRY_PATH):
        (backup_directory / relative_path).unlink(missing_ok=True)
    for directory_name in (AUDIO_DIRECTORY_NAME, BACKUPS_DIRECTORY_NAME):
        with suppress(OSError):
            (backup_directory / directory_name).rmdir()
    for file_name in UNFINISHED_DATABASE_FILE_NAMES:
        remove_database(backup_directory / file_name)


def remove_audio_drafts(directory: Path) -> None:
    for path in (directory / AUDIO_DIRECTORY_NAME).glob(f"*{DRAFT_SUFFIX}"):
        if is_track_name(f"{path.stem}.flac"):
            path.unlink()


def _is_unfinished(backup_directory: Path) -> bool:
    if (backup_directory / DATABASE_FILE_NAME).exists():
        return False
    return any((backup_directory / file_name).exists() for file_name in UNFINISHED_DATABASE_FILE_NAMES)
