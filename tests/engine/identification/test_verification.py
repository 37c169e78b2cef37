"""Names under a speaker count that is lower than the number of voices."""

import numpy as np
import pytest

from minutary_engine.arrays import normalize_l2
from minutary_engine.diarization.diarizer import ClusteringDiarizer
from minutary_engine.identification.roster import Roster, identify_speakers
from minutary_engine.identification.voiceprint import Voiceprint
from minutary_engine.subsegment import EmbeddingModel
from support.subsegments import generate_subsegments

TRUE_IDS = [0, 1] * 20 + [2] * 6


def enroll_speakers(subsegments, true_ids_by_name):
    """Return a roster in which each person's voiceprint is the mean of the given true speakers' embeddings."""
    embeddings = np.stack([subsegment.embeddings[EmbeddingModel.DOWNLOADED] for subsegment in subsegments])
    return Roster(
        {
            name: [Voiceprint("a model", normalize_l2(embeddings[np.isin(TRUE_IDS, true_ids)].sum(axis=0)), 20, 0)]
            for name, true_ids in true_ids_by_name.items()
        }
    )


def identify_true_speakers(true_ids_by_name, speaker_count, cross_speaker_similarity=0.2):
    """Return the set of names that each true speaker's subsegments get, and the resulting number of speakers."""
    subsegments = generate_subsegments(TRUE_IDS, cross_speaker_similarity=cross_speaker_similarity)
    roster = enroll_speakers(subsegments, true_ids_by_name)
    diarizer = ClusteringDiarizer(speaker_count)
    for subsegment in subsegments:
        diarizer.assign_provisional_speaker(subsegment)
    speaker_ids = diarizer.assign_speakers(subsegments, [], speaker_count, roster)
    names = identify_speakers(list(zip(speaker_ids, subsegments, strict=True)), roster)
    name_sets = [set(), set(), set()]
    for true_id, speaker_id in zip(TRUE_IDS, speaker_ids, strict=True):
        name_sets[true_id].add(names.get(speaker_id))
    return name_sets, len(set(speaker_ids))


def test_low_speaker_count_does_not_give_guest_a_name():
    assert identify_true_speakers({"Ann": [0], "Bo": [1]}, 2) == ([{"Ann"}, {"Bo"}, {None}], 3)


def test_low_speaker_count_does_not_give_colleague_another_name():
    assert identify_true_speakers({"Ann": [0], "Bo": [1], "Cy": [2]}, 2) == ([{"Ann"}, {"Bo"}, {"Cy"}], 3)


@pytest.mark.parametrize("speaker_count", [1, 2])
def test_low_speaker_count_leaves_all_guests_unnamed(speaker_count):
    name_sets, _ = identify_true_speakers({"Ann": [0]}, speaker_count)
    assert name_sets[1:] == [{None}, {None}]


def test_speaker_count_merges_clusters_that_match_one_person():
    assert identify_true_speakers({"Ann": [0, 1, 2]}, 1, cross_speaker_similarity=0.5) == ([{"Ann"}] * 3, 1)
