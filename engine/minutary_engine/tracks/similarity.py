"""Measures whether two tracks carry the same sound, by the cosine similarity of their magnitude spectrograms.

A copy keeps the source's harmonics despite reverberation, filtering and delay. Two people who say the same words at the
same time have different harmonics.
"""

from dataclasses import dataclass
from itertools import permutations
from math import ceil

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft, rfftfreq

from minutary_engine.arrays import Floats
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.transcript import Seconds

FFT_SAMPLES = 1024
HOP_SAMPLES = 320
CELL_FRAMES = 5  # A cell is the time resolution of the stored sums.
BLOCK_CELLS = 10
BLOCK_FRAMES = BLOCK_CELLS * CELL_FRAMES
CELL_SECONDS = CELL_FRAMES * HOP_SAMPLES / SAMPLE_RATE


@dataclass(frozen=True, slots=True)
class SimilarityConfig:
    max_lag_frames: int = 20  # By which a copy may follow its source.
    # Loudspeakers and telephones remove low frequencies, so those below the first value get less weight.
    band_hz: tuple[float, float] = (625, 3100)
    min_active_rms: float = 1e-5  # Nothing is stored for a block of a track that is quieter.
    min_audible_energy_ratio: float = 1e-3  # Of a cell, to the loudest cell of the span.
    min_copy_similarity: float = 0.63


SIMILARITY_CONFIG = SimilarityConfig()


class TrackSimilarity:
    """Keeps sums from which the similarity over any time span follows, and none of the audio."""

    def __init__(self, track_count: int) -> None:
        frequencies = rfftfreq(FFT_SAMPLES, 1 / SAMPLE_RATE)
        low_hz, high_hz = SIMILARITY_CONFIG.band_hz
        self._bin_weights = (np.minimum(frequencies[frequencies < high_hz] / low_hz, 1) ** 2).astype(np.float32)
        context_samples = SIMILARITY_CONFIG.max_lag_frames * HOP_SAMPLES + FFT_SAMPLES // 2
        self._buffer: Floats = np.zeros((track_count, context_samples), np.float32)
        self._block_count = 0
        # By (block, track, earlier track): [cells, lags], the product of the track with the earlier one at each lag.
        self._products: dict[tuple[int, ...], Floats] = {}
        # By (block, track): [cells, lags], the track's energy at each lag. The last lag is 0.
        self._energies: dict[tuple[int, ...], Floats] = {}

    def feed(self, tracks: Floats) -> None:
        """Take more samples [tracks, samples]."""
        if len(tracks) < 2:
            return
        self._buffer = np.concatenate([self._buffer, tracks], axis=1, dtype=np.float32)
        padded_sample_count = (SIMILARITY_CONFIG.max_lag_frames + BLOCK_FRAMES - 1) * HOP_SAMPLES + FFT_SAMPLES
        while self._buffer.shape[1] >= padded_sample_count:
            self._add_block(self._buffer[:, :padded_sample_count])
            self._buffer = self._buffer[:, BLOCK_FRAMES * HOP_SAMPLES :]
            self._block_count += 1

    def finish(self) -> None:
        self.feed(np.zeros((len(self._buffer), BLOCK_FRAMES * HOP_SAMPLES + FFT_SAMPLES), np.float32))

    def is_same_sound(self, track: int, other_track: int, start: Seconds, end: Seconds) -> bool:
        """Return whether the sound of `track` from `start` to `end` is on `other_track` too, earlier or later."""
        first_cell = int(start / CELL_SECONDS)
        cells = range(first_cell, max(ceil(end / CELL_SECONDS), first_cell + 1))
        energies = _collect_cells(self._energies, (track,), cells)
        other_energies = _collect_cells(self._energies, (other_track,), cells)
        similarity = max(
            _compute_cosine(
                _collect_cells(self._products, (track, other_track), cells), energies[:, -1:], other_energies
            ),
            _compute_cosine(
                _collect_cells(self._products, (other_track, track), cells), energies, other_energies[:, -1:]
            ),
        )
        return similarity >= SIMILARITY_CONFIG.min_copy_similarity

    def _add_block(self, tracks: Floats) -> None:
        active_tracks = np.flatnonzero(tracks.std(axis=1) > SIMILARITY_CONFIG.min_active_rms).tolist()
        lag_count = SIMILARITY_CONFIG.max_lag_frames + 1
        lagged_spectra = {}  # [frames, bins, lags]
        for track in active_tracks:
            frames = sliding_window_view(tracks[track], FFT_SAMPLES)[::HOP_SAMPLES]
            spectra = np.abs(rfft(frames * np.hanning(FFT_SAMPLES).astype(np.float32)))
            spectra = spectra[:, : len(self._bin_weights)] * self._bin_weights
            lagged_spectra[track] = sliding_window_view(spectra, lag_count, axis=0)
            lagged_energies = sliding_window_view(np.square(spectra).sum(axis=1), lag_count)
            self._energies[self._block_count, track] = _sum_cells(lagged_energies)
        for track, earlier_track in permutations(active_tracks, 2):
            products = np.einsum("fb,fbl->fl", lagged_spectra[track][..., -1], lagged_spectra[earlier_track])
            self._products[self._block_count, track, earlier_track] = _sum_cells(products)


def _sum_cells(values: Floats) -> Floats:
    """[frames, lags] -> [cells, lags]"""
    return values.reshape(BLOCK_CELLS, CELL_FRAMES, -1).sum(axis=1)


def _collect_cells(sums: dict[tuple[int, ...], Floats], tracks: tuple[int, ...], cells: range) -> Floats:
    """Return [cells, lags], with zeros for the blocks that `sums` lacks."""
    silence = np.zeros((BLOCK_CELLS, SIMILARITY_CONFIG.max_lag_frames + 1))
    return np.stack([sums.get((cell // BLOCK_CELLS, *tracks), silence)[cell % BLOCK_CELLS] for cell in cells])


def _compute_cosine(products: Floats, energies: Floats, other_energies: Floats) -> float:
    """Return the cosine at the best lag. Cells in which a gate has muted the track of `energies` are left out."""
    is_audible = energies > SIMILARITY_CONFIG.min_audible_energy_ratio * energies.max()
    norms = np.sqrt((energies * is_audible).sum(axis=0, dtype=float) * (other_energies * is_audible).sum(axis=0))
    return float(np.max((products * is_audible).sum(axis=0) / (norms + 1e-12)))
