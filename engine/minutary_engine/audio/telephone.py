"""Simulates a narrowband telephone channel."""

import numpy as np
import soxr

from minutary_engine.arrays import Floats
from minutary_engine.audio import SAMPLE_RATE

TELEPHONE_SAMPLE_RATE = 8000
TELEPHONE_PASSBAND_HZ = (300, 3400)
MU = 255
MAX_MU_LAW_CODE = 127


def simulate_telephone_channel(samples: Floats) -> Floats:
    """Band-limit `samples`, and quantize them with eight-bit mu-law companding."""
    from scipy import signal  # Slow to import, and only enrollment needs it.

    bandpass = signal.butter(4, TELEPHONE_PASSBAND_HZ, "bandpass", fs=SAMPLE_RATE, output="sos")
    narrowband = soxr.resample(signal.sosfilt(bandpass, samples), SAMPLE_RATE, TELEPHONE_SAMPLE_RATE)
    peak = np.abs(narrowband).max()
    codes = np.round(MAX_MU_LAW_CODE * np.log1p(MU * np.abs(narrowband) / peak) / np.log(MU + 1))
    expanded = peak * np.sign(narrowband) * np.expm1(codes / MAX_MU_LAW_CODE * np.log(MU + 1)) / MU
    return soxr.resample(expanded, TELEPHONE_SAMPLE_RATE, SAMPLE_RATE)
