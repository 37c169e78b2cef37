"""The speaker cache and the final clustering, on embeddings drawn at random around known centroids."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minutary_engine.diarization.cache import CACHE_CONFIG, SpeakerCache
from minutary_engine.diarization.diarizer import ClusteringDiarizer
from support.subsegments import generate_speaker_sequence, generate_subsegments


def diarize_subsegments(subsegments, speaker_count=None):
    """Return the final speaker ids, renumbered in order of first appearance."""
    diarizer = ClusteringDiarizer(speaker_count)
    for subsegment in subsegments:
        diarizer.assign_provisional_speaker(subsegment)
    speaker_ids = diarizer.assign_speakers(subsegments, [], speaker_count, None)
    arrival_order = list(dict.fromkeys(speaker_ids))
    return [arrival_order.index(speaker_id) for speaker_id in speaker_ids]


@pytest.mark.parametrize("speaker_count", [1, 2, 5, 12, 20])
def test_diarizer_finds_number_of_speakers(speaker_count):
    expected = generate_speaker_sequence(speaker_count, 200)
    assert diarize_subsegments(generate_subsegments(expected)) == expected


@pytest.mark.parametrize(("cross_speaker_similarity", "quality"), [(0.65, 1), (0, 0.45)])
def test_diarizer_handles_shared_channel_and_noisy_room(cross_speaker_similarity, quality):
    # Two speakers in the first case are more similar than one speaker's subsegments are in the second.
    expected = generate_speaker_sequence(2, 150)
    subsegments = generate_subsegments(expected, cross_speaker_similarity=cross_speaker_similarity, quality=quality)
    assert diarize_subsegments(subsegments) == expected


@pytest.mark.parametrize("seconds", [0.6, 2])
def test_diarizer_separates_speaker_with_one_turn(seconds):
    expected = [*generate_speaker_sequence(2, 20), 2, 0, 1]
    subsegments = generate_subsegments(expected, cross_speaker_similarity=0, seconds_by_index={22: seconds})
    assert diarize_subsegments(subsegments) == expected


def test_speaker_cache_keeps_size_and_ids_for_hours():
    expected = generate_speaker_sequence(4, 2400)
    subsegments = generate_subsegments(expected)
    cache = SpeakerCache()
    speaker_ids = [cache.assign_speaker(subsegment) for subsegment in subsegments[:400]]
    early_size = len(pickle.dumps(cache))
    speaker_ids += [cache.assign_speaker(subsegment) for subsegment in subsegments[400:]]
    assert speaker_ids == expected
    assert len(cache.clusters) == CACHE_CONFIG.max_cluster_count
    assert len(pickle.dumps(cache)) < 1.1 * early_size


def test_diarizer_does_not_split_speaker_on_repeated_audio():
    speaker_ids = [*generate_speaker_sequence(2, 40), 2, 2, 2, 2, 2]
    originals = generate_subsegments(speaker_ids, quality=0.7)
    subsegments = []
    for repetition in range(12):
        for original in originals:
            subsegments.append(replace(original, words=(original.words[0].shift_times(600 * repetition),)))
    assert diarize_subsegments(subsegments) == speaker_ids * 12


@pytest.mark.parametrize("speaker_count", [1, 2, 3])
def test_given_speaker_count_holds_in_both_passes(speaker_count):
    subsegments = generate_subsegments(generate_speaker_sequence(3, 40))
    diarizer = ClusteringDiarizer(speaker_count)
    assert len({diarizer.assign_provisional_speaker(subsegment) for subsegment in subsegments}) == speaker_count
    assert len(set(diarizer.assign_speakers(subsegments, [], speaker_count, None))) == speaker_count


def test_given_speaker_count_separates_similar_voices():
    expected = generate_speaker_sequence(2, 100)
    subsegments = generate_subsegments(expected, cross_speaker_similarity=0.85)
    assert set(diarize_subsegments(subsegments)) == {0}
    assert np.mean(np.equal(diarize_subsegments(subsegments, speaker_count=2), expected)) > 0.95


@given(st.lists(st.tuples(st.integers(0, 3), st.floats(0.08, 5)), max_size=12), st.none() | st.integers(1, 6))
def test_diarizer_assigns_every_subsegment_of_short_meeting(turns, speaker_count):
    true_ids = [speaker_id for speaker_id, _ in turns]
    seconds_by_index = {index: seconds for index, (_, seconds) in enumerate(turns)}
    subsegments = generate_subsegments(true_ids, seconds_by_index=seconds_by_index) if turns else []
    speaker_ids = diarize_subsegments(subsegments, speaker_count)
    assert len(speaker_ids) == len(subsegments)
    assert len(set(speaker_ids)) <= (speaker_count or len(subsegments))
