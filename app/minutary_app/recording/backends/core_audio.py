"""Captures the output of all processes with a Core Audio tap, through catap. It needs macOS 14.2."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

from minutary_app.recording.config import DEVICE_CONFIG
from minutary_app.recording.device_names import DeviceError
from minutary_app.recording.permissions import PermissionState, query_permission
from minutary_app.recording.protocol import TrackRole
from minutary_app.recording.stream import AudioBlock, Heartbeat, StreamConverter
from minutary_engine.arrays import Floats


def capture_output(device_name: str) -> Iterator[AudioBlock | Heartbeat]:
    """Capture all outputs. A tap cannot select one, so `device_name` is ignored."""
    import catap

    arrivals: SimpleQueue[tuple[Floats, float, float]] = SimpleQueue()
    converter = StreamConverter()
    initial_permission = query_permission(TrackRole.COMPUTER)
    last_check_time = 0.0

    def enqueue_buffer(buffer: Any) -> None:
        arrivals.put((_decode_buffer(buffer), buffer.format.sample_rate, time.monotonic()))

    with catap.record_system_audio(on_buffer=enqueue_buffer) as session:
        while not session.capture_failed:
            with suppress(Empty):  # A tap may deliver nothing while nothing plays.
                yield converter.convert_frames(*arrivals.get(timeout=DEVICE_CONFIG.poll_interval_seconds))
            if time.monotonic() - last_check_time > DEVICE_CONFIG.poll_interval_seconds:
                last_check_time = time.monotonic()
                permission = query_permission(TrackRole.COMPUTER)
                is_signal_expected = permission == PermissionState.UNKNOWN and _is_another_process_playing()
                yield Heartbeat(permission, is_signal_expected)
                if permission != initial_permission:  # A tap created before a grant may stay silent.
                    return
    raise DeviceError("the Core Audio tap failed")


def _is_another_process_playing() -> bool:
    import catap

    try:
        return any(process.is_outputting and process.pid != os.getpid() for process in catap.list_audio_processes())
    except OSError:  # The answer only refines an alarm, so a failure must not end the capture.
        return False


def _decode_buffer(buffer: Any) -> Floats:
    """Return a copy of the interleaved samples in `buffer`, with the shape [frame, channel]."""
    audio_format = buffer.format
    if audio_format.sample_type == "float":
        samples = np.frombuffer(buffer.data, f"<f{audio_format.bytes_per_sample}").astype(np.float32)
    else:
        samples = np.frombuffer(buffer.data, f"<i{audio_format.bytes_per_sample}").astype(np.float32)
        samples /= 2 ** (audio_format.bits_per_sample - 1)
    return samples.reshape(-1, audio_format.num_channels)
