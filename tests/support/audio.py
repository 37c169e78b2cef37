"""Writes media files, and compares signals."""

from fractions import Fraction

import av
import numpy as np
import soxr
from scipy.signal import correlate, fftconvolve

from minutary_engine.audio import SAMPLE_RATE


def write_media_file(
    path, codec, tracks, *, sample_rate=48000, with_video=False, gap_seconds=0, delay_seconds=0, tags=None
):
    """Write mono tracks in any container. The timestamps of each track jump by `gap_seconds` at its midpoint.

    The audio starts `delay_seconds` after timestamp 0, at which the video starts.
    """
    frame_length = sample_rate // 10
    with av.open(path, "w") as container:
        container.metadata.update(tags or {})
        video_stream = container.add_stream("mpeg4", rate=1, width=64, height=64) if with_video else None
        audio_streams = [container.add_stream(codec, rate=sample_rate, layout="mono") for _ in tracks]
        if video_stream:
            container.mux(video_stream.encode(av.VideoFrame(64, 64, "yuv420p")))
            container.mux(video_stream.encode(None))
        for stream, track in zip(audio_streams, tracks, strict=True):
            samples = soxr.resample(track, SAMPLE_RATE, sample_rate)
            for start in range(0, len(samples), frame_length):
                frame = av.AudioFrame.from_ndarray(samples[None, start : start + frame_length], "flt", "mono")
                frame.sample_rate = sample_rate
                frame.time_base = Fraction(1, sample_rate)
                offset_seconds = delay_seconds if start < len(samples) / 2 else delay_seconds + gap_seconds
                frame.pts = start + offset_seconds * sample_rate
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
    return path


def compute_peak_correlation(actual, expected):
    """Return the largest normalized cross-correlation at any lag: 1 for the same signal, near 0 for unrelated ones."""
    return np.abs(correlate(actual, expected)).max() / np.linalg.norm(actual) / np.linalg.norm(expected)


def add_reverberation(samples, level_db, seed):
    """Return `samples` as a distant microphone receives them: through a random impulse response, at `level_db`."""
    sample_count = SAMPLE_RATE // 4
    impulse_response = np.random.default_rng(seed).normal(size=sample_count) * np.geomspace(1, 0.01, sample_count)
    reverberant = fftconvolve(samples, impulse_response)[: len(samples)]
    return (reverberant * samples.std() / reverberant.std() * 10 ** (level_db / 20)).astype(np.float32)
