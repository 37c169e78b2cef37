"""The rules of identification, on embeddings with known cosine similarities."""

import numpy as np
import pytest

from minutary_engine.arrays import normalize_l2
from minutary_engine.diarization.diarizer import ClusteringDiarizer
from minutary_engine.identification.roster import Roster, identify_speakers
from minutary_engine.identification.voiceprint import Voiceprint
from minutary_engine.models.sources import BUILT_IN_MODEL_PREFIX
from minutary_engine.subsegment import EmbeddingModel
from support.subsegments import generate_speaker_sequence, generate_subsegments

AXES = np.eye(8)


def make_voiceprint(embedding, model_name="a model", narrowband_fraction=0):
    return Voiceprint(model_name, embedding, 20, narrowband_fraction)


def make_embedding_near(axis, similarity):
    """Return a unit vector with `similarity` to `AXES[axis]`, and the rest along the last axis."""
    return similarity * AXES[axis] + (1 - similarity**2) ** 0.5 * AXES[-1]


def identify_single_speaker(roster, embedding):
    [name] = roster.identify_embeddings(embedding[None])
    return name


PEOPLE = {name: [make_voiceprint(AXES[axis])] for axis, name in enumerate(["Ann", "Bo", "Cy"])}


def test_roster_does_not_name_guest_by_elimination():
    embeddings = np.stack([make_embedding_near(0, 0.8), make_embedding_near(1, 0.4)])
    assert Roster(PEOPLE, ["Ann", "Bo"]).identify_embeddings(embeddings) == ["Ann", None]


def test_roster_gives_name_only_to_closest_speaker():
    embeddings = np.stack([make_embedding_near(0, 0.65), make_embedding_near(0, 0.9)])
    assert Roster(PEOPLE).identify_embeddings(embeddings) == [None, "Ann"]


def test_roster_leaves_ambiguous_speaker_unnamed():
    assert identify_single_speaker(Roster(PEOPLE), normalize_l2(AXES[0] + 0.98 * AXES[1])) is None


def test_roster_does_not_give_attendee_name_to_unlisted_colleague():
    embedding = normalize_l2(0.6 * AXES[0] + 0.8 * AXES[2])
    assert identify_single_speaker(Roster(PEOPLE, ["Ann"]), embedding) is None
    assert identify_single_speaker(Roster(PEOPLE), embedding) == "Cy"


def test_roster_matches_each_long_sample_separately():
    roster = Roster({"Ann": [make_voiceprint(AXES[0]), make_voiceprint(AXES[1])]})
    assert identify_single_speaker(roster, make_embedding_near(1, 0.6)) == "Ann"


@pytest.mark.parametrize(("similarity", "expected"), [(0.7, None), (0.8, "Ann")])
def test_roster_raises_threshold_for_narrowband_sample(similarity, expected):
    roster = Roster({"Ann": [make_voiceprint(AXES[0], narrowband_fraction=1)]})
    assert identify_single_speaker(roster, make_embedding_near(0, similarity)) == expected


@pytest.mark.parametrize(("model_name", "expected"), [("a model", "Ann"), (f"{BUILT_IN_MODEL_PREFIX} (0)", None)])
def test_roster_threshold_depends_on_model(model_name, expected):
    roster = Roster({"Ann": [make_voiceprint(AXES[0], model_name)]})
    assert identify_single_speaker(roster, make_embedding_near(0, 0.6)) == expected


def test_roster_rejects_mixed_models():
    with pytest.raises(ValueError, match="one model"):
        Roster({**PEOPLE, "Di": [make_voiceprint(AXES[3], "another model")]})


def test_attendees_separate_voices_that_clustering_would_merge():
    true_ids = generate_speaker_sequence(2, 200)
    true_names = [["Ann", "Bo"][speaker_id] for speaker_id in true_ids]
    all_subsegments = generate_subsegments(true_ids, cross_speaker_similarity=0.78)
    embedding_sums = {"Ann": 0, "Bo": 0}
    for name, subsegment in zip(true_names[:100], all_subsegments[:100], strict=True):
        embedding_sums[name] += subsegment.embeddings[EmbeddingModel.DOWNLOADED]
    people = {name: [make_voiceprint(normalize_l2(total))] for name, total in embedding_sums.items()}
    roster = Roster(people, ["Ann", "Bo", "Silent"])

    subsegments = all_subsegments[100:]
    diarizer = ClusteringDiarizer()
    for subsegment in subsegments:
        diarizer.assign_provisional_speaker(subsegment)
    assert set(diarizer.assign_speakers(subsegments, [], None, None)) == {0}

    speaker_ids = diarizer.assign_speakers(subsegments, [], None, roster)
    names = identify_speakers(list(zip(speaker_ids, subsegments, strict=True)), roster)
    is_correct = [names[speaker_id] == name for speaker_id, name in zip(speaker_ids, true_names[100:], strict=True)]
    assert np.mean(is_correct) > 0.95


@pytest.mark.parametrize(
    ("attendees", "similarity", "expected"), [(None, 0.56, None), (None, 0.65, "Ann"), (["Ann", "Bo"], 0.56, "Ann")]
)
def test_roster_threshold_rises_with_candidate_count(attendees, similarity, expected):
    people = PEOPLE | {str(number): [make_voiceprint(AXES[3])] for number in range(300)}
    assert identify_single_speaker(Roster(people, attendees), make_embedding_near(0, similarity)) == expected


@pytest.mark.parametrize(("cohort_similarity", "expected"), [(0.1, "Ann"), (0.5, None)])
def test_roster_requires_margin_over_cohort(cohort_similarity, expected):
    people = {"Ann": [make_voiceprint(make_embedding_near(0, 0.83))]}
    for axis in range(1, 6):
        people[str(axis)] = [make_voiceprint(make_embedding_near(axis, (1 - cohort_similarity**2) ** 0.5))]
    assert identify_single_speaker(Roster(people, ["Ann"]), AXES[-1]) == expected
