"""What a backend yields, and the conversion of a device's frames to the engine's format."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import soxr

from minutary_app.recording.permissions import PermissionState
from minutary_engine.arrays import Floats
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.audio.mixing import Downmixer

MAX_CHANNEL_COUNT = 2


@dataclass(frozen=True, slots=True)
class AudioBlock:
    samples: Floats  # Mono, at `SAMPLE_RATE`.
    end_time: float  # Of the last sample, on the `time.monotonic()` clock, which all processes share.
    starts_stream: bool = False  # True if `samples` do not continue the previous block.


@dataclass(frozen=True, slots=True)
class Heartbeat:
    """Shows that the device is open, whether or not it delivers audio."""

    permission: PermissionState
    is_signal_expected: bool  # True if all-zero samples would be abnormal at this moment.


type CaptureFunction = Callable[[str], Iterator[AudioBlock | Heartbeat]]
"""Captures the named device, or the default if the name is empty. It returns when it must be called again."""


class StreamConverter:
    """Downmixes and resamples one continuous stream."""

    def __init__(self) -> None:
        self._downmixer = Downmixer()
        self._sample_rate: float | None = None

    def convert_frames(self, frames: Floats, sample_rate: float, arrival_time: float) -> AudioBlock:
        """Convert `frames`, of shape [frame, channel]. The block is empty while the resampler's buffer fills."""
        starts_stream = sample_rate != self._sample_rate
        if starts_stream:
            self._sample_rate = sample_rate
            self._resampler = soxr.ResampleStream(sample_rate, SAMPLE_RATE, 1, quality="MQ")
        samples = self._resampler.resample_chunk(self._downmixer.mix_channels(np.nan_to_num(frames.T)))
        return AudioBlock(samples, arrival_time - self._resampler.delay() / SAMPLE_RATE, starts_stream)
