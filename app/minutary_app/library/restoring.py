"""Restores a backup. It is prepared in a staging directory, so a failure until the last step changes nothing."""

import filecmp
import os
import shutil
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from minutary_app.files import replace_durably, sync_directory
from minutary_app.library import inventory
from minutary_app.library.audio_files import count_intact_samples
from minutary_app.library.backups import StoredTrack, copy_audio_file, read_stored_tracks
from minutary_app.library.connections import check_integrity, connect_database, copy_database, open_database
from minutary_app.library.database import migrate_database
from minutary_app.library.erasure.copies import compact_directory, erase_from_directory
from minutary_app.library.erasure.eraser import Eraser
from minutary_app.library.erasure.tombstones import TombstoneLog
from minutary_app.library.errors import STORAGE_ERRORS, LibraryError, is_corruption_error, translate_storage_errors
from minutary_app.library.inventory import AUDIO_DIRECTORY_NAME, DATABASE_FILE_NAME
from minutary_app.library.job_locks import JobLocks
from minutary_app.library.tracks import TrackStore
from minutary_engine.progress import Progress, ignore_progress


@dataclass(frozen=True, slots=True)
class RestoreReport:
    previous_directory: Path | None
    """The automatic backup of what the library held before, unless there was no library."""
    incomplete_tracks: list[StoredTrack]
    """Those of which neither the backup nor the library has an intact file."""


def restore_backup(home: Path, backup_directory: str | Path, progress: Progress = ignore_progress) -> RestoreReport:
    """Make the library in `home`, even a missing or damaged one, what the backup holds, less what has been erased."""
    backup_directory = Path(backup_directory).expanduser().absolute()
    if not (backup_directory / DATABASE_FILE_NAME).is_file():
        raise LibraryError(f"{backup_directory} is not a backup of a library.")
    with translate_storage_errors(backup_directory):
        if not _is_intact(backup_directory):
            raise LibraryError(f"The backup in {backup_directory} is damaged.")
    eraser = Eraser(home)
    with translate_storage_errors(home):
        inventory.create_directories(home)
        if backup_directory.samefile(home):
            raise LibraryError(f"{backup_directory} is the library itself.")
        with JobLocks(home).exclude_jobs(), eraser.hold_lock():
            is_library_intact = (home / DATABASE_FILE_NAME).exists() and _is_intact(home)
            eraser.remove_leftovers()
            _adopt_erasure_records(home, backup_directory)
            failed_directories = eraser.apply_pending_tombstones(skip_library=not is_library_intact)
            if TombstoneLog.load(home).pending:  # They would be applied to the restored meetings.
                raise LibraryError(f"An erasure cannot be finished in {failed_directories[0]}; free some space there.")
            try:
                report = _replace_library(home, backup_directory, is_library_intact, progress)
            finally:
                eraser.remove_leftovers()
            eraser.update_user_backups()
    return report


def _is_intact(directory: Path) -> bool:
    try:
        check_integrity(directory / DATABASE_FILE_NAME)
    except STORAGE_ERRORS as error:
        if not is_corruption_error(error):
            raise
        return False
    return True


def _adopt_erasure_records(home: Path, backup_directory: Path) -> None:
    """Take over the backup's tombstones, and register it and the backups that it knows of."""
    log = TombstoneLog.load(home)
    known_tombstones = set(log.permanent)
    if new_tombstones := [
        item for item in TombstoneLog.load(backup_directory).permanent if item not in known_tombstones
    ]:
        replace(log, pending=(*log.pending, *new_tombstones)).save(home)
    known_backups = inventory.list_user_backups(home)
    excluded_paths = {path.resolve() for path in (home, *known_backups, *inventory.list_automatic_backups(home))}
    candidates = dict.fromkeys([*inventory.list_user_backups(backup_directory), backup_directory])
    if new_backups := [path for path in candidates if path.resolve() not in excluded_paths]:
        inventory.save_user_backups(home, [*known_backups, *new_backups])


def _replace_library(home: Path, backup_directory: Path, is_library_intact: bool, progress: Progress) -> RestoreReport:
    staging_directory = home / inventory.STAGING_DIRECTORY_PATH
    staging_directory.mkdir(0o700)
    staged_path = staging_directory / DATABASE_FILE_NAME
    copy_database(backup_directory / DATABASE_FILE_NAME, staged_path)
    migrate_database(staged_path, needs_compaction=True)
    tracks = read_stored_tracks(staged_path)
    incomplete_tracks = _stage_audio(home, backup_directory, tracks, progress)
    erase_from_directory(staging_directory, TombstoneLog.load(home).permanent)
    compact_directory(staging_directory)

    track_store = TrackStore(home)
    restored_names = {track.file_name for track in tracks}
    if is_library_intact:
        _reserve_used_ids(home / DATABASE_FILE_NAME, staged_path)
        previous_directory: Path | None = _keep_previous_library(home, restored_names)
    else:
        previous_directory = _keep_damaged_library(home, restored_names)
    for staged_audio_path in (staging_directory / AUDIO_DIRECTORY_NAME).iterdir():
        track_store.mark_pending(staged_audio_path.name)
        staged_audio_path.replace(track_store.directory / staged_audio_path.name)
    sync_directory(track_store.directory)
    job_locks = JobLocks(home)
    for job_name in job_locks.list_checkpoints():
        job_locks.delete_checkpoint(job_name)
    if is_library_intact:  # One transaction, so that other processes see either the old content or the new.
        with open_database(staged_path) as source, closing(connect_database(home / DATABASE_FILE_NAME)) as target:
            source.backup(target)
    else:
        replace_durably(staged_path, home / DATABASE_FILE_NAME)
    return RestoreReport(previous_directory, incomplete_tracks)


