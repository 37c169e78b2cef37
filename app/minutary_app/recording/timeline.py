"""Keeps a stream aligned with the recording's clock, despite dropouts and the drift of the device's own clock."""

from collections import deque

import numpy as np

from minutary_app.recording.config import TIMELINE_CONFIG
from minutary_engine.arrays import Floats
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.transcript import Seconds


class Timeline:
    """`sample_count` is the number of samples returned so far. The caller must write all of them, in order."""

    def __init__(self) -> None:
        self.sample_count = 0
        self._recent_lags: deque[int] = deque(maxlen=TIMELINE_CONFIG.drift_block_count)  # In samples.
        self._pending_correction = 0  # The number of samples to insert or, if negative, to remove.
        self._is_continuous = False

    def align_samples(self, samples: Floats, end_seconds: Seconds) -> Floats:
        """Pad or stretch `samples`, which were complete at the position `end_seconds`."""
        lag = round(end_seconds * SAMPLE_RATE) - self.sample_count - len(samples)
        if self._is_continuous and not self._is_dropout(lag):
            self._update_drift_estimate(lag)
            aligned_samples = self._apply_correction(samples)
        else:
            self._is_continuous = True
            self._pending_correction = 0
            self._recent_lags.clear()
            aligned_samples = np.pad(samples, (max(lag, 0), 0))
        self.sample_count += len(aligned_samples)
        return aligned_samples

    def mark_discontinuity(self) -> None:
        """Declare that the next samples do not continue the last ones, however soon they arrive."""
        self._is_continuous = False

    def create_padding(
        self, position_seconds: Seconds, timeout_seconds: Seconds = TIMELINE_CONFIG.padding_timeout_seconds
    ) -> Floats:
        """Return the silence that extends the stream to `timeout_seconds` before `position_seconds`."""
        missing_count = max(round((position_seconds - timeout_seconds) * SAMPLE_RATE) - self.sample_count, 0)
        if missing_count:
            self.mark_discontinuity()
        self.sample_count += missing_count
        return np.zeros(missing_count, np.float32)

    def _is_dropout(self, lag: int) -> bool:
        earlier_lags = list(self._recent_lags)[-TIMELINE_CONFIG.dropout_block_count :]
        if len(earlier_lags) < TIMELINE_CONFIG.dropout_block_count:
            return False
        return min(lag, *earlier_lags) > TIMELINE_CONFIG.dropout_seconds * SAMPLE_RATE

    def _update_drift_estimate(self, lag: int) -> None:
        self._recent_lags.append(lag - self._pending_correction)
        if len(self._recent_lags) < TIMELINE_CONFIG.drift_block_count:
            return
        drift = min(self._recent_lags)  # Scheduling only ever adds to a lag, so the minimum is the best estimate.
        if abs(drift) > TIMELINE_CONFIG.drift_tolerance_seconds * SAMPLE_RATE:
            self._pending_correction += drift
            self._recent_lags.clear()

    def _apply_correction(self, samples: Floats) -> Floats:
        is_silent = np.abs(samples).max(initial=0) < TIMELINE_CONFIG.silence_amplitude
        max_ratio = TIMELINE_CONFIG.max_silence_stretch_ratio if is_silent else TIMELINE_CONFIG.max_stretch_ratio
        max_correction = int(len(samples) * max_ratio)
        correction = max(-max_correction, min(self._pending_correction, max_correction))
        if not correction:
            return samples
        self._pending_correction -= correction
        positions = np.linspace(0, len(samples) - 1, len(samples) + correction)
        return np.interp(positions, np.arange(len(samples)), samples).astype(np.float32)
