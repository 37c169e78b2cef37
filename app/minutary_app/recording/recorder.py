"""Starts and controls a recording, which runs in a child process."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from threading import RLock

from minutary_app.library.meetings import Library
from minutary_app.library.records import Request
from minutary_app.processes import receive_from_child, spawn_process
from minutary_app.recording.protocol import Command, RecorderStatus, RecordingStarted, TrackRole
from minutary_app.recording.recorder_process import run_recorder_process
from minutary_engine.errors import MinutaryError


class Recorder:
    """`device_names` has an entry for each track to record. An empty name selects the system's default."""

    def __init__(
        self, library: Library, device_names: dict[TrackRole, str], request: Request, title: str | None = None
    ) -> None:
        self._library = library
        self._send_lock = RLock()  # Reentrant, because a signal handler sends too.
        self.process, self._pipe = spawn_process(run_recorder_process, device_names)
        title = title or f"Meeting {datetime.now():%Y-%m-%d %H.%M}"
        with suppress(OSError):  # `receive_events` reports a crash.
            self._pipe.send((library.home, title, request))

    def receive_events(self) -> Iterator[RecordingStarted | RecorderStatus]:
        """Yield events until the recording ends. The recorder blocks if the pipe fills with unread events."""
        try:
            while event := self._receive_message():
                if isinstance(event, MinutaryError):
                    raise event
                yield event
        finally:
            self.send_command(Command.STOP)
            self.process.join()
            self._library.queue.recover_recordings()

    def send_command(self, command: Command) -> None:
        # Windows raises ValueError if a signal handler sends during another send.
        with self._send_lock, suppress(OSError, ValueError):
            self._pipe.send(command)

    def _receive_message(self) -> RecordingStarted | RecorderStatus | MinutaryError | None:
        while True:
            try:
                return receive_from_child(self.process, self._pipe)
            except InterruptedError:  # On Windows, Ctrl-C interrupts the read even if the handler raises nothing.
                continue
            except EOFError, OSError:
                raise MinutaryError("The recorder crashed; what it had recorded is in the library.") from None
