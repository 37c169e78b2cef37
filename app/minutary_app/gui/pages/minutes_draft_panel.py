"""The state of the open meeting's draft, with the button that starts, updates or cancels it."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QWidget

from minutary_app.gui.dialogs.confirmation import request_confirmation
from minutary_app.gui.formatting import format_remote_llm_warning
from minutary_app.gui.state.document import MeetingDocument
from minutary_app.gui.state.draft_runner import DraftRunner
from minutary_app.gui.state.notification import Notification, NotificationAction
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.banner import Banner
from minutary_app.gui.widgets.layouts import create_column
from minutary_app.gui.widgets.progress_bars import ProgressBar
from minutary_app.jobs.minutes_drafting import WRITER_DOWNLOAD_GIGABYTES, DraftMinutesJob
from minutary_app.minutes.draft_status import DraftStatus, get_draft_status
from minutary_engine.summarization.server_config import ServerConfig


class DraftPanel(QWidget):
    """Hidden while the draft is current."""

    def __init__(self, document: MeetingDocument, runner: DraftRunner) -> None:
        super().__init__()
        self.banner = Banner(closable=False)
        self._progress_bar = ProgressBar(_("Progress"))
        self._document = document
        self._runner = runner
        self._status = DraftStatus.CURRENT
        self._uses_server = False  # Whether the latest request for the open meeting, or else its draft, did.
        self._requested_state: object = None  # The meeting and the edit count at the latest request.
        create_column(self.banner, self._progress_bar, parent=self, margins=(24, 8, 16, 4), spacing=4)
        self.hide()
        runner.state_changed.connect(self._show_state)

    def refresh_status(self) -> None:
        """Compare the draft with the transcript, and update an outdated local draft unless that is turned off."""
        document = self._document
        runner = self._runner
        meeting_id = document.meeting.id
        source = document.minutes.draft_source
        has_failed = meeting_id in runner.errors_by_meeting_id
        self._status = DraftStatus.CURRENT
        if document.is_editable:
            self._status = get_draft_status(document.minutes, document.version)
        if not has_failed and not runner.is_requested(meeting_id):
            self._uses_server = source is not None and not source.is_local
            is_automatic = document.context.settings.auto_minutes and meeting_id not in runner.cancelled_meeting_ids
            is_due = self._status == DraftStatus.OUTDATED and self._requested_state != self._get_document_state()
            if is_due and is_automatic and not self._uses_server and runner.is_model_installed:
                self.update_draft()
        self._show_state()

    def request_local_draft(self, *, refresh_names: bool = True) -> None:
        """State the size of the model first if it is not installed."""
        start_job = partial(self._start_job, DraftMinutesJob(self._document.meeting.id, None, refresh_names))
        if self._runner.is_model_installed:
            start_job()
        else:
            request_confirmation(self.window(), _format_download_offer(), _("Download"), start_job)

    def request_server_draft(self, *, refresh_names: bool = True) -> None:
        """Ask for confirmation first if the transcript would leave this computer."""
        settings = self._document.context.settings
        server = ServerConfig(settings.llm_address, settings.llm_model, settings.llm_key)
        job = DraftMinutesJob(self._document.meeting.id, replace(server, allow_remote=True), refresh_names)
        if server.is_remote:
            question = format_remote_llm_warning(server)
            request_confirmation(self.window(), question, _("Send"), partial(self._start_job, job))
        else:
            self._start_job(job)

    def update_draft(self) -> None:
        """Write what is missing, with the same kind of model as before."""
        if self._uses_server and self._document.context.settings.llm_address:
            self.request_server_draft(refresh_names=False)
        else:
            self.request_local_draft(refresh_names=False)

    def _get_document_state(self) -> object:
        """A finished job is reported before its result is loaded. Only a different state justifies another job."""
        document = self._document
        return document.meeting.id, document.version

    def _start_job(self, job: DraftMinutesJob) -> None:
        self._uses_server = job.server is not None
        self._requested_state = self._get_document_state()
        self._runner.request_draft(job)

    def _show_state(self) -> None:
        if not self._document.is_open:
            return
        active = self._runner.get_active_draft(self._document.meeting.id)
        notification = self._build_notification()
        self._progress_bar.setVisible(active is not None)
        if active:
            self._progress_bar.set_progress(active.fraction_done, 1 if active.fraction_done else None)
        self.banner.show_notification(notification)
        self.setVisible(bool(notification.text))

    def _build_notification(self) -> Notification:
        runner = self._runner
        meeting_id = self._document.meeting.id
        if runner.is_requested(meeting_id):
            active = runner.get_active_draft(meeting_id)
            text = active.status_text if active else _("The minutes will be written when other work has finished.")
            return Notification(text, NotificationAction(_("Cancel"), partial(runner.cancel_draft, meeting_id)))
        if error_text := runner.errors_by_meeting_id.get(meeting_id):
            return Notification(error_text, NotificationAction(_("Retry"), self.update_draft), is_error=True)
        if self._status == DraftStatus.CURRENT:
            return Notification("")
        if self._status == DraftStatus.OUTDATED:
            text = _("The transcript has changed since this draft was written.")
            return Notification(text, NotificationAction(_("Update"), self.update_draft))
        start_job = partial(self._start_job, DraftMinutesJob(meeting_id))
        if not runner.is_model_installed:
            return Notification(_format_download_offer(), NotificationAction(_("Download"), start_job))
        text = _("Minutary can write a draft on this computer. Your own and accepted items are kept.")
        return Notification(text, NotificationAction(_("Write the minutes"), start_job))


def _format_download_offer() -> str:
    text = _("To write the minutes on this computer, Minutary needs a language model: one download of {} GB.")
    return text.format(WRITER_DOWNLOAD_GIGABYTES)
