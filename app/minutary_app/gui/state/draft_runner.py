"""Drafts the minutes of the requested meetings, one at a time, each in a worker process of its own."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from PySide6.QtCore import QObject, Signal

from minutary_app.gui.state.context import AppContext
from minutary_app.gui.state.queue_runner import QueueRunner, format_progress
from minutary_app.gui.translation import _
from minutary_app.jobs.minutes_drafting import DraftMinutesJob, is_writer_installed
from minutary_app.jobs.worker import WorkerProcess
from minutary_app.library.records import Meeting, MeetingStatus
from minutary_app.minutes.draft_requests import add_draft_request, list_draft_requests, remove_draft_request
from minutary_engine.errors import MinutaryError, ModelError

INSTALLATION_STAGE_PREFIXES = ("Downloading", "Preparing")


@dataclass(slots=True, eq=False)
class ActiveDraft:
    job: DraftMinutesJob
    status_text: str
    fraction_done: float = 0
    stage: str = ""  # The task description of the latest progress report.
    stage_start_time: float = 0
    has_installed_model: bool = False
    worker: WorkerProcess | None = None


class DraftRunner(QObject):
    """Transcription and recording take precedence: they interrupt a draft, which later resumes from its cache."""

    state_changed = Signal()

    def __init__(self, context: AppContext, queue_runner: QueueRunner) -> None:
        super().__init__(context)
        self.errors_by_meeting_id: dict[int, str] = {}
        self.cancelled_meeting_ids: set[int] = set()
        self._context = context
        self._queue_runner = queue_runner
        self._active: ActiveDraft | None = None
        self._jobs_by_meeting_id: dict[int, DraftMinutesJob] = {}  # Running or waiting, in order.
        self._statuses_by_meeting_id: dict[int, MeetingStatus] = {}
        self._creation_time = datetime.now(UTC)
        queue_runner.meetings_reloaded.connect(self._on_meetings_reloaded)

    @property
    def is_model_installed(self) -> bool:
        try:
            return is_writer_installed(self._context.settings)
        except ModelError:  # The directory of models does not exist.
            return False

    def get_active_draft(self, meeting_id: int) -> ActiveDraft | None:
        return self._active if self._active and self._active.job.meeting_id == meeting_id else None

    def is_requested(self, meeting_id: int) -> bool:
        return meeting_id in self._jobs_by_meeting_id

    def request_draft(self, job: DraftMinutesJob) -> None:
        """The caller has obtained consent to a download or a remote server. Only local jobs outlast a restart."""
        if job.server is None:
            add_draft_request(self._context.library, job.meeting_id)
            self._context.acknowledge_library_state()
        if self._jobs_by_meeting_id.get(job.meeting_id) != job and self.get_active_draft(job.meeting_id):
            self._stop_worker()
        self._jobs_by_meeting_id[job.meeting_id] = job
        self.errors_by_meeting_id.pop(job.meeting_id, None)
        self.cancelled_meeting_ids.discard(job.meeting_id)
        self._start_next_job()

    def cancel_draft(self, meeting_id: int) -> None:
        self.cancelled_meeting_ids.add(meeting_id)
        self._remove_job(meeting_id)
        self._start_next_job()

    def _on_meetings_reloaded(self) -> None:
        meetings = self._queue_runner.meetings
        previous_statuses = self._statuses_by_meeting_id
        self._statuses_by_meeting_id = previous_statuses | {meeting.id: meeting.status for meeting in meetings}
        for meeting_id in self._jobs_by_meeting_id.keys() - {meeting.id for meeting in meetings}:
            self._remove_job(meeting_id)  # It has been trashed or deleted.
        new_ids = [
            meeting.id for meeting in meetings if self._is_newly_done(meeting, previous_statuses.get(meeting.id))
        ]
        meeting_ids = list_draft_requests(self._context.library)
        if self._context.settings.auto_minutes:
            meeting_ids += new_ids
        meeting_ids = [meeting_id for meeting_id in meeting_ids if self._can_start_unasked(meeting_id)]
        if meeting_ids and self.is_model_installed:
            for meeting_id in meeting_ids:
                self.request_draft(DraftMinutesJob(meeting_id))
        self._start_next_job()

    def _is_newly_done(self, meeting: Meeting, previous_status: MeetingStatus | None) -> bool:
        if meeting.status != MeetingStatus.DONE or previous_status == MeetingStatus.DONE:
            return False
        return previous_status is not None or meeting.added >= self._creation_time

    def _can_start_unasked(self, meeting_id: int) -> bool:
        return not self.is_requested(meeting_id) and meeting_id not in self.errors_by_meeting_id

    def _start_next_job(self) -> None:
        if self._queue_runner.is_busy:
            self._stop_worker()
        elif not self._active and self._jobs_by_meeting_id:
            # Each callback is bound to its draft, because reports can still arrive after a cancellation.
            draft = ActiveDraft(next(iter(self._jobs_by_meeting_id.values())), _("Starting…"))
            self._active = draft
            draft.worker = self._context.start_job(
                self,
                draft.job,
                on_result=partial(self._finish_draft, draft),
                on_error=partial(self._finish_draft, draft),
                on_progress=partial(self._update_progress, draft),
            )
        self.state_changed.emit()

    def _update_progress(self, draft: ActiveDraft, stage: str, done: float, total: float | None) -> None:
        fraction_done = min(done / total, 1) if total else 0
        if stage != draft.stage or fraction_done < draft.fraction_done:
            draft.stage = stage
            draft.stage_start_time = time.monotonic()
        is_installing = stage.startswith(INSTALLATION_STAGE_PREFIXES)
        description = stage if is_installing else _("Writing the minutes")
        draft.has_installed_model |= is_installing
        draft.fraction_done = fraction_done
        draft.status_text = format_progress(description, fraction_done, time.monotonic() - draft.stage_start_time)
        self.state_changed.emit()

    def _finish_draft(self, draft: ActiveDraft, error: MinutaryError | None) -> None:
        if draft is not self._active:
            return
        if error:
            self.errors_by_meeting_id[draft.job.meeting_id] = str(error)
        self._remove_job(draft.job.meeting_id)
        self._context.notify_library_changed()
        if draft.has_installed_model:
            self._context.settings_changed.emit()
        self._start_next_job()

    def _remove_job(self, meeting_id: int) -> None:
        if self.get_active_draft(meeting_id):
            self._stop_worker()
        self._jobs_by_meeting_id.pop(meeting_id, None)
        remove_draft_request(self._context.library, meeting_id)

    def _stop_worker(self) -> None:
        if self._active and self._active.worker:
            self._active.worker.kill()
        self._active = None
