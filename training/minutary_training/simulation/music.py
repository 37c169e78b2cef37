"""Synthetic music, as an example of tonal audio that is not speech."""

import numpy as np

from minutary_engine.arrays import Floats
from minutary_engine.audio import SAMPLE_RATE

HARMONICS = np.arange(1, 9)
LOWEST_NOTE_HZ = 110
SEMITONE_COUNT = 36
NOTES_PER_SECOND_RANGE = (1, 8)
NOTE_SECONDS_RANGE = (0.1, 2)
DECAY_PER_SECOND_RANGE = (0, 5)


def synthesize_music(sample_count: int, rng: np.random.Generator) -> Floats:
    """Return overlapping plucked and sustained notes of one random timbre, with an RMS of 1."""
    samples = np.zeros(sample_count, np.float32)
    harmonic_amplitudes = rng.random(len(HARMONICS)) / HARMONICS
    note_count = int(sample_count / SAMPLE_RATE * rng.uniform(*NOTES_PER_SECOND_RANGE)) + 1
    for start in rng.integers(sample_count, size=note_count).tolist():
        note_samples = min(int(rng.uniform(*NOTE_SECONDS_RANGE) * SAMPLE_RATE), sample_count - start)
        times = np.arange(note_samples) / SAMPLE_RATE
        phases = 2 * np.pi * LOWEST_NOTE_HZ * 2 ** (rng.integers(SEMITONE_COUNT) / 12) * times
        note = harmonic_amplitudes @ np.sin(HARMONICS[:, None] * phases)
        envelope = np.exp(-rng.uniform(*DECAY_PER_SECOND_RANGE) * times)
        samples[start : start + note_samples] += note * envelope
    return samples / samples.std()
