import numpy as np
import pytest
import soundfile

from minutary_engine.audio import SAMPLE_RATE, parts
from minutary_engine.audio.parts import AudioParts
from minutary_engine.errors import AudioError

NOISE = np.random.default_rng(0).uniform(-0.5, 0.5, (2, 3 * SAMPLE_RATE)).astype(np.float32)
SPLIT_INDEX = 20_000


def write_parts(directory, *part_samples):
    paths = [directory / f"{index}.wav" for index in range(len(part_samples))]
    for path, samples in zip(paths, part_samples, strict=True):
        soundfile.write(path, samples.T, SAMPLE_RATE, "FLOAT")
    return paths


def test_audio_parts_concatenates_channels_without_gap(tmp_path):
    audio = AudioParts(write_parts(tmp_path, NOISE[:, :SPLIT_INDEX], NOISE[:, SPLIT_INDEX:]))
    assert audio.duration == 3
    np.testing.assert_array_equal(list(audio.read_channel_blocks()), np.split(NOISE, 3, axis=1))


def test_audio_parts_downmixes_if_channel_counts_differ(tmp_path):
    mixture = NOISE.mean(axis=0)
    audio = AudioParts(write_parts(tmp_path, mixture[:SPLIT_INDEX], NOISE[:, SPLIT_INDEX:]))
    np.testing.assert_allclose(np.hstack(list(audio.read_channel_blocks())), [mixture], atol=1e-6)


def test_audio_parts_limits_total_duration(tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "MAX_RECORDING_SECONDS", 5)
    with pytest.raises(AudioError, match="other parts are longer than the limit"):
        AudioParts(write_parts(tmp_path, NOISE, NOISE))
