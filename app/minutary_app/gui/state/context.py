"""The library, the settings and the worker processes, which all pages share."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from minutary_app.gui.background import BackgroundTask, ErrorHandler
from minutary_app.gui.errors import report_error
from minutary_app.gui.state.notification import Notification, NotificationAction
from minutary_app.jobs.protocol import Job
from minutary_app.jobs.worker import JobCancelledError, WorkerProcess
from minutary_app.library.inventory import DATABASE_FILE_NAME
from minutary_app.library.meetings import Library
from minutary_app.settings import Settings
from minutary_engine.errors import MinutaryError
from minutary_engine.progress import Progress, ignore_progress
from minutary_engine.transcript import Seconds

LIBRARY_POLL_INTERVAL_MS = 1000
CLEANUP_INTERVAL_MS = 60_000

type DatabaseFingerprint = list[tuple[int, int]]  # The modification time and the size of each database file.


class AppContext(QObject):
    library_changed = Signal()  # By this process or by another.
    settings_changed = Signal()  # Also emitted when the installed models change.
    theme_changed = Signal(str)
    meeting_requested = Signal(int, object)  # The meeting's id, and the time in seconds to open it at, or None.
    notification_posted = Signal(Notification)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.settings = Settings.load()
        self.library = Library(cleanup=False)
        self.names_offered_for_search: list[str] = []  # Enrolled in this window, and not yet looked for.
        self._workers: set[WorkerProcess] = set()
        self._known_fingerprint: DatabaseFingerprint = []
        self.acknowledge_library_state()
        self._poll_timer = QTimer(self, interval=LIBRARY_POLL_INTERVAL_MS)
        self._poll_timer.timeout.connect(self._poll_library)
        self._poll_timer.start()
        self._cleanup_timer = QTimer(self, interval=CLEANUP_INTERVAL_MS)
        self._cleanup_timer.timeout.connect(lambda: self._start_cleanup(compact=False))  # Edits must not wait for it.
        self._cleanup_timer.start()
        self._start_cleanup(compact=True)

    def notify_library_changed(self) -> None:
        """Make every page reload from the library."""
        self.acknowledge_library_state()
        self.library_changed.emit()

    def acknowledge_library_state(self) -> None:
        """Keep the writes made so far from being detected as another process's, which would cause a reload."""
        self._known_fingerprint = self._read_database_fingerprint()

    def update_settings(self, **changes: Any) -> None:
        previous_theme = self.settings.theme
        settings = replace(Settings.load(), **changes)
        settings.save()
        self.settings = settings
        if settings.theme != previous_theme:
            self.theme_changed.emit(settings.theme)
        self.settings_changed.emit()

    def request_meeting(self, meeting_id: int, start_seconds: Seconds | None = None) -> None:
        """Ask the main window to open a meeting."""
        self.meeting_requested.emit(meeting_id, start_seconds)

    def show_message(self, text: str, action: NotificationAction | None = None) -> None:
        self.notification_posted.emit(Notification(text, action))

    def show_transient_message(self, text: str) -> None:
        self.notification_posted.emit(Notification(text, is_transient=True))

    def show_error(self, text: str) -> None:
        self.notification_posted.emit(Notification(text, is_error=True))

    def clear_message(self) -> None:
        self.show_message("")

    def start_job[Result, Event](
        self,
        owner: QObject,
        job: Job[Result, Event],
        *,
        on_result: Callable[[Result], object],
        on_error: ErrorHandler = report_error,
        on_progress: Progress | None = None,
        on_event: Callable[[Event], object] | None = None,
        persistent_worker: WorkerProcess | None = None,
    ) -> WorkerProcess:
        """Run `job` in `persistent_worker`, or else in a new process that ends with it, and return that worker.

        The callbacks run on the GUI thread while `owner` exists. Killing the worker cancels the job without a callback.
        """
        task = BackgroundTask(owner)
        worker = persistent_worker or WorkerProcess(self.library.home)
        self._workers = {other for other in self._workers if not other.is_killed}
        self._workers.add(worker)
        forward_progress = task.wrap_callback(on_progress) if on_progress else ignore_progress
        forward_event = task.wrap_callback(on_event) if on_event else None

        def run_job() -> Result:
            try:
                return worker.run_job(job, forward_progress, forward_event)
            finally:
                if worker is not persistent_worker:
                    worker.kill()

        def handle_error(error: MinutaryError) -> None:
            if not isinstance(error, JobCancelledError):
                on_error(error)

        task.start(run_job, on_result, handle_error)
        return worker

    def close(self) -> None:
        self._poll_timer.stop()
        self._cleanup_timer.stop()
        for worker in self._workers:
            worker.kill()

    def _start_cleanup(self, *, compact: bool) -> None:
        run_cleanup = partial(self.library.eraser.run_cleanup, compact=compact)
        BackgroundTask(self).start(run_cleanup, lambda _result: self._poll_library())

    def _poll_library(self) -> None:
        if self._read_database_fingerprint() != self._known_fingerprint:
            self.notify_library_changed()

    def _read_database_fingerprint(self) -> DatabaseFingerprint:
        paths = [self.library.home / DATABASE_FILE_NAME, self.library.home / f"{DATABASE_FILE_NAME}-wal"]
        try:
            stat_results = [path.stat() for path in paths if path.exists()]
        except OSError:
            return self._known_fingerprint
        # A reader also creates the write-ahead log, but leaves it empty.
        return [(result.st_mtime_ns, result.st_size) for result in stat_results if result.st_size]
