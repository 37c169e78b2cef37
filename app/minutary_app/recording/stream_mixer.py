"""Captures several devices at once and sums them into one stream."""

import logging
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from queue import Empty, SimpleQueue
from threading import Event, Thread

import numpy as np

from minutary_app.recording.config import DEVICE_CONFIG, TIMELINE_CONFIG
from minutary_app.recording.stream import AudioBlock
from minutary_app.recording.timeline import Timeline
from minutary_engine.audio import SAMPLE_RATE

# The mix waits this long for a late device. It must reach the track before the track is padded in its place.
PADDING_TIMEOUT_SECONDS = TIMELINE_CONFIG.padding_timeout_seconds / 2

logger = logging.getLogger(__name__)


class StreamMixer:
    """Aligns streams that have independent clocks. Times are `time.monotonic()`."""

    def __init__(self, device_ids: Sequence[str], start_time: float) -> None:
        self._start_time = start_time
        self._timelines = {device_id: Timeline() for device_id in device_ids}
        self._buffers = {device_id: np.zeros(0, np.float32) for device_id in device_ids}
        self._mixed_sample_count = 0

    def add_block(self, device_id: str, block: AudioBlock) -> None:
        timeline = self._timelines[device_id]
        if block.starts_stream:
            timeline.mark_discontinuity()
        if len(block.samples):
            samples = timeline.align_samples(block.samples, block.end_time - self._start_time)
            self._buffers[device_id] = np.concatenate([self._buffers[device_id], samples])

    def pad_late_streams(self, current_time: float) -> None:
        for device_id, timeline in self._timelines.items():
            padding = timeline.create_padding(current_time - self._start_time, PADDING_TIMEOUT_SECONDS)
            self._buffers[device_id] = np.concatenate([self._buffers[device_id], padding])

    def read_block(self) -> AudioBlock:
        """Return the sum of the streams, as far as all of them have arrived."""
        sample_count = min(len(buffer) for buffer in self._buffers.values())
        samples = np.sum([buffer[:sample_count] for buffer in self._buffers.values()], axis=0)
        self._buffers = {device_id: buffer[sample_count:] for device_id, buffer in self._buffers.items()}
        starts_stream = self._mixed_sample_count == 0
        self._mixed_sample_count += sample_count
        return AudioBlock(
            np.clip(samples, -1, 1), self._start_time + self._mixed_sample_count / SAMPLE_RATE, starts_stream
        )


def capture_mix(
    device_ids: Sequence[str], capture_device: Callable[[str], Iterator[AudioBlock]]
) -> Generator[AudioBlock]:
    """Yield the sum of `device_ids`. A device that fails is retried, and its error is raised only if all fail."""
    mixer = StreamMixer(device_ids, time.monotonic())
    blocks: SimpleQueue[tuple[str, AudioBlock]] = SimpleQueue()
    errors: dict[str, Exception] = {}
    stopped = Event()

    def read_device(device_id: str) -> None:
        while not stopped.is_set():
            try:
                for block in capture_device(device_id):
                    if stopped.is_set():
                        return
                    errors.pop(device_id, None)
                    blocks.put((device_id, block))
            except Exception as error:  # Each library has its own exception types.
                if device_id not in errors:
                    logger.exception("Capture of the output %s failed", device_id)
                errors[device_id] = error
            stopped.wait(DEVICE_CONFIG.poll_interval_seconds)

    for device_id in device_ids:
        Thread(target=read_device, args=(device_id,), daemon=True).start()
    try:
        while len(current_errors := errors.copy()) < len(device_ids):
            try:
                mixer.add_block(*blocks.get(timeout=DEVICE_CONFIG.block_seconds))
            except Empty:
                continue
            if blocks.empty():
                mixer.pad_late_streams(time.monotonic())
                yield mixer.read_block()
        raise current_errors[device_ids[0]]
    finally:
        stopped.set()
