"""Meetings that are being recorded or await transcription. The queue is in the database, so it survives a crash."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path

from sqlalchemy import select

from minutary_app.library.database import Database
from minutary_app.library.errors import BusyError
from minutary_app.library.inventory import AUDIO_DIRECTORY_NAME
from minutary_app.library.job_locks import JobLocks
from minutary_app.library.meeting_rows import (
    insert_meeting,
    insert_tracks,
    read_meeting,
    read_meeting_row,
    read_meetings,
    update_meeting,
)
from minutary_app.library.records import MeetingStatus, Request
from minutary_app.library.schema import meetings
from minutary_app.library.transcripts import insert_version
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.text import replace_surrogates
from minutary_engine.tracks.layout import TrackLayout
from minutary_engine.transcript import Seconds, Transcript

MAX_CHECKPOINT_AGE_SECONDS = 7 * 24 * 3600  # After this, a killed import is unlikely to be resumed.
RECORDING_START_TIMEOUT_SECONDS = 2  # A recording fails rather than wait for a restore and miss speech.
WAV_HEADER_BYTES = 44
WAV_SAMPLE_BYTES = 2


class TranscriptionQueue:
    def __init__(self, database: Database, home: Path) -> None:
        self._database = database
        self._audio_directory = home / AUDIO_DIRECTORY_NAME
        self._job_locks = JobLocks(home)

    def enqueue_meeting(
        self, title: str, request: Request, duration: Seconds = 0, *, date: datetime | None = None
    ) -> int:
        """Add a meeting whose audio is in `request.sources`, and return its id."""
        with self._database.open_transaction(write=True) as connection:
            return insert_meeting(
                connection, title, MeetingStatus.QUEUED, duration=duration, pending_request=request, date=date
            )

    def requeue_meeting(self, meeting_id: int, request: Request | None = None) -> None:
        """Queue a meeting for a retry or a new version. Without `request`, its previous options are used."""
        with self._database.open_transaction(write=True) as connection:
            meeting = read_meeting(connection, self._audio_directory, meeting_id)
            if meeting.status == MeetingStatus.RECORDING:
                raise BusyError(f"Meeting {meeting_id} is still being recorded.")
            stored_request = meeting.request
            request = replace(request or stored_request, sources=stored_request.sources, parts=stored_request.parts)
            update_meeting(connection, meeting_id, status=MeetingStatus.QUEUED, error=None, request=asdict(request))

    def dequeue_meeting(self, meeting_id: int, error: str | None = None) -> None:
        """Take a meeting out of the queue: as failed if there is an `error`, and else as cancelled."""
        with self._database.open_transaction(write=True) as connection:
            meeting = read_meeting(connection, self._audio_directory, meeting_id)
            if meeting.status == MeetingStatus.QUEUED:
                if error:
                    update_meeting(connection, meeting_id, status=MeetingStatus.FAILED, error=replace_surrogates(error))
                elif meeting.engine:  # Only a new version was cancelled, so the current one's request applies again.
                    update_meeting(connection, meeting_id, status=MeetingStatus.DONE, error=None, request=None)
                else:
                    update_meeting(connection, meeting_id, status=MeetingStatus.CANCELLED, error=None)
        self._job_locks.delete_checkpoint(str(meeting_id))

    def complete_meeting(
        self,
        meeting_id: int,
        engine: str,
        transcript: Transcript,
        track_paths: Sequence[Path] = (),
        *,
        layout: TrackLayout | None = None,
        damaged: bool | None = None,
    ) -> None:
        """Store `transcript` as the current version. `layout` and `damaged` describe newly copied `track_paths`."""
        with self._database.open_transaction(write=True) as connection:
            meeting = read_meeting(connection, self._audio_directory, meeting_id)
            update_meeting(
                connection,
                meeting_id,
                status=MeetingStatus.DONE,
                error=None,
                request=None,
                duration=transcript.duration,
                layout=asdict(meeting.layout if layout is None else layout),
                damaged=meeting.damaged if damaged is None else damaged,
            )
            insert_tracks(connection, meeting_id, track_paths)
            insert_version(connection, meeting_id, engine, transcript, meeting.request)

    def claim_job(self, job_name: str, timeout_seconds: float | None = 0) -> AbstractContextManager[Path]:
        """See `JobLocks.claim_job`."""
        return self._job_locks.claim_job(job_name, timeout_seconds)

    @contextmanager
    def record_meeting(
        self, title: str, track_paths: Sequence[Path], layout: TrackLayout, request: Request
    ) -> Iterator[int]:
        """Yield a new meeting's id. It is queued when the block ends or, after a crash, by `recover_recordings`."""
        with self._job_locks.claim_job(
            track_paths[0].stem, None, restore_timeout_seconds=RECORDING_START_TIMEOUT_SECONDS
        ):
            with self._database.open_transaction(write=True) as connection:
                meeting_id = insert_meeting(
                    connection, title, MeetingStatus.RECORDING, layout=layout, pending_request=request
                )
                insert_tracks(connection, meeting_id, track_paths)
            try:
                yield meeting_id
            finally:
                self._finish_recording(meeting_id)

    def add_mark(self, meeting_id: int, seconds: Seconds) -> None:
        with self._database.open_transaction(write=True) as connection:
            marks = read_meeting_row(connection, meeting_id).marks
            update_meeting(connection, meeting_id, marks=[*marks, seconds])

    def add_gap(self, meeting_id: int, start: Seconds, end: Seconds) -> None:
        """Record an interval in which a device delivered no audio."""
        with self._database.open_transaction(write=True) as connection:
            gaps = read_meeting_row(connection, meeting_id).gaps
            update_meeting(connection, meeting_id, gaps=[*gaps, [start, end]])

    def recover_recordings(self) -> None:
        """Queue the recordings whose recorder process died, and delete expired checkpoints."""
        is_recording = meetings.c.status == MeetingStatus.RECORDING
        recordings = []
        with self._database.open_transaction() as connection:
            if connection.scalar(select(meetings.c.id).where(is_recording)):  # Saves several queries at every start.
                recordings = read_meetings(connection, self._audio_directory, is_recording)
        for meeting in recordings:
            with suppress(BusyError), self._job_locks.claim_job(meeting.audio[0].stem, restore_timeout_seconds=0):
                self._finish_recording(meeting.id)
        for job_name in self._job_locks.list_checkpoints(MAX_CHECKPOINT_AGE_SECONDS):
            self._job_locks.delete_checkpoint(job_name)

    def _finish_recording(self, meeting_id: int) -> None:
        """Queue the meeting, with the duration of its longest WAV file."""
        with self._database.open_transaction(write=True) as connection:
            meeting = read_meeting(connection, self._audio_directory, meeting_id)
            if meeting.status != MeetingStatus.RECORDING:
                return
            file_bytes = max((path.stat().st_size for path in meeting.audio if path.exists()), default=0)
            sample_count = max(file_bytes - WAV_HEADER_BYTES, 0) / WAV_SAMPLE_BYTES
            update_meeting(connection, meeting_id, status=MeetingStatus.QUEUED, duration=sample_count / SAMPLE_RATE)
