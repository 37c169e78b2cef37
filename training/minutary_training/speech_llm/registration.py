"""Samples the enrolled speakers of a training prompt, under SpeakerLM's three registration modes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from minutary_engine.arrays import Floats, normalize_l2
from minutary_engine.backends.speech_llm.clips import Clip
from minutary_engine.backends.speech_llm.config import ModelConfig
from minutary_engine.backends.speech_llm.speakers import MAX_ABSENT_SPEAKERS, EnrolledSpeaker
from minutary_engine.transcript import Seconds, SpeakerId
from minutary_training.speech_llm.recording_cache import CachedRecording

type TargetSpeaker = str | SpeakerId  # a reference speaker's name, or the cascade's id if it matches none
type SpeakerIndices = dict[TargetSpeaker, int]  # the index of each target speaker's token

NAME_SYLLABLES = "an be chi da el fa gu ha is jo ka li ma no ol pe ra su ti va wei yu".split()
SYLLABLES_PER_NAME = 2


class RegistrationMode(IntEnum):
    NO_REGIST = 0  # nobody is enrolled
    MATCH_REGIST = 1  # the clip's speakers are
    OVER_REGIST = 2  # the clip's speakers are, and some who are absent


@dataclass(frozen=True, slots=True)
class EnrollmentSamplingConfig:
    min_subsegment_seconds: Seconds = 1
    """Only longer subsegments contribute to a speaker's embedding."""
    min_same_speaker_similarity: float = 0.4
    """Below this cosine similarity, two recordings' speakers of the same name are different people."""


ENROLLMENT_SAMPLING_CONFIG = EnrollmentSamplingConfig()


class EnrollmentSampler:
    """Speakers get a new random name each time, and an embedding from any recording in which they speak."""

    def __init__(self, recordings: Sequence[CachedRecording], config: ModelConfig) -> None:
        self._config = config
        self._embeddings_by_recording = [self._compute_speaker_embeddings(recording) for recording in recordings]
        self._embeddings_by_name: dict[str, list[Floats]] = defaultdict(list)
        for embeddings in self._embeddings_by_recording:
            for name, embedding in embeddings.items():
                self._embeddings_by_name[name].append(embedding)

    def sample_enrollment(
        self,
        recording_index: int,
        clip: Clip,
        speaker_indices: SpeakerIndices,
        mode: RegistrationMode,
        rng: np.random.Generator,
    ) -> tuple[list[EnrolledSpeaker], SpeakerIndices]:
        """Return the prompt's speakers, and `speaker_indices` as they are with that prompt."""
        if mode == RegistrationMode.NO_REGIST:
            return [], speaker_indices
        recording_embeddings = self._embeddings_by_recording[recording_index]
        names_by_index = {speaker_indices[name]: name for name in recording_embeddings if name in speaker_indices}
        absent_names = []
        if mode == RegistrationMode.OVER_REGIST:
            used_token_count = len(clip.speaker_ids) if self._config.uses_cues else len(speaker_indices)
            absent_names = self._sample_absent_names(recording_embeddings, used_token_count, rng)
        if self._config.uses_cues:
            # The cues fix the tokens of the clip's candidates, so the absent speakers follow them.
            names_by_index |= dict(enumerate(absent_names, len(clip.speaker_ids)))
        else:
            shuffled_names: list[str] = rng.permutation([*names_by_index.values(), *absent_names]).tolist()
            names_by_index = dict(enumerate(shuffled_names))
            unenrolled = [speaker for speaker in speaker_indices if speaker not in shuffled_names]
            token_order = [*shuffled_names, *unenrolled]
            speaker_indices = {speaker: token_order.index(speaker) for speaker in speaker_indices}
        enrolled_speakers = []
        for index, name in sorted(names_by_index.items()):
            random_name = "".join(rng.choice(NAME_SYLLABLES, SYLLABLES_PER_NAME)).title()
            embedding = self._sample_embedding(name, recording_embeddings.get(name), rng)
            enrolled_speakers.append(EnrolledSpeaker(index, random_name, embedding))
        return enrolled_speakers, speaker_indices

    def _sample_absent_names(
        self, recording_embeddings: dict[str, Floats], used_token_count: int, rng: np.random.Generator
    ) -> list[str]:
        candidates = [name for name in self._embeddings_by_name if name not in recording_embeddings]
        free_token_count = max(self._config.speaker_token_count - used_token_count, 0)
        count = min(int(rng.integers(1, MAX_ABSENT_SPEAKERS + 1)), free_token_count, len(candidates))
        return [candidates[index] for index in rng.choice(len(candidates), count, replace=False)]

    def _sample_embedding(self, name: str, recording_embedding: Floats | None, rng: np.random.Generator) -> Floats:
        """Return one of the embeddings of `name`, among those that resemble `recording_embedding` if that is given."""
        embeddings = self._embeddings_by_name[name]
        if recording_embedding is not None:
            min_similarity = ENROLLMENT_SAMPLING_CONFIG.min_same_speaker_similarity
            embeddings = [embedding for embedding in embeddings if embedding @ recording_embedding > min_similarity]
        return embeddings[rng.integers(len(embeddings))]

    def _compute_speaker_embeddings(self, recording: CachedRecording) -> dict[str, Floats]:
        """Return the normalized mean embedding of the subsegments in which each reference speaker speaks alone."""
        sums: dict[str, Floats] = {}
        for (_, subsegment), names in zip(recording.attributed_subsegments, recording.word_speakers, strict=True):
            name = names[0]
            embedding = subsegment.embeddings.get(self._config.embedding_model)
            is_long_enough = subsegment.speech_seconds > ENROLLMENT_SAMPLING_CONFIG.min_subsegment_seconds
            if name and len(set(names)) == 1 and embedding is not None and is_long_enough:
                sums[name] = sums.get(name, 0) + embedding
        return {name: normalize_l2(embedding_sum) for name, embedding_sum in sums.items()}
