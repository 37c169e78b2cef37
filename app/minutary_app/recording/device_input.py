"""Supervises the process that captures one device, and replaces it whenever it exits or hangs."""

import logging
import time
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from queue import SimpleQueue
from threading import Event, Thread

import numpy as np

from minutary_app.processes import spawn_process
from minutary_app.recording.config import DEVICE_CONFIG
from minutary_app.recording.device_process import BackendSelected, DeviceFailure, DeviceMessage, run_device_process
from minutary_app.recording.permissions import PermissionState
from minutary_app.recording.protocol import TrackRole
from minutary_app.recording.stream import AudioBlock, CaptureFunction, Heartbeat

logger = logging.getLogger(__name__)


class DeviceInput:
    """No method blocks on the device. A signal is any sample other than zero, and times are `time.monotonic()`."""

    def __init__(self, role: TrackRole, device_name: str, capture_function: CaptureFunction | None = None) -> None:
        self.error: str | None = None  # The reason for the last failure, until the device works again.
        self.last_block_time = time.monotonic()
        self.last_signal_time = self.last_block_time
        self.has_delivered_signal = False
        self.is_signal_expected = False
        self.permission = PermissionState.GRANTED
        self._role = role
        self._device_name = device_name
        self._capture_function = capture_function
        self._blocks: SimpleQueue[AudioBlock] = SimpleQueue()
        self._process: BaseProcess | None = None
        self._is_restart_requested = False
        self._is_stream_start_pending = False
        self._responded = Event()
        self._closed = Event()
        Thread(target=self._supervise_processes, daemon=True).start()

    def wait_for_response(self, timeout_seconds: float) -> bool:
        """Wait until the device has opened or failed. Return False on timeout."""
        return self._responded.wait(timeout_seconds)

    def read_blocks(self) -> list[AudioBlock]:
        """Return the audio received since the last call, as one non-empty block for each continuous stream.

        After a stall, buffered blocks arrive together, and only the last has an accurate `end_time`.
        """
        streams: list[list[AudioBlock]] = []
        for _ in range(self._blocks.qsize()):
            block = self._blocks.get()
            if block.starts_stream or not streams:
                streams.append([])
            streams[-1].append(block)
        return [_concatenate_blocks(stream) for stream in streams]

    def restart_process(self) -> None:
        self._is_restart_requested = True
        if process := self._process:
            process.kill()

    def close(self) -> None:
        self._closed.set()
        self.restart_process()

    def _supervise_processes(self) -> None:
        delay_seconds = DEVICE_CONFIG.min_restart_delay_seconds
        while not self._closed.is_set():
            start_time = time.monotonic()
            try:
                self._run_process()
            except OSError as error:
                self._set_error(f"its process cannot be started: {error.strerror}")
            if self.last_block_time > start_time:
                delay_seconds = DEVICE_CONFIG.min_restart_delay_seconds
            else:
                delay_seconds = min(2 * delay_seconds, DEVICE_CONFIG.max_restart_delay_seconds)
            self._closed.wait(delay_seconds)

    def _run_process(self) -> None:
        self._is_restart_requested = False
        process, pipe = spawn_process(run_device_process, self._role, self._device_name, self._capture_function)
        self._process = process
        try:
            self._receive_messages(pipe)
        except EOFError, OSError:
            if not self._is_restart_requested and not self.error:
                process.join(DEVICE_CONFIG.poll_interval_seconds)
                logger.warning("The %s process ended with exit code %s", self._role, process.exitcode)
                self._set_error("its audio library crashed")
        finally:
            process.kill()
            pipe.close()

    def _receive_messages(self, pipe: Connection) -> None:
        """Handle messages until this input is closed or the process stops responding."""
        is_open = False
        while not self._closed.is_set():
            timeout_seconds = DEVICE_CONFIG.stall_timeout_seconds if is_open else DEVICE_CONFIG.open_timeout_seconds
            if not pipe.poll(timeout_seconds):
                logger.warning("The process for the %s sent nothing for %g s", self._role, timeout_seconds)
                if not is_open:
                    self._set_error(f"it did not open within {timeout_seconds:g} seconds")
                return
            message = pipe.recv()
            self._handle_message(message)
            is_open = isinstance(message, AudioBlock | Heartbeat)

    def _handle_message(self, message: DeviceMessage) -> None:
        match message:
            case BackendSelected():
                # Later processes must not select again. While the sound server restarts, they would fall back to
                # ALSA, record another device, and keep the server from opening it.
                self._capture_function = message.capture_function
            case DeviceFailure():
                self._set_error(message.reason)
            case Heartbeat():
                self.is_signal_expected = message.is_signal_expected
                # A grant after a denial may take effect only at the next start, so only a signal clears a denial.
                if self.permission != PermissionState.DENIED:
                    self.permission = message.permission
                self._set_error(None)
            case AudioBlock():
                self._enqueue_block(message)
                self._set_error(None)

    def _enqueue_block(self, block: AudioBlock) -> None:
        starts_stream = block.starts_stream or self._is_stream_start_pending
        if not len(block.samples):
            self._is_stream_start_pending = starts_stream
            return
        self._is_stream_start_pending = False
        self._blocks.put(AudioBlock(block.samples, block.end_time, starts_stream))
        self.last_block_time = block.end_time
        if block.samples.any():
            self.last_signal_time = block.end_time
            self.has_delivered_signal = True
            self.permission = PermissionState.GRANTED

    def _set_error(self, error: str | None) -> None:
        if error and error != self.error:
            logger.warning("The %s is unavailable: %s", self._role, error)
        elif self.error and not error:
            logger.info("The %s is available again", self._role)
        self.error = error
        self._responded.set()


def _concatenate_blocks(blocks: list[AudioBlock]) -> AudioBlock:
    samples = np.concatenate([block.samples for block in blocks])
    return AudioBlock(samples, blocks[-1].end_time, blocks[0].starts_stream)
