"""One class for each job that a worker process can run.

Each imports its implementation in `run`, so that the process that creates the job does not load the engine.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Never, override

from minutary_app.export.formats import ExportFormat
from minutary_app.jobs.protocol import Job, JobContext, SegmentUpdate
from minutary_app.library.records import SearchHit
from minutary_engine.models.sources import ModelRole
from minutary_engine.transcript import Seconds


@dataclass(frozen=True)
class TranscribeQueuedJob(Job[None, SegmentUpdate]):
    meeting_id: int

    @override
    def run(self, context: JobContext[SegmentUpdate]) -> None:
        from minutary_app.jobs.importing import transcribe_queued_meeting

        library = context.open_library()
        transcribe_queued_meeting(self.meeting_id, library, context.get_engine(), context.progress, context.emit_event)


@dataclass(frozen=True)
class TranscribeLiveJob(Job[None, SegmentUpdate]):
    meeting_id: int

    @override
    def run(self, context: JobContext[SegmentUpdate]) -> None:
        from minutary_app.jobs.live_transcription import transcribe_live_meeting

        library = context.open_library()
        transcribe_live_meeting(self.meeting_id, library, context.get_engine(), context.emit_event, context.progress)


@dataclass(frozen=True)
class EnrollFilesJob(Job[None]):
    name: str
    paths: Sequence[Path]
    allow_mismatch: bool = False

    @override
    def run(self, context: JobContext[Never]) -> None:
        from minutary_app.jobs.enrolling import enroll

        _run_enrollment(partial(enroll, self.name, self.paths), self.allow_mismatch, context)


@dataclass(frozen=True)
class EnrollRecordingJob(Job[None]):
    name: str
    sample_bytes: bytes
    """The result of a `RecordVoiceSampleJob`."""
    allow_mismatch: bool = False

    @override
    def run(self, context: JobContext[Never]) -> None:
        from minutary_app.jobs.enrolling import enroll_recording

        _run_enrollment(partial(enroll_recording, self.name, self.sample_bytes), self.allow_mismatch, context)


@dataclass(frozen=True)
class EnrollSpeakerJob(Job[None]):
    name: str
    meeting_id: int
    speaker: str
    allow_mismatch: bool = False

    @override
    def run(self, context: JobContext[Never]) -> None:
        from minutary_app.jobs.enrolling import enroll_speaker

        _run_enrollment(partial(enroll_speaker, self.name, self.meeting_id, self.speaker), self.allow_mismatch, context)


@dataclass(frozen=True)
class FindPersonJob(Job[list[SearchHit]]):
    name: str

    @override
    def run(self, context: JobContext[Never]) -> list[SearchHit]:
        from minutary_app.jobs.identification import find_person_in_meetings

        return find_person_in_meetings(self.name, context.open_library(), context.get_engine(), context.progress)


@dataclass(frozen=True)
class DownloadModelsJob(Job[dict[ModelRole, str]]):
    roles: Sequence[ModelRole]

    @override
    def run(self, context: JobContext[Never]) -> dict[ModelRole, str]:
        from minutary_app.jobs.downloading import download_models

        return download_models(self.roles, context.progress)


@dataclass(frozen=True)
class ListDevicesJob(Job[dict[str, list[str]]]):
    @override
    def run(self, context: JobContext[Never]) -> dict[str, list[str]]:
        from minutary_app.recording.devices import list_devices

        return list_devices()


@dataclass(frozen=True)
class RecordVoiceSampleJob(Job[bytes, float]):
    """Its events are peak levels, from 0 to 1."""

    device_name: str
    duration_seconds: Seconds

    @override
    def run(self, context: JobContext[float]) -> bytes:
        from minutary_app.jobs.voice_recording import record_voice_sample

        return record_voice_sample(self.device_name, self.duration_seconds, context.progress, context.emit_event)


@dataclass(frozen=True)
class ExportJob(Job[bytes]):
    meeting_id: int
    format: ExportFormat
    minutes: bool = False
    transcript: bool = True
    verbatim: bool = True
    template: str | Path | None = None

    @override
    def run(self, context: JobContext[Never]) -> bytes:
        from minutary_app.minutes.exports import export

        return export(
            self.meeting_id,
            self.format,
            context.open_library(),
            minutes=self.minutes,
            transcript=self.transcript,
            verbatim=self.verbatim,
            template=self.template,
        )


def _run_enrollment(enroll: Callable[..., None], allow_mismatch: bool, context: JobContext[Never]) -> None:
    """Call `enroll` with the arguments that all enrollments share. Whoever creates such a job has obtained consent."""
    library = context.open_library()
    enroll(library, context.get_engine(), consent=True, allow_mismatch=allow_mismatch, progress=context.progress)
