"""The spectral features that the models take, one vector for each mel frame."""

from functools import cache

import kaldi_native_fbank as kaldi
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft

from minutary_engine.arrays import Floats
from minutary_engine.audio import MEL_FRAME_SAMPLES, SAMPLE_RATE

# The front end with which Parakeet was trained.
MEL_BIN_COUNT = 128
FFT_SIZE = 512
FFT_WINDOW_SAMPLES = 400
PREEMPHASIS = np.float32(0.97)
LOG_FLOOR = np.float32(2**-24)

KALDI_BIN_COUNT = 80


def compute_log_mel(samples: Floats) -> Floats:
    """Return Parakeet's log-mel spectrogram [mel frames, MEL_BIN_COUNT], before mean and variance normalization."""
    emphasized = np.append(samples[:1], samples[1:] - PREEMPHASIS * samples[:-1])
    centered = np.pad(emphasized, FFT_WINDOW_SAMPLES // 2)
    frame_count = len(samples) // MEL_FRAME_SAMPLES
    frames = sliding_window_view(centered, FFT_WINDOW_SAMPLES)[::MEL_FRAME_SAMPLES][:frame_count]
    spectrum = rfft(frames * np.hanning(FFT_WINDOW_SAMPLES).astype(np.float32), FFT_SIZE)
    return np.log((spectrum.real**2 + spectrum.imag**2) @ _build_mel_filters() + LOG_FLOOR)


def compute_kaldi_filterbanks(samples: Floats) -> Floats:
    """Return Kaldi's filterbank features [mel frames, KALDI_BIN_COUNT], as 3D-Speaker's models take them."""
    options = kaldi.FbankOptions()
    options.frame_opts.dither = 0
    options.frame_opts.snip_edges = False
    options.mel_opts.num_bins = KALDI_BIN_COUNT
    extractor = kaldi.OnlineFbank(options)
    extractor.accept_waveform(SAMPLE_RATE, samples.tolist())
    extractor.input_finished()
    return np.stack([extractor.get_frame(index) for index in range(extractor.num_frames_ready)])


@cache
def _build_mel_filters() -> Floats:
    """Return librosa's mel filters, [FFT bins, MEL_BIN_COUNT]."""
    options = kaldi.MelBanksOptions()
    options.num_bins = MEL_BIN_COUNT
    options.low_freq = 0
    options.is_librosa = True
    filters = kaldi.MelBanks(options, kaldi.FrameExtractionOptions(), 1.0)
    return np.array(filters.get_matrix(), np.float32).T
