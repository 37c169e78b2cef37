"""The only way to run work outside the GUI thread."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import Thread

from PySide6.QtCore import QObject, Qt, Signal

from minutary_app.gui.errors import convert_to_user_error, report_error
from minutary_engine.errors import MinutaryError

type ErrorHandler = Callable[[MinutaryError], object]


class BackgroundTask(QObject):
    """Runs one function on a thread, and its callbacks on the GUI thread for as long as `owner` exists."""

    _callback_queued = Signal(object)
    _finished = Signal()

    def __init__(self, owner: QObject) -> None:
        super().__init__(owner)
        self._is_detached = False
        self._callback_queued.connect(self._invoke_callback, Qt.ConnectionType.QueuedConnection)
        self._finished.connect(self.deleteLater, Qt.ConnectionType.QueuedConnection)

    def wrap_callback[**Parameters](self, callback: Callable[Parameters, object]) -> Callable[Parameters, None]:
        """Return a function that any thread may call in order to run `callback` on the GUI thread."""

        def queue_callback(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> None:
            with suppress(RuntimeError):  # The owner, and this object with it, has been deleted.
                self._callback_queued.emit(partial(callback, *arguments, **keywords))

        return queue_callback

    def start[Result](
        self,
        function: Callable[[], Result],
        on_result: Callable[[Result], object],
        on_error: ErrorHandler = report_error,
    ) -> None:
        """Run `function`. An unexpected exception is logged, and reaches `on_error` as a `MinutaryError`."""

        def run() -> None:
            try:
                result = function()
            except Exception as error:
                self.wrap_callback(on_error)(convert_to_user_error(error))
            else:
                self.wrap_callback(on_result)(result)
            with suppress(RuntimeError):
                self._finished.emit()

        Thread(target=run, daemon=True).start()

    def detach_callbacks(self) -> None:
        """Invoke no more callbacks, including those already queued. The function itself runs to its end."""
        self._is_detached = True

    def _invoke_callback(self, callback: Callable[[], object]) -> None:
        if not self._is_detached:
            callback()


class LatestTaskRunner:
    """Starts background tasks of which only the most recent delivers its result."""

    def __init__(self, owner: QObject) -> None:
        self._owner = owner
        self._task: BackgroundTask | None = None

    def start[Result](self, function: Callable[[], Result], on_result: Callable[[Result], object]) -> None:
        self.discard_pending_result()
        self._task = BackgroundTask(self._owner)
        self._task.start(function, on_result)

    def discard_pending_result(self) -> None:
        if self._task:
            self._task.detach_callbacks()
