"""Owns every copy of a meeting and of a voice. Each erasure is recorded first, so the next start can finish it.

The methods that erase return the directories that may still hold the content: a backup that is unplugged, read-only or
damaged, or the library itself if there was no space to rewrite its database. Later cleanups try those again.
"""

import logging
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from minutary_app.files import remove_abandoned_drafts
from minutary_app.library.connections import is_compaction_requested, open_database
from minutary_app.library.disk_reserve import create_reserve, release_reserve_if_needed
from minutary_app.library.erasure import copies, leftovers, retention
from minutary_app.library.erasure.rows import create_meeting_tombstone, create_passage_tombstone
from minutary_app.library.erasure.tombstones import Tombstone, TombstoneKind, TombstoneLog
from minutary_app.library.erasure.voices import create_voice_tombstones
from minutary_app.library.errors import (
    STORAGE_ERRORS,
    BusyError,
    LibraryError,
    describe_storage_error,
    is_corruption_error,
    translate_storage_errors,
)
from minutary_app.library.inventory import DATABASE_FILE_NAME, list_automatic_backups, list_user_backups
from minutary_app.library.job_locks import JobLocks, MeetingJob
from minutary_app.library.locks import hold_file_lock
from minutary_app.library.tracks import TrackStore
from minutary_engine.transcript import Seconds

logger = logging.getLogger(__name__)

ERASURE_LOCK_FILE_NAME = "erasure.lock"


