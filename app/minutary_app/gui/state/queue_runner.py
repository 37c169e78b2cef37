"""Transcribes the library's queued meetings, one at a time, in a worker process."""

import time
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from minutary_app.gui.background import LatestTaskRunner
from minutary_app.gui.state.context import AppContext
from minutary_app.gui.translation import _
from minutary_app.jobs.definitions import TranscribeQueuedJob
from minutary_app.jobs.protocol import SegmentUpdate
from minutary_app.jobs.worker import WorkerProcess
from minutary_app.library.errors import BusyError
from minutary_app.library.records import Meeting, MeetingStatus
from minutary_engine.errors import MinutaryError
from minutary_engine.transcript import Seconds, Segment


@dataclass(frozen=True, slots=True)
class QueueConfig:
    idle_timeout_ms: int = 60_000  # An idle worker is then killed, which frees the models' memory.
    busy_retry_delay_ms: int = 15_000  # For a meeting that another process is transcribing.
    worker_exit_timeout_seconds: Seconds = 1
    min_estimate_seconds: Seconds = 2  # The remaining time is estimated only after this much has elapsed.


QUEUE_CONFIG = QueueConfig()


class PauseReason(Enum):
    DOWNLOADING = auto()
    RECORDING = auto()
    WINDOW_CLOSED = auto()


@dataclass(slots=True, eq=False)
class ActiveTranscription:
    meeting_id: int
    status_text: str
    fraction_done: float = 0
    segments: list[Segment] = field(default_factory=list)  # Those that are final so far, in order of arrival.
    stage: str = ""  # The task description of the latest progress report.
    stage_start_time: float = 0


class QueueRunner(QObject):
    """Also holds `meetings`, the list of all meetings outside the trash, oldest first."""

    meetings_reloaded = Signal()
    progress_changed = Signal()
    segments_added = Signal()

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.meetings: list[Meeting] = []
        self.worker = WorkerProcess(context.library.home)
        self._context = context
        self._active: ActiveTranscription | None = None
        self._loader = LatestTaskRunner(self)
        self._pause_reasons: set[PauseReason] = set()
        self._skipped_meeting_ids: set[int] = set()
        self._idle_timer = QTimer(self, singleShot=True, interval=QUEUE_CONFIG.idle_timeout_ms)
        self._idle_timer.timeout.connect(self._replace_worker)
        context.library_changed.connect(self.reload_meetings)
        context.settings_changed.connect(self._replace_idle_worker)

    @property
    def is_busy(self) -> bool:
        """Whether a transcription is running, or something that would pause the next one."""
        return self._active is not None or bool(self._pause_reasons)

    def get_active_transcription(self, meeting_id: int) -> ActiveTranscription | None:
        """Return None unless this meeting is being transcribed now."""
        if self._active and self._active.meeting_id == meeting_id:
            return self._active
        return None

    def reload_meetings(self) -> None:
        self._loader.start(self._context.library.meetings, self._on_meetings_loaded)

    def set_paused(self, reason: PauseReason, is_paused: bool) -> None:
        """While any reason is set, no new transcription starts. One that is running continues."""
        if is_paused:
            self._pause_reasons.add(reason)
        else:
            self._pause_reasons.discard(reason)
        self.reload_meetings()

    def cancel_transcription(self, meeting_id: int) -> None:
        if self.get_active_transcription(meeting_id):
            process = self.worker.process
            self._replace_worker()
            self._active = None
            if process:  # It holds the lock on the checkpoint file until it has exited.
                process.join(QUEUE_CONFIG.worker_exit_timeout_seconds)
        self._context.library.queue.dequeue_meeting(meeting_id)
        self._context.notify_library_changed()

    def _on_meetings_loaded(self, meetings: list[Meeting]) -> None:
        self.meetings = meetings
        if not self._active and not self._pause_reasons:
            for meeting in meetings:
                if meeting.status == MeetingStatus.QUEUED and meeting.id not in self._skipped_meeting_ids:
                    self._start_transcription(meeting.id)
                    break
        self.meetings_reloaded.emit()

    def _start_transcription(self, meeting_id: int) -> None:
        # Each callback is bound to its transcription, because reports can still arrive after a cancellation.
        transcription = ActiveTranscription(meeting_id, _("Starting…"))
        self._active = transcription
        self._idle_timer.stop()
        self._context.start_job(
            self,
            TranscribeQueuedJob(meeting_id),
            on_result=partial(self._finish_transcription, transcription),
            on_error=partial(self._finish_transcription, transcription),
            on_progress=partial(self._update_progress, transcription),
            on_event=partial(self._add_segments, transcription),
            persistent_worker=self.worker,
        )

    def _update_progress(
        self, transcription: ActiveTranscription, stage: str, done: float, total: float | None
    ) -> None:
        if stage != transcription.stage:
            transcription.stage = stage
            transcription.stage_start_time = time.monotonic()
        fraction_done = min(done / total, 1) if total else 0
        if fraction_done and fraction_done == transcription.fraction_done:
            return
        elapsed_seconds = time.monotonic() - transcription.stage_start_time
        transcription.fraction_done = fraction_done
        transcription.status_text = format_progress(stage, fraction_done, elapsed_seconds)
        self.progress_changed.emit()

    def _add_segments(self, transcription: ActiveTranscription, update: SegmentUpdate) -> None:
        transcription.segments.extend(update.final_segments)
        self.segments_added.emit()

    def _finish_transcription(self, transcription: ActiveTranscription, error: MinutaryError | None) -> None:
        if transcription is not self._active:
            return
        meeting_id = transcription.meeting_id
        self._active = None
        self._loader.discard_pending_result()  # It may still list this meeting as queued.
        self._idle_timer.start()
        if isinstance(error, BusyError):
            self._skipped_meeting_ids.add(meeting_id)
            QTimer.singleShot(QUEUE_CONFIG.busy_retry_delay_ms, self, partial(self._retry_skipped_meeting, meeting_id))
        elif error:
            # The job stores its own failures, but cannot store its crash. If the library is not writable either, the
            # meeting stays skipped, and is not retried in a loop.
            self._skipped_meeting_ids.add(meeting_id)
            self._context.library.queue.dequeue_meeting(meeting_id, str(error))
            self._skipped_meeting_ids.discard(meeting_id)
        self._context.notify_library_changed()

    def _retry_skipped_meeting(self, meeting_id: int) -> None:
        self._skipped_meeting_ids.discard(meeting_id)
        self.reload_meetings()

    def _replace_idle_worker(self) -> None:
        """Make the next job load its models with the new settings."""
        if not self._active:
            self._replace_worker()

    def _replace_worker(self) -> None:
        self.worker.kill()
        self.worker = WorkerProcess(self._context.library.home)


def format_progress(stage: str, fraction_done: float, elapsed_seconds: Seconds) -> str:
    """Return the stage, with the remaining time by linear extrapolation once that is possible."""
    description = _("Transcribing") if stage.startswith("Transcribing") else stage
    if not 0 < fraction_done < 1 or elapsed_seconds <= QUEUE_CONFIG.min_estimate_seconds:
        return f"{description}…"
    remaining_seconds = elapsed_seconds * (1 - fraction_done) / fraction_done
    if remaining_seconds > 90:
        estimate = _("about {} min left").format(round(remaining_seconds / 60))
    else:
        estimate = _("about {} s left").format(5 + int(remaining_seconds) // 5 * 5)  # Rounded up to 5 s.
    return f"{description}, {estimate}"
