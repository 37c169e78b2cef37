"""Removes the delay between channels that carry the same sound, which would otherwise be heard twice in their mix."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import batched, chain, pairwise

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft, rfftfreq

from minutary_engine.arrays import Floats, Ints
from minutary_engine.audio import SAMPLE_RATE


@dataclass(frozen=True, slots=True)
class AlignmentConfig:
    """Delays are estimated by generalized cross-correlation with the phase transform (Knapp and Carter, 1976)."""

    chunk_blocks: int = 10  # The delays are estimated again for each chunk.
    # A shorter delay, as between the microphones of one room, only colors the sound.
    delay_range_samples: tuple[int, int] = (SAMPLE_RATE // 50, 2 * SAMPLE_RATE)
    band_hz: tuple[float, float] = (200, 3400)
    min_correlation: float = 0.1  # With a lower peak, the previous delay is kept.


ALIGNMENT_CONFIG = AlignmentConfig()


def align_channels(blocks: Iterable[Floats], channel_count: int) -> Iterator[Floats]:
    """Yield `blocks` [channels, samples], with each delayed copy advanced to the time of its source."""
    chunks = batched(blocks, ALIGNMENT_CONFIG.chunk_blocks, strict=False)
    delays = np.zeros(channel_count, int)
    for chunk, next_chunk in pairwise(chain(chunks, [()])):
        samples = np.concatenate([*chunk, *next_chunk], axis=1)
        block_ends = np.cumsum([block.shape[1] for block in chunk])
        delays = _estimate_delays(samples[:, : block_ends[-1] + ALIGNMENT_CONFIG.delay_range_samples[1]], delays)
        aligned = np.stack([np.pad(row, (0, int(delay)))[delay:] for row, delay in zip(samples, delays, strict=True)])
        yield from np.split(aligned, block_ends, axis=1)[:-1]


def _estimate_delays(channels: Floats, previous_delays: Ints) -> Ints:
    """Return each channel's delay in samples after the earliest channel, measured against the loudest."""
    config = ALIGNMENT_CONFIG
    min_delay, max_delay = config.delay_range_samples
    fft_length = next_fast_len(channels.shape[1] + 2 * max_delay, real=True)
    frequencies = rfftfreq(fft_length, 1 / SAMPLE_RATE)
    is_in_band = (config.band_hz[0] < frequencies) & (frequencies < config.band_hz[1])
    spectra = rfft(channels, fft_length)
    phases = spectra * (is_in_band / (np.abs(spectra) + np.float32(1e-12)))
    reference_index = int(channels.std(axis=1).argmax())
    delays = previous_delays - previous_delays[reference_index]
    for index in range(len(channels)):
        if index == reference_index:
            continue
        correlations = np.abs(irfft(phases[index] * phases[reference_index].conj(), fft_length))
        correlations = np.roll(correlations, max_delay)[: 2 * max_delay + 1] * fft_length / (2 * is_in_band.sum())
        if correlations.max() >= config.min_correlation:
            delay = int(correlations.argmax()) - max_delay
            delays[index] = delay if abs(delay) >= min_delay else 0
    return delays - delays.min()
