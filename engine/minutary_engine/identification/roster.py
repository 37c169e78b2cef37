"""Open-set identification against enrolled people. A speaker stays unnamed when in doubt.

In SpeakerLM's terms, no roster is No-Regist, a roster of those present is Match-Regist, and a larger one Over-Regist.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from minutary_engine.arrays import Floats, Ints, normalize_l2
from minutary_engine.identification.voiceprint import THRESHOLDS_BY_MODEL, Voiceprint, pool_voiceprints
from minutary_engine.subsegment import AttributedSubsegments, Embeddings, compute_duration_weight
from minutary_engine.transcript import Seconds, SpeakerId


@dataclass(frozen=True, slots=True)
class IdentificationConfig:
    """A margin is the amount by which a cosine similarity exceeds its threshold."""

    # A sample this long is also matched by itself, as it may come from another microphone.
    min_standalone_sample_seconds: Seconds = 8
    simulated_narrowband_fraction: float = 0.8  # How narrowband a simulated telephone sample counts as.
    min_lead: float = 0.04  # Of the best person's margin over the next one's.
    # On a shared channel, many people are close. So the best margin must also exceed `cohort_offset` plus half the mean
    # margin of the next `cohort_size` people.
    cohort_offset: float = 0.08
    cohort_size: int = 5
    absent_cohort_margin: float = -0.4  # Fills the cohort of a small roster.
    full_certainty: float = 0.08  # The certainty at which an identity has its full effect on clustering.


IDENTIFICATION_CONFIG = IdentificationConfig()


class Roster:
    """The enrolled people, each with at least one voiceprint, and the attendees if they are known.

    Only attendees are then candidates for a name. The others stay in the cohort, so that a colleague who is not listed
    does not get an attendee's name.
    """

    def __init__(
        self, voiceprints_by_name: Mapping[str, Sequence[Voiceprint]], attendees: Collection[str] | None = None
    ) -> None:
        self.names = list(voiceprints_by_name)
        self.attendee_count = len(attendees or ())
        voiceprints = [voiceprint for own in voiceprints_by_name.values() for voiceprint in own]
        models = {(voiceprint.model_name, len(voiceprint.embedding)) for voiceprint in voiceprints}
        if len(models) != 1:
            raise ValueError("A roster needs voiceprints, all from one model.")
        [(self.model_name, self.embedding_size)] = models
        self._model = voiceprints[0].model
        self._is_candidate = np.array([attendees is None or name in attendees for name in self.names], bool)

        templates_by_person = [_build_templates(own) for own in voiceprints_by_name.values()]
        templates = [template for own in templates_by_person for template in own]
        self._first_template_indices = np.cumsum([0, *map(len, templates_by_person)])[:-1]
        self._template_embeddings = np.array([template.embedding for template in templates], np.float32)
        thresholds = THRESHOLDS_BY_MODEL[self._model]
        candidate_count = int(self._is_candidate.sum())
        self._template_thresholds = np.array(
            [thresholds.compute_threshold(candidate_count, template.narrowband_fraction) for template in templates]
        )

    def get_candidate_embeddings(self) -> dict[str, Floats]:
        """Return each candidate's pooled embedding by name."""
        return {
            self.names[index]: self._template_embeddings[self._first_template_indices[index]]
            for index in np.flatnonzero(self._is_candidate)
        }

    def select_embedding(self, embeddings: Embeddings) -> Floats:
        """Return the embedding from this roster's model, or zeros if the speech was too short to have one."""
        if self._model in embeddings:
            return embeddings[self._model]
        return np.zeros(self.embedding_size)

    def compute_score_margins(self, embeddings: Floats) -> Floats:
        """Return [speakers, people]: the best margin of each of `embeddings` over each person's templates."""
        similarities = normalize_l2(embeddings).astype(np.float32) @ self._template_embeddings.T
        return np.maximum.reduceat(similarities - self._template_thresholds, self._first_template_indices, axis=1)

    def identify_embeddings(self, embeddings: Floats) -> list[str | None]:
        """Name each speaker of one meeting. Nobody is named by elimination, and no name is given twice."""
        person_indices, certainties = self._find_closest_people(embeddings)
        names: list[str | None] = [None] * len(embeddings)
        for index in np.argsort(-certainties):
            name = self.names[person_indices[index]]
            if certainties[index] > 0 and name not in names:
                names[index] = name
        return names

    def list_plausible_names(self, embedding: Floats, margin_tolerance: float) -> list[str]:
        """Return the person whom `embedding` matches; else those whose margin is above `-margin_tolerance`."""
        [name] = self.identify_embeddings(embedding[None])
        if name:
            return [name]
        [margins] = self.compute_score_margins(embedding[None])
        return [self.names[index] for index in np.flatnonzero(margins > -margin_tolerance)]

    def compute_identity_affinities(self, embeddings: Floats) -> Floats:
        """Return [speakers, speakers]: toward 1 where both are surely one candidate, toward -1 where they are two."""
        person_indices, certainties = self._find_closest_people(embeddings)
        weights = np.clip(certainties / IDENTIFICATION_CONFIG.full_certainty, 0, 1)
        signs = np.where(person_indices[:, None] == person_indices, 1, -1)
        return np.outer(weights, weights) * signs

    def _find_closest_people(self, embeddings: Floats) -> tuple[Ints, Floats]:
        """Return the index of each embedding's closest person, and a certainty that is positive for a match."""
        config = IDENTIFICATION_CONFIG
        margins = self.compute_score_margins(embeddings)
        padded_margins = np.pad(margins, ((0, 0), (config.cohort_size, 0)), constant_values=config.absent_cohort_margin)
        ranked_margins = np.sort(padded_margins, axis=1)
        cohort_margins = ranked_margins[:, -1 - config.cohort_size : -1]
        required_margins = np.maximum(
            ranked_margins[:, -2] + config.min_lead, cohort_margins.mean(axis=1) / 2 + config.cohort_offset
        ).clip(0)
        person_indices = margins.argmax(axis=1)
        certainties = np.where(self._is_candidate[person_indices], ranked_margins[:, -1] - required_margins, -1)
        return person_indices, certainties


