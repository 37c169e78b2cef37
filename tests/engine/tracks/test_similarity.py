import numpy as np
import pytest

from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.tracks.similarity import TrackSimilarity
from support.audio import add_reverberation
from support.speech import synthesize_speech


def synthesize_vote(speaker):
    """Return 4 s with the speech from 1 s."""
    return np.pad(synthesize_speech(speaker, "Yes, I agree."), (SAMPLE_RATE, 3 * SAMPLE_RATE))[: 4 * SAMPLE_RATE]


def compare_tracks(first, second, block_count=1):
    similarity = TrackSimilarity(2)
    for block in np.array_split(np.stack([first, second]), block_count, axis=1):
        similarity.feed(block)
    similarity.finish()
    return [similarity.is_same_sound(0, 1, 1, 2.5), similarity.is_same_sound(1, 0, 1, 2.5)]


@pytest.mark.parametrize(("delay_seconds", "block_count"), [(0, 1), (0.3, 37)])
def test_reverberant_delayed_copy_is_same_sound(delay_seconds, block_count):
    source = synthesize_vote("John")
    copy = np.roll(add_reverberation(source, -10, seed=0), round(delay_seconds * SAMPLE_RATE))
    assert compare_tracks(source, copy, block_count) == [True, True]


def test_same_words_of_two_people_are_not_same_sound_despite_bleed():
    john = synthesize_vote("John")
    lisa = synthesize_vote("Lisa")
    tracks = [john + add_reverberation(lisa, -15, seed=0), lisa + add_reverberation(john, -15, seed=1)]
    assert compare_tracks(*tracks) == [False, False]


def test_silence_is_not_same_sound():
    assert compare_tracks(synthesize_vote("John"), np.zeros(4 * SAMPLE_RATE)) == [False, False]