def _stage_audio(
    home: Path, backup_directory: Path, tracks: Sequence[StoredTrack], progress: Progress
) -> list[StoredTrack]:
    """Stage each file of which there is a better copy than the library's. Return the tracks that have no intact one."""
    staged_audio_directory = home / inventory.STAGING_DIRECTORY_PATH / AUDIO_DIRECTORY_NAME
    staged_audio_directory.mkdir(0o700)
    directories = [home, backup_directory, *inventory.list_automatic_backups(home)]
    incomplete_tracks = []
    for index, track in enumerate(tracks):
        progress("Copying the audio", index, len(tracks))
        paths = [directory / AUDIO_DIRECTORY_NAME / track.file_name for directory in directories]
        best_path, is_intact = _choose_best_copy(paths if inventory.is_track_name(track.file_name) else [])
        if best_path and best_path != paths[0]:
            copy_audio_file(best_path, staged_audio_directory / track.file_name)
        if not is_intact:
            incomplete_tracks.append(track)
    return incomplete_tracks


def _choose_best_copy(paths: Sequence[Path]) -> tuple[Path | None, bool]:
    """Return the first of the longest intact files, else the largest damaged one, and whether it is intact."""
    sample_counts: dict[Path, int | None] = {}
    for path in filter(Path.is_file, paths):
        if not any(filecmp.cmp(path, other_path, shallow=False) for other_path in sample_counts):
            sample_counts[path] = count_intact_samples(path)
    if intact_counts := {path: count for path, count in sample_counts.items() if count is not None}:
        return max(intact_counts, key=intact_counts.__getitem__), True
    return max(sample_counts, key=lambda path: path.stat().st_size, default=None), False


def _reserve_used_ids(current_path: Path, staged_path: Path) -> None:
    """Keep the restored library from giving out ids that the current one has already used."""
    with open_database(current_path) as current, open_database(staged_path) as staged:
        query = "SELECT name, seq FROM sqlite_sequence"
        last_ids = dict(staged.execute(query))
        for table_name, last_id in current.execute(query).fetchall():
            last_ids[table_name] = max(last_id, last_ids.get(table_name, 0))
        staged.execute("DELETE FROM sqlite_sequence")
        staged.executemany("INSERT INTO sqlite_sequence VALUES (?, ?)", last_ids.items())


def _keep_previous_library(home: Path, restored_names: set[str]) -> Path:
    """Make an automatic backup with hard links to the audio, and mark the audio that the restore makes obsolete."""
    backup_directory = _create_automatic_backup_directory(home, "before")
    unfinished_path = backup_directory / inventory.UNFINISHED_DATABASE_FILE_NAME
    copy_database(home / DATABASE_FILE_NAME, unfinished_path)
    (backup_directory / AUDIO_DIRECTORY_NAME).mkdir(0o700)
    track_store = TrackStore(home)
    for file_name in filter(
        inventory.is_track_name, {track.file_name for track in read_stored_tracks(unfinished_path)}
    ):
        source_path = track_store.directory / file_name
        target_path = backup_directory / AUDIO_DIRECTORY_NAME / file_name
        with suppress(OSError):  # Some file systems have no hard links.
            os.link(source_path, target_path)
        if source_path.exists() and file_name not in restored_names:
            if not target_path.exists():
                copy_audio_file(source_path, target_path)
            track_store.mark_pending(file_name)
    sync_directory(backup_directory / AUDIO_DIRECTORY_NAME)
    replace_durably(unfinished_path, backup_directory / DATABASE_FILE_NAME)
    return backup_directory


def _keep_damaged_library(home: Path, restored_names: set[str]) -> Path | None:
    """Move the database aside, with its log and the audio that the backup does not know."""
    audio_paths = (home / AUDIO_DIRECTORY_NAME).iterdir()
    paths = [path for path in audio_paths if inventory.is_track_name(path.name) and path.name not in restored_names]
    paths += sorted(home.glob(f"{DATABASE_FILE_NAME}*"))
    if not paths:
        return None
    backup_directory = _create_automatic_backup_directory(home, "damaged")
    (backup_directory / AUDIO_DIRECTORY_NAME).mkdir(0o700)
    for path in paths:
        shutil.move(path, backup_directory / path.relative_to(home))
    return backup_directory


def _create_automatic_backup_directory(home: Path, prefix: str) -> Path:
    directory = home / inventory.BACKUPS_DIRECTORY_NAME / f"{prefix}-{datetime.now():%Y-%m-%d-%H%M%S-%f}"
    directory.parent.mkdir(0o700, exist_ok=True)
    directory.mkdir(0o700)
    return directory
