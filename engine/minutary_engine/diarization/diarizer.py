"""The default `Diarizer`: the speaker cache while audio arrives, then clustering and assignment at the end."""

from collections.abc import Sequence

from minutary_engine.diarization.assignment import assign_overlapped_subsegments, assign_subsegments
from minutary_engine.diarization.cache import SpeakerCache
from minutary_engine.diarization.clustering import find_speakers
from minutary_engine.identification.roster import Roster
from minutary_engine.identification.verification import split_mismatched_speakers
from minutary_engine.subsegment import EmbeddingModel, Subsegment
from minutary_engine.transcript import SpeakerId


class ClusteringDiarizer:
    """`primary_model` is the model from which every subsegment has an embedding."""

    def __init__(
        self, max_speaker_count: int | None = None, primary_model: EmbeddingModel = EmbeddingModel.BUILT_IN
    ) -> None:
        self._cache = SpeakerCache(max_speaker_count, primary_model)

    def assign_provisional_speaker(self, subsegment: Subsegment) -> SpeakerId:
        return self._cache.assign_speaker(subsegment)

    def assign_speakers(
        self,
        subsegments: Sequence[Subsegment],
        overlapped_subsegments: Sequence[Subsegment],
        speaker_count: int | None,
        roster: Roster | None,
    ) -> list[SpeakerId]:
        if not subsegments:
            return [0] * len(overlapped_subsegments)
        speaker_ids = self._cluster_subsegments(subsegments, overlapped_subsegments, speaker_count, roster)
        if speaker_count is None or roster is None:
            return speaker_ids
        unconstrained_ids = self._cluster_subsegments(subsegments, overlapped_subsegments, None, roster)
        if len(set(unconstrained_ids)) <= speaker_count:
            return speaker_ids
        all_subsegments = [*subsegments, *overlapped_subsegments]
        return split_mismatched_speakers(all_subsegments, speaker_ids, unconstrained_ids, roster)

    def _cluster_subsegments(
        self,
        subsegments: Sequence[Subsegment],
        overlapped_subsegments: Sequence[Subsegment],
        speaker_count: int | None,
        roster: Roster | None,
    ) -> list[SpeakerId]:
        speakers = find_speakers(subsegments, self._cache.clusters, speaker_count, roster)
        labels = assign_subsegments(subsegments, speakers, use_every_speaker=speaker_count is not None)
        overlapped_labels = assign_overlapped_subsegments(overlapped_subsegments, subsegments, labels, speakers)
        return [*labels.tolist(), *overlapped_labels]
