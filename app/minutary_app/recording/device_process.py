"""The entry point of a device process, which captures one device and sends its audio to `DeviceInput`."""

import logging
import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from queue import SimpleQueue
from threading import Thread

from minutary_app.processes import exit_with_parent
from minutary_app.recording.config import DEVICE_CONFIG
from minutary_app.recording.device_names import DeviceError, DeviceNotFoundError
from minutary_app.recording.devices import select_capture_function
from minutary_app.recording.protocol import TrackRole
from minutary_app.recording.stream import AudioBlock, CaptureFunction, Heartbeat

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class BackendSelected:
    capture_function: CaptureFunction


@dataclass(frozen=True, slots=True)
class DeviceFailure:
    reason: str


type DeviceMessage = AudioBlock | Heartbeat | BackendSelected | DeviceFailure


def run_device_process(
    pipe: Connection, role: TrackRole, device_name: str, capture_function: CaptureFunction | None
) -> None:
    """Capture until an error occurs, then exit, because the library's state can no longer be trusted."""
    exit_with_parent()
    # A full pipe must not block the capture, or the device's buffer would overflow.
    outbox: SimpleQueue[DeviceMessage | None] = SimpleQueue()
    sender = Thread(target=_send_messages, args=(pipe, outbox), daemon=True)
    sender.start()
    try:
        if capture_function is None:
            capture_function = select_capture_function(role)
            outbox.put(BackendSelected(capture_function))
        _capture_repeatedly(capture_function, device_name, outbox.put)
    except Exception as error:  # Each library has its own exception types.
        if not isinstance(error, DeviceError):
            logger.exception("Capture of the %s failed", role)
        outbox.put(DeviceFailure(str(error) or "it cannot be opened"))
    outbox.put(None)
    sender.join()
    os._exit(1)  # The libraries' exit handlers hang or abort after a failure.


def _capture_repeatedly(
    capture_function: CaptureFunction, device_name: str, send_message: Callable[[DeviceMessage], None]
) -> None:
    while True:
        try:
            for message in capture_function(device_name):
                send_message(message)
        except DeviceNotFoundError as error:  # A device can be absent for hours, so this process is reused.
            send_message(DeviceFailure(str(error)))
            time.sleep(DEVICE_CONFIG.poll_interval_seconds)


def _send_messages(pipe: Connection, outbox: SimpleQueue[DeviceMessage | None]) -> None:
    with suppress(OSError):  # The parent has closed the pipe, and is about to kill this process.
        while message := outbox.get():
            pipe.send(message)
