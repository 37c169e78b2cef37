"""The state of the open meeting's transcription, and warnings about its result."""

from functools import partial

from PySide6.QtWidgets import QWidget

from minutary_app.gui.state.document import MeetingDocument
from minutary_app.gui.state.notification import Notification, NotificationAction
from minutary_app.gui.state.queue_runner import ActiveTranscription, QueueRunner
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.banner import Banner
from minutary_app.gui.widgets.layouts import create_column
from minutary_app.gui.widgets.progress_bars import ProgressBar
from minutary_app.library.records import MeetingStatus
from minutary_engine.models.sources import find_fallback_roles


class MeetingStatusPanel(QWidget):
    """Hidden while there is nothing to report."""

    def __init__(self, document: MeetingDocument, queue_runner: QueueRunner) -> None:
        super().__init__()
        self.banner = Banner(closable=False)
        self._progress_bar = ProgressBar(_("Progress"))
        self._document = document
        self._queue_runner = queue_runner
        create_column(self.banner, self._progress_bar, parent=self, spacing=4)
        document.meeting_changed.connect(self._update_status)
        document.transcript_changed.connect(self._update_status)
        queue_runner.progress_changed.connect(self._update_status)
        queue_runner.meetings_reloaded.connect(self._update_status)

    def _update_status(self) -> None:
        if not self._document.is_open:
            return
        meeting = self._document.meeting
        active = self._queue_runner.get_active_transcription(meeting.id)
        is_loading = meeting.engine is not None and not self._document.is_editable
        is_busy = is_loading or active is not None
        fraction_done = active.fraction_done if active else 0
        notification = self._build_notification(active)
        self._progress_bar.setVisible(is_busy)
        self._progress_bar.set_progress(fraction_done, 1 if fraction_done else None)
        self.banner.show_notification(notification)
        self.setVisible(is_busy or bool(notification.text))

    def _build_notification(self, active: ActiveTranscription | None) -> Notification:
        meeting = self._document.meeting
        if active or meeting.status == MeetingStatus.QUEUED:
            cancel_action = NotificationAction(
                _("Cancel"), partial(self._queue_runner.cancel_transcription, meeting.id)
            )
            return Notification(active.status_text if active else _("Waiting to be transcribed"), cancel_action)
        if meeting.status in (MeetingStatus.FAILED, MeetingStatus.CANCELLED):
            retry_action = NotificationAction(_("Retry"), self._document.requeue_meeting)
            return Notification(meeting.error or _("Not transcribed"), retry_action, is_error=bool(meeting.error))
        if meeting.damaged:
            return Notification(_("Part of the file could not be read."), is_error=True)
        if find_fallback_roles(meeting.models):
            return Notification(
                _(
                    "The built-in voice model stood in here, so speakers and names are less accurate. "
                    "Download the speaker models in Settings, then transcribe again."
                )
            )
        return Notification("")
