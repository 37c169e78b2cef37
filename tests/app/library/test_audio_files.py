import numpy as np
import pytest
import soundfile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from minutary_app.library.audio_files import count_intact_samples, silence_passage
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.audio.decoding import read
from support.erasure_tokens import write_track

# More than 128 FLAC frames, so that their numbers take two bytes.
SAMPLES = (8000 * np.sin(np.arange(10 * SAMPLE_RATE + 77) / 9) + 9000).astype(np.int16)


@pytest.fixture(params=[".flac", ".wav"])
def track_path(request, tmp_path):
    path = tmp_path / f"track{request.param}"
    write_track(path, SAMPLES)
    return path


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, 11 * 128), st.integers(1, 300)), min_size=1, max_size=2))
def test_silence_passage_zeroes_exactly_its_samples(track_path, passages):
    write_track(track_path, SAMPLES)
    expected_samples = SAMPLES.copy()
    for start, length in passages:  # In 128ths of a second, which floats represent exactly.
        silence_passage(track_path, (start / 128, (start + length) / 128))
        expected_samples[start * SAMPLE_RATE // 128 : (start + length) * SAMPLE_RATE // 128] = 0
    assert np.array_equal(soundfile.read(track_path, dtype="int16")[0], expected_samples)
    assert np.array_equal(read(track_path) * 32768, expected_samples)
    assert np.array_equal(soundfile.read(track_path, dtype="int16", start=150_000)[0], expected_samples[150_000:])
    assert count_intact_samples(track_path) == len(SAMPLES)


def test_truncated_file_is_detected_and_can_be_silenced(track_path):
    track_path.write_bytes(track_path.read_bytes()[: track_path.stat().st_size // 2])
    assert count_intact_samples(track_path) is None
    silence_passage(track_path, (1, 2))
    expected_samples = SAMPLES[: 4 * SAMPLE_RATE].copy()
    expected_samples[SAMPLE_RATE : 2 * SAMPLE_RATE] = 0
    assert np.array_equal(read(track_path)[: 4 * SAMPLE_RATE] * 32768, expected_samples)


def test_unreadable_file_is_deleted_instead_of_silenced(track_path):
    track_path.write_bytes(b"no header" * 100)
    silence_passage(track_path, (1, 2))
    assert not track_path.exists()


def test_flac_with_flipped_byte_is_not_intact(tmp_path):
    path = tmp_path / "track.flac"
    write_track(path, SAMPLES)
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 0xFF
    path.write_bytes(content)
    assert count_intact_samples(path) is None
