"""The speakers that the speech-LLM chooses among: those whom the cascade found, and those who are enrolled."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from minutary_engine.arrays import Floats, normalize_l2
from minutary_engine.subsegment import AttributedSubsegments, EmbeddingModel, compute_duration_weight
from minutary_engine.transcript import Seconds, SpeakerId

MAX_ABSENT_SPEAKERS = 50  # SpeakerLM's limit on the enrolled speakers in a prompt who do not speak


@dataclass(frozen=True, slots=True)
class EnrolledSpeaker:
    """A named speaker in the prompt, for whom the speaker token at `speaker_index` stands."""

    speaker_index: int
    name: str
    embedding: Floats


class TrackSpeakers:
    """The speakers of a whole track, in order of arrival, as the cascade's final clustering assigned them."""

    def __init__(self, attributed_subsegments: AttributedSubsegments) -> None:
        self.speech_seconds: dict[SpeakerId, Seconds] = defaultdict(float)
        self.embedding_sums: dict[EmbeddingModel, dict[SpeakerId, Floats]] = {model: {} for model in EmbeddingModel}
        for speaker_id, subsegment in sort_subsegments(attributed_subsegments):
            self.speech_seconds[speaker_id] += subsegment.speech_seconds
            weight = compute_duration_weight(subsegment.speech_seconds)
            for model, embedding in subsegment.embeddings.items():
                sums = self.embedding_sums[model]
                sums[speaker_id] = sums.get(speaker_id, 0) + weight * embedding

    def __len__(self) -> int:
        return len(self.speech_seconds)

    def select_candidates(self, clip_subsegments: AttributedSubsegments, max_count: int) -> list[SpeakerId]:
        """Return at most `max_count` speakers, in order of arrival.

        Those who speak in `clip_subsegments` have priority, and then those with the most speech.
        """
        present_ids = {speaker_id for speaker_id, _ in clip_subsegments}
        ranked_ids = sorted(
            self.speech_seconds,
            key=lambda speaker_id: (speaker_id not in present_ids, -self.speech_seconds[speaker_id]),
        )
        selected_ids = set(ranked_ids[:max_count])
        return [speaker_id for speaker_id in self.speech_seconds if speaker_id in selected_ids]

    def compute_similarities(
        self, embeddings: Floats, speaker_ids: Sequence[SpeakerId], model: EmbeddingModel = EmbeddingModel.BUILT_IN
    ) -> Floats:
        """Return cosine similarities [..., speakers]. They are 0 for a speaker who has no embedding from `model`."""
        zero_vector = np.zeros(embeddings.shape[-1])
        sums = np.stack([self.embedding_sums[model].get(speaker_id, zero_vector) for speaker_id in speaker_ids])
        return normalize_l2(embeddings) @ normalize_l2(sums).T


def sort_subsegments(attributed_subsegments: AttributedSubsegments) -> AttributedSubsegments:
    return sorted(attributed_subsegments, key=lambda pair: pair[1].start)


def match_rows_to_columns(scores: Floats) -> dict[int, int]:
    """Solve the assignment problem for the highest total. Rows that are left over get their best column."""
    columns_by_row = dict(enumerate(scores.argmax(axis=1).tolist()))
    rows, columns = linear_sum_assignment(-scores)
    columns_by_row.update(zip(rows.tolist(), columns.tolist(), strict=True))
    return columns_by_row
