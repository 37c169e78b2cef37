"""Stores edits of a meeting's minutes in order, without making the GUI thread wait for the disk."""

from collections import deque
from contextlib import suppress
from threading import Lock

from PySide6.QtCore import QObject, QTimer

from minutary_app.gui.background import BackgroundTask
from minutary_app.gui.state.context import AppContext
from minutary_app.gui.translation import _
from minutary_app.library.meeting_rows import MissingMeetingError
from minutary_app.minutes.edits import EditBatch, MinutesEdit
from minutary_app.minutes.storage import apply_minutes_edit
from minutary_engine.errors import MinutaryError

RETRY_DELAY_MS = 2000


class MinutesAutosaver(QObject):
    """A write starts at once, and edits that arrive meanwhile form the next. A failed write is retried."""

    def __init__(self, context: AppContext, meeting_id: int) -> None:
        super().__init__(context)
        self._context = context
        self.meeting_id = meeting_id
        self._pending_edits: deque[MinutesEdit] = deque()
        self._write_lock = Lock()
        self._is_writing = False
        self._has_failed = False
        self._retry_timer = QTimer(self, singleShot=True, interval=RETRY_DELAY_MS)
        self._retry_timer.timeout.connect(self._start_write)

    def enqueue_edit(self, edit: MinutesEdit) -> None:
        self._pending_edits.append(edit)
        self._start_write()

    def flush_edits(self) -> None:
        """Block until the pending edits are stored, or that has failed."""
        try:
            self._write_pending_edits()
        except MinutaryError as error:
            self._schedule_retry(error)

    def _start_write(self) -> None:
        if self._pending_edits and not self._is_writing:
            self._is_writing = True
            BackgroundTask(self).start(self._write_pending_edits, self._finish_write, self._finish_write)

    def _write_pending_edits(self) -> None:
        with self._write_lock:
            edits = self._pending_edits.copy()
            if edits:
                with suppress(MissingMeetingError):  # The user has deleted the meeting, and so its notes.
                    apply_minutes_edit(self._context.library, self.meeting_id, EditBatch(edits))
            for _edit in edits:
                self._pending_edits.popleft()

    def _finish_write(self, error: MinutaryError | None) -> None:
        self._is_writing = False
        if error:
            self._schedule_retry(error)
            return
        self._context.acknowledge_library_state()
        if self._has_failed:
            self._has_failed = False
            self._context.show_transient_message(_("Your notes are saved."))
        self._start_write()

    def _schedule_retry(self, error: MinutaryError) -> None:
        self._has_failed = True
        self._context.show_error(_("Your latest notes are not saved yet.") + f" {error}")
        self._retry_timer.start()
