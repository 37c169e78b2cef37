"""The locks and checkpoints of running jobs. Jobs and a restore exclude each other, because both act on meeting ids."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from enum import StrEnum
from pathlib import Path

from minutary_app.library.errors import BusyError, translate_storage_errors
from minutary_app.library.inventory import CHECKPOINT_SUFFIX, WORK_DIRECTORY_NAME
from minutary_app.library.locks import hold_file_lock
from minutary_engine.transcript import Seconds

RESTORE_LOCK_FILE_NAME = "restore.lock"


class MeetingJob(StrEnum):
    """The jobs that store what they derive from a meeting's audio, and must therefore not overlap a redaction."""

    TRANSCRIPTION = ""
    ENROLLMENT = "-enrollment"

    def format_name(self, meeting_id: int) -> str:
        return f"{meeting_id}{self}"


class JobLocks:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._work_directory = home / WORK_DIRECTORY_NAME

    @contextmanager
    def claim_job(
        self, job_name: str, timeout_seconds: float | None = 0, *, restore_timeout_seconds: float | None = None
    ) -> Iterator[Path]:
        """Lock a job, and yield its checkpoint's path. The checkpoint outlives the block only if the process is killed.

        Raise `BusyError` if another process still holds the job after `timeout_seconds`, or is still restoring a backup
        after `restore_timeout_seconds`. None waits without limit.
        """
        checkpoint_path = self._work_directory / f"{job_name}{CHECKPOINT_SUFFIX}"
        with self._hold_job_lock(job_name, timeout_seconds):
            # A restore takes its lock before it looks for jobs, so at least one of the two sees the other.
            with hold_file_lock(self._home / RESTORE_LOCK_FILE_NAME, restore_timeout_seconds, "A restore is running."):
                pass
            try:
                yield checkpoint_path
            finally:
                checkpoint_path.unlink(missing_ok=True)

    @contextmanager
    def claim_meeting(self, meeting_id: int) -> Iterator[None]:
        """Claim every job of a meeting, or raise `BusyError`."""
        with ExitStack() as claims:
            for job in MeetingJob:
                claims.enter_context(self.claim_job(job.format_name(meeting_id)))
            yield

    @contextmanager
    def exclude_jobs(self) -> Iterator[None]:
        """Keep jobs from starting. Raise `BusyError` if one is running."""
        with hold_file_lock(self._home / RESTORE_LOCK_FILE_NAME):
            for lock_path in self._work_directory.glob("*.lock"):
                message = "A recording or another job is running; restore the backup once it has ended."
                with hold_file_lock(lock_path, 0, message):
                    pass
            yield

    def list_checkpoints(self, min_age_seconds: Seconds = 0) -> list[str]:
        """Return the names of the jobs that have a checkpoint. It holds words and speaker embeddings."""
        job_names = []
        for checkpoint_path in self._work_directory.glob(f"*{CHECKPOINT_SUFFIX}"):
            with suppress(FileNotFoundError):
                if not min_age_seconds or time.time() - checkpoint_path.stat().st_mtime >= min_age_seconds:
                    job_names.append(checkpoint_path.stem)
        return job_names

    def delete_checkpoint(self, job_name: str) -> None:
        """Make a killed job start over. A running job keeps its checkpoint until it ends."""
        with suppress(BusyError), self._hold_job_lock(job_name, 0):
            (self._work_directory / f"{job_name}{CHECKPOINT_SUFFIX}").unlink(missing_ok=True)

    @contextmanager
    def _hold_job_lock(self, job_name: str, timeout_seconds: float | None) -> Iterator[None]:
        lock_path = self._work_directory / f"{job_name}.lock"
        with translate_storage_errors(self._home), hold_file_lock(lock_path, timeout_seconds):
            yield