def identify_speakers(attributed_subsegments: AttributedSubsegments, roster: Roster) -> dict[SpeakerId, str]:
    """Return the names of the speakers who are surely people on `roster`."""
    names = roster.identify_embeddings(sum_embeddings_by_speaker(attributed_subsegments, roster))
    return {speaker_id: name for speaker_id, name in enumerate(names) if name}


def sum_embeddings_by_speaker(attributed_subsegments: AttributedSubsegments, roster: Roster) -> Floats:
    """Return [speakers, embedding size]: the duration-weighted sums of the embeddings from `roster`'s model."""
    speaker_count = max((speaker_id + 1 for speaker_id, _ in attributed_subsegments), default=0)
    embedding_sums = np.zeros((speaker_count, roster.embedding_size))
    for speaker_id, subsegment in attributed_subsegments:
        weight = compute_duration_weight(subsegment.speech_seconds)
        embedding_sums[speaker_id] += weight * roster.select_embedding(subsegment.embeddings)
    return embedding_sums


def _build_templates(voiceprints: Sequence[Voiceprint]) -> list[Voiceprint]:
    """Return all that a speaker is compared with for one person. The first is of their samples pooled."""
    config = IDENTIFICATION_CONFIG
    pooled = pool_voiceprints(voiceprints) if len(voiceprints) > 1 else voiceprints[0]
    templates = [pooled]
    if pooled.telephone_embedding is not None:
        fraction = config.simulated_narrowband_fraction
        templates.append(Voiceprint(pooled.model_name, pooled.telephone_embedding, pooled.speech_seconds, fraction))
    for voiceprint in voiceprints:
        if voiceprint is not pooled and voiceprint.speech_seconds >= config.min_standalone_sample_seconds:
            templates.append(voiceprint)
    return templates
