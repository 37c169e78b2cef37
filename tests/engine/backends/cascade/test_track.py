from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.backends.cascade.track import TrackPipeline
from minutary_engine.backends.cascade.window import WindowResult
from minutary_engine.diarization.diarizer import ClusteringDiarizer
from minutary_engine.workers import WORKER_COUNT


class ConstantSpeechVad:
    def detect_speech(self, chunk):
        return replace(chunk, vad_probabilities=np.ones(len(chunk), np.float32))


@pytest.mark.parametrize("expects_whisper", [False, True])
def test_track_pipeline_lengthens_windows_for_whisper(expects_whisper):
    window_lengths = []

    def process_window(window):
        window_lengths.append(len(window.audio))
        return WindowResult(window.start, subsegments=[], whisper_seconds={"zh": 15})

    noise = np.random.default_rng(0).standard_normal(10 * SAMPLE_RATE, np.float32)
    with ThreadPoolExecutor(1) as pool:
        track = TrackPipeline(
            ConstantSpeechVad(), process_window, ClusteringDiarizer(), pool, expects_whisper=expects_whisper
        )
        for _ in range(50):
            track.feed(noise)
        track.finish()
    is_long = [length > 2400 for length in window_lengths[:12]]
    assert is_long == [expects_whisper] * WORKER_COUNT + [True] * (12 - WORKER_COUNT)