class Eraser:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._job_locks = JobLocks(home)

    def delete_meetings(self, meeting_ids: Sequence[int]) -> list[Path]:
        """Erase meetings from the library and its automatic backups. The user's own backups keep them."""
        with ExitStack() as claims:
            for meeting_id in meeting_ids:
                claims.enter_context(self._job_locks.claim_job(MeetingJob.TRANSCRIPTION.format_name(meeting_id)))
            claims.enter_context(self.hold_lock())
            with self._open_database() as connection:
                kind = TombstoneKind.MEETING
                tombstones = [create_meeting_tombstone(connection, kind, meeting_id) for meeting_id in meeting_ids]
            return self._erase(tombstones)

    def redact_passage(self, meeting_id: int, start: Seconds, end: Seconds) -> list[Path]:
        """Erase a passage's audio and words from the library and from every backup."""
        with self._job_locks.claim_meeting(meeting_id), self.hold_lock():
            with self._open_database() as connection:
                tombstone = create_passage_tombstone(connection, meeting_id, start, end)
            return self._erase([tombstone])

    def forget_voice(self, name_key: str) -> list[Path] | None:
        """Erase a person's voice from the library and from every backup. Return None if none within reach has it."""
        with self.hold_lock():
            backup_directories = [*list_automatic_backups(self._home), *list_user_backups(self._home)]
            tombstones = create_voice_tombstones(self._home, backup_directories, name_key)
            return self._erase(tombstones) if tombstones else None

    def get_retention_days(self) -> int | None:
        """Return how long after it was added a meeting keeps its audio, or None if audio never expires."""
        return retention.read_retention_days(self._home)

    def count_expiring_meetings(self, days: int) -> int:
        """Return how many meetings would lose their audio now under a retention period of `days`."""
        with translate_storage_errors(self._home):
            return len(retention.find_expired_audio(self._home, days))

    def set_retention_days(self, days: int | None) -> list[Path]:
        """Store the period, and erase older audio from the library and its automatic backups."""
        with self.hold_lock():
            release_reserve_if_needed(self._home)
            retention.save_retention_days(self._home, days)
            return self._erase_expired_audio()

    def finish_erasures(self) -> list[Path]:
        """Apply all earlier tombstones wherever they are missing."""
        with self.hold_lock():
            return self.apply_pending_tombstones() + self.update_user_backups()

    def run_cleanup(self, *, compact: bool = True) -> None:
        """Finish interrupted work, expire audio, and update the backups that have come within reach.

        This never fails, so that a library on a full or read-only disk still opens. `compact` also rewrites the
        database if it was edited, which blocks other writers for seconds in a large library.
        """
        remove_abandoned_drafts()
        with _log_failure():
            if self._has_unfinished_work(compact):
                with self.hold_lock(timeout_seconds=0):
                    self.remove_leftovers()
                    self.apply_pending_tombstones()
                    self._erase_expired_audio()
                    self.update_user_backups()
                    if compact:
                        copies.compact_directory(self._home)
        create_reserve(self._home)

    @contextmanager
    def hold_lock(self, timeout_seconds: float | None = None) -> Iterator[None]:
        """Exclude other erasures, backups and restores. The three methods below need this lock."""
        with translate_storage_errors(self._home), hold_file_lock(self._home / ERASURE_LOCK_FILE_NAME, timeout_seconds):
            yield

    def remove_leftovers(self) -> None:
        leftovers.remove_leftovers(self._home)
        TrackStore(self._home).remove_orphaned_tracks()

    def apply_pending_tombstones(self, *, skip_library: bool = False) -> list[Path]:
        """Apply them to the automatic backups and, unless it is about to be replaced, to the library."""
        log = TombstoneLog.load(self._home)
        if not log.pending:
            return []
        release_reserve_if_needed(self._home)
        leftovers.remove_leftovers(self._home)
        self._delete_checkpoints(log.pending)
        if not skip_library:
            copies.erase_from_directory(self._home, log.pending)
        failed_directories = []
        is_finished = True
        for directory in [*list_automatic_backups(self._home), self._home]:
            try:
                if directory != self._home:
                    copies.erase_from_directory(directory, log.pending)
                copies.compact_directory(directory)
            except STORAGE_ERRORS as error:
                logger.warning("An erasure is incomplete", exc_info=error)
                failed_directories.append(directory)
                # The library's database records that it needs compaction, and a retry cannot repair a damaged one.
                is_finished &= directory == self._home or is_corruption_error(error)
        if is_finished:
            TombstoneLog(applied=log.permanent).save(self._home)
        return failed_directories

    def update_user_backups(self) -> list[Path]:
        tombstones = TombstoneLog.load(self._home).permanent
        if not tombstones:
            return []
        leftovers.remove_unfinished_user_backups(self._home)
        failed_directories = []
        for backup_directory in dict.fromkeys(list_user_backups(self._home)):
            try:
                copies.update_user_backup(backup_directory, tombstones)
            except STORAGE_ERRORS:
                failed_directories.append(backup_directory)
        return failed_directories

    def _erase(self, tombstones: Sequence[Tombstone]) -> list[Path]:
        release_reserve_if_needed(self._home)
        log = TombstoneLog.load(self._home)
        replace(log, pending=(*log.pending, *tombstones)).save(self._home)
        try:
            failed_directories = self.apply_pending_tombstones()
        except STORAGE_ERRORS as error:
            reason = describe_storage_error(error)
            raise LibraryError(f"The erasure is recorded, and will be finished at the next start: {reason}.") from error
        if any(tombstone.is_permanent for tombstone in tombstones):
            failed_directories += self.update_user_backups()
        return failed_directories

    def _delete_checkpoints(self, tombstones: Sequence[Tombstone]) -> None:
        """A checkpoint that is not named after a meeting is of a killed import, which may be of the same recording."""
        meeting_names = {MeetingJob.TRANSCRIPTION.format_name(tombstone.meeting_id) for tombstone in tombstones}
        is_voice_erased = any(tombstone.kind == TombstoneKind.VOICE for tombstone in tombstones)
        for job_name in self._job_locks.list_checkpoints():
            if is_voice_erased or job_name in meeting_names or not job_name.isdigit():
                self._job_locks.delete_checkpoint(job_name)

    def _erase_expired_audio(self) -> list[Path]:
        tombstones = self._find_expired_audio()
        return self._erase(tombstones) if tombstones else []

    def _find_expired_audio(self) -> list[Tombstone]:
        """Automatic backups are searched for the audio that a restore took out of the library."""
        days = self.get_retention_days()
        if days is None:
            return []
        tombstones = retention.find_expired_audio(self._home, days)
        tracks = TrackStore(self._home)
        for backup_directory in list_automatic_backups(self._home):
            with suppress(*STORAGE_ERRORS):
                for tombstone in retention.find_expired_audio(backup_directory, days):
                    if not any(map(tracks.is_referenced, tombstone.track_names)):
                        tombstones.append(tombstone)
        return tombstones

    def _has_unfinished_work(self, compact: bool) -> bool:
        """This takes no lock, because importing `filelock` would slow the start of simple commands."""
        log = TombstoneLog.load(self._home)
        if log.pending or leftovers.has_leftovers(self._home) or self._find_expired_audio():
            return True
        for backup_directory in list_user_backups(self._home) if log.applied else ():
            with suppress(*STORAGE_ERRORS):
                if copies.list_missing_tombstones(backup_directory, log.applied):
                    return True
        with self._open_database() as connection:
            return compact and is_compaction_requested(connection)

    @contextmanager
    def _open_database(self) -> Iterator[sqlite3.Connection]:
        with open_database(self._home / DATABASE_FILE_NAME) as connection:
            yield connection


@contextmanager
def _log_failure() -> Iterator[None]:
    try:
        yield
    except BusyError:  # The holder of the lock does the same work.
        pass
    except Exception as error:
        logger.warning("The cleanup failed, and will be tried again", exc_info=error)
