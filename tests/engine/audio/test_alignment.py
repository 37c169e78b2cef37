import numpy as np
import pytest

from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.audio.alignment import align_channels
from minutary_engine.audio.mixing import downmix_blocks

NOISE = np.random.default_rng(0).normal(0, 0.1, (2, 25 * SAMPLE_RATE + 123)).astype(np.float32)


def split_into_blocks(channels):
    return np.split(np.asarray(channels), range(SAMPLE_RATE, len(channels[0]), SAMPLE_RATE), axis=1)


def delay_samples(samples, seconds):
    return np.pad(samples, (round(seconds * SAMPLE_RATE), 0))[: len(samples)]


@pytest.mark.parametrize(("delay_seconds", "gain"), [(0.03, 1), (0.3, 3), (0.3, -1), (1.5, 0.5)])
def test_downmix_aligns_delayed_copy_with_its_source(delay_seconds, gain):
    channels = [gain * delay_samples(NOISE[0], delay_seconds), NOISE[0]]
    mixture = np.concatenate(list(downmix_blocks(split_into_blocks(channels), 2)))
    assert len(mixture) == len(NOISE[0])
    end = -2 * SAMPLE_RATE
    np.testing.assert_allclose(np.abs(mixture[:end]), np.abs(NOISE[0, :end]) * (1 + abs(gain)) / 2, atol=1e-6)


@pytest.mark.parametrize("second_channel", [NOISE[1], delay_samples(NOISE[0], 0.003), 0 * NOISE[0]])
def test_align_channels_keeps_unrelated_adjacent_and_silent_channels(second_channel):
    channels = [NOISE[0], second_channel]
    np.testing.assert_array_equal(np.hstack(list(align_channels(split_into_blocks(channels), 2))), channels)
