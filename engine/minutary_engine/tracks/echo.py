"""Acoustic echo cancellation: a weighted least-squares filter in each STFT bin, then residual echo suppression."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from minutary_engine.arrays import Floats
from minutary_engine.audio import SAMPLE_RATE

STFT_HOP_SAMPLES = 320


@dataclass(frozen=True, slots=True)
class EchoConfig:
    """The adaptive filter, and the gate that follows it."""

    max_lag_stft_frames: int = 12  # By which the echo may follow the reference.
    max_lead_stft_frames: int = 3  # By which it may appear to precede the reference.
    forgetting_factor: float = 0.88  # For each block. The echo path changes as people move and clocks drift.
    reweighting_iterations: int = 2
    regularization: float = 2e-4  # Relative to the trace of the covariance matrix.
    min_reference_rms: float = 1e-4  # A quieter reference has no echo.

    # The residual ratio is the power after cancellation over that of the estimated echo. A frame has near-end speech if
    # its ratio exceeds `gate_factor` times this percentile of recent ratios, limited to the range.
    gate_percentile: float = 25
    gate_factor: float = 8
    gate_threshold_range: tuple[float, float] = (0.015, 0.3)
    certain_speech_ratio: float = 3  # A frame with a higher ratio passes, however quiet it is.
    initial_residual_ratio: float = 0.02
    history_stft_frames: int = 500


ECHO_CONFIG = EchoConfig()


class EchoCanceller:
    """Adapts over consecutive, overlapping blocks."""

    def __init__(self) -> None:
        # [bins, taps, taps + 1]: the covariance of the reference's taps with each other, and with the microphone.
        self._covariances: np.ndarray | float = 0
        initial_ratios = [ECHO_CONFIG.initial_residual_ratio] * 20
        self._residual_ratios: deque[float] = deque(initial_ratios, maxlen=ECHO_CONFIG.history_stft_frames)

    def cancel_echo(self, microphone: Floats, reference: Floats, new_frames: slice) -> Floats:
        """Remove the echo of `reference` from `microphone`. `new_frames` are the STFT frames not yet adapted to."""
        if reference.std() < ECHO_CONFIG.min_reference_rms:
            return microphone
        from scipy.signal import ShortTimeFFT, get_window  # Slow to import, and only calls need it.

        transform = ShortTimeFFT(get_window("hann", 3 * STFT_HOP_SAMPLES), STFT_HOP_SAMPLES, SAMPLE_RATE)
        microphone_stft, reference_stft = transform.stft(np.stack([microphone, reference])).astype(np.complex64)
        echo = self._estimate_echo(microphone_stft, reference_stft, new_frames)
        residual = microphone_stft - echo
        return transform.istft(residual * self._compute_gate_gains(residual, echo, new_frames), k1=len(microphone))

    def _estimate_echo(self, microphone_stft: np.ndarray, reference_stft: np.ndarray, new_frames: slice) -> np.ndarray:
        """Update the filter by iteratively reweighted least squares, and return its output [bins, frames]."""
        config = ECHO_CONFIG
        tap_count = config.max_lag_stft_frames + config.max_lead_stft_frames + 1
        padded_reference = np.pad(reference_stft, ((0, 0), (config.max_lag_stft_frames, config.max_lead_stft_frames)))
        taps = sliding_window_view(padded_reference, tap_count, axis=1)  # [bins, frames, taps]
        observations = np.concatenate([taps, microphone_stft[..., None]], axis=2)[:, new_frames]
        prior_covariances = config.forgetting_factor * self._covariances
        power_floor = 0.01 * np.abs(microphone_stft).mean(axis=1, keepdims=True) ** 2
        residual = microphone_stft
        for _ in range(config.reweighting_iterations):
            # Frames with near-end speech say little about the echo path, so they get less weight.
            residual_power = uniform_filter1d(np.abs(residual[:, new_frames]) ** 2, 5, axis=0)
            weights = 1 / (residual_power + power_floor + 1e-9)
            weighted_taps = observations[..., :-1].conj() * weights[..., None]
            covariances = prior_covariances + weighted_taps.swapaxes(1, 2) @ observations
            tap_covariances = covariances[..., :-1].astype(complex)
            diagonal_loading = config.regularization * np.trace(tap_covariances, axis1=1, axis2=2).real + 1e-6
            loaded_covariances = tap_covariances + diagonal_loading[:, None, None] * np.eye(tap_count)
            filters = np.linalg.solve(loaded_covariances, covariances[..., -1:]).astype(np.complex64)
            echo = (taps @ filters)[..., 0]
            residual = microphone_stft - echo
        self._covariances = covariances
        return echo

    def _compute_gate_gains(self, residual: np.ndarray, echo: np.ndarray, new_frames: slice) -> Floats:
        """Return gains near 0 for frames that hold only residual echo, which a recognizer would still transcribe."""
        config = ECHO_CONFIG
        residual_power = _compute_smoothed_power(residual)
        echo_power = _compute_smoothed_power(echo)
        ratios = residual_power / (maximum_filter1d(echo_power, 13, origin=4) + 1e-12)
        has_loud_echo = echo_power[new_frames] > 0.1 * echo_power.max()
        self._residual_ratios.extend(ratios[new_frames][has_loud_echo].tolist())
        typical_ratio = np.percentile(self._residual_ratios, config.gate_percentile)
        threshold = np.clip(config.gate_factor * typical_ratio, *config.gate_threshold_range)
        is_audible = residual_power > 1e-3 * echo_power.max()
        has_speech = ((ratios > threshold) & is_audible) | (ratios > config.certain_speech_ratio)
        return uniform_filter1d(maximum_filter1d(has_speech, 9).astype(float), 3)


def _compute_smoothed_power(stft: np.ndarray) -> Floats:
    return uniform_filter1d((np.abs(stft) ** 2).sum(axis=0), 7)
