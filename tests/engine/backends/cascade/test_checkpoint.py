import pickle

import numpy as np
import pytest

from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.audio.chunk import AudioChunk
from minutary_engine.audio.windows import Window
from minutary_engine.backends.cascade import checkpoint
from minutary_engine.backends.cascade.checkpoint import cache_window_results
from minutary_engine.backends.cascade.window import WindowProcessor, WindowResult
from support.transcription import transcribe_samples

WINDOW = Window(AudioChunk.from_samples(np.ones(SAMPLE_RATE, np.float32)), 0, 1)
# An entry as 0.2.0 wrote it: a key, and an instance of a class that no longer exists.
VERSION_0_2_ENTRY = (
    pickle.PROTO + b"\x04" + pickle.SHORT_BINBYTES + b"\x20" + bytes(32)
    + pickle.GLOBAL + b"minutary_engine.listening\nPassage\n" + pickle.EMPTY_TUPLE + pickle.NEWOBJ
    + pickle.TUPLE2 + pickle.STOP
)  # fmt: skip


def is_window_cached(path, settings="settings"):
    """Process `WINDOW` with the checkpoint `path`, and return whether its result came from the file."""
    processed_windows = []

    def process_window(window):
        processed_windows.append(window)
        return WindowResult(window.start, subsegments=[])

    with cache_window_results(process_window, path, settings) as cached_process_window:
        assert cached_process_window(WINDOW) == WindowResult(0, subsegments=[])
    return not processed_windows


@pytest.fixture
def checkpoint_path(tmp_path):
    return tmp_path / "checkpoint"


def test_killed_job_resumes_from_checkpoint(builtin_engine, simulated_meeting, checkpoint_path, monkeypatch):
    samples = np.tile(simulated_meeting.samples, 2)
    expected = transcribe_samples(builtin_engine, samples, checkpoint_path=checkpoint_path)
    checkpoint_path.write_bytes(checkpoint_path.read_bytes()[:-100])
    processed_windows = []
    process_window = WindowProcessor.process_window

    def record_and_process_window(processor, window):
        processed_windows.append(window)
        return process_window(processor, window)

    monkeypatch.setattr(WindowProcessor, "process_window", record_and_process_window)
    assert transcribe_samples(builtin_engine, samples, checkpoint_path=checkpoint_path) == expected
    assert len(processed_windows) == 1


def test_checkpoint_of_version_0_2_is_replaced(checkpoint_path):
    checkpoint_path.write_bytes(VERSION_0_2_ENTRY)
    assert not is_window_cached(checkpoint_path)
    assert b"Passage" not in checkpoint_path.read_bytes()
    assert is_window_cached(checkpoint_path)


def test_checkpoint_of_other_engine_code_is_ignored(checkpoint_path, monkeypatch):
    assert not is_window_cached(checkpoint_path)
    monkeypatch.setattr(checkpoint, "compute_engine_hash", lambda: "0" * 12)
    assert not is_window_cached(checkpoint_path)


def test_checkpoint_with_other_settings_is_ignored(checkpoint_path):
    assert not is_window_cached(checkpoint_path)
    assert not is_window_cached(checkpoint_path, "other settings")
    assert is_window_cached(checkpoint_path)
