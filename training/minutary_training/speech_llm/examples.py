"""Builds training examples, each a clip with its target sequence, and packs them into batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from minutary_engine.backends.speech_llm.clips import (
    Clip,
    TimeSpan,
    compute_enclosing_span,
    get_subsegment_spans,
    group_spans_into_clips,
)
from minutary_engine.backends.speech_llm.feature_store import FeatureStore
from minutary_engine.backends.speech_llm.grammar import start_sequence
from minutary_engine.backends.speech_llm.sequence import SequencePosition, TokenKind, Utterance, Vocabulary
from minutary_engine.backends.speech_llm.speakers import TrackSpeakers
from minutary_engine.errors import MinutaryError
from minutary_engine.transcript import SpeakerId
from minutary_training.speech_llm.recipe import StageConfig
from minutary_training.speech_llm.recording_cache import CachedRecording
from minutary_training.speech_llm.reference_alignment import split_into_words
from minutary_training.speech_llm.registration import EnrollmentSampler, RegistrationMode, SpeakerIndices, TargetSpeaker

# Sampling a batch stops after this many clips, plus one for every MIN_EXAMPLE_TOKENS of the batch.
EXTRA_SAMPLING_ATTEMPTS = 200
MIN_EXAMPLE_TOKENS = 20


@dataclass(frozen=True, slots=True)
class TrainingExample:
    """The last `len(target_tokens)` positions each predict one of the target tokens."""

    clip: Clip
    positions: list[SequencePosition]
    target_tokens: list[int]


class TargetUtterance(NamedTuple):
    start_frame: int
    text_tokens: tuple[int, ...]
    end_frame: int
    speaker: TargetSpeaker


class ExampleSampler:
    """With a draft, clips follow the cascade's subsegments and the targets are its words; otherwise the reference's."""

    def __init__(self, recordings: Sequence[CachedRecording], vocabulary: Vocabulary, stage: StageConfig) -> None:
        self._vocabulary = vocabulary
        self._config = vocabulary.config
        self._stage = stage
        self._recordings = [recording for recording in recordings if recording.speaker_ids_by_name]
        self._track_speakers = [TrackSpeakers(recording.attributed_subsegments) for recording in self._recordings]
        self._spans = [self._list_spans(recording) for recording in self._recordings]
        self._span_groups: list[tuple[int, slice]] = []  # for each clip, its recording's index and its spans
        for recording_index, spans in enumerate(self._spans):
            for group in group_spans_into_clips(spans, self._config.clip_seconds):
                self._span_groups.append((recording_index, group))
        self._enrollment_sampler = EnrollmentSampler(self._recordings, self._config)

    def sample_batch(self, step: int, rng: np.random.Generator) -> list[TrainingExample]:
        """Return as many examples as fit the stage's `tokens_per_step`, and at least one."""
        mode = RegistrationMode.NO_REGIST
        if self._stage.uses_registration:
            mode = RegistrationMode(step % len(RegistrationMode))
        max_attempts = EXTRA_SAMPLING_ATTEMPTS + self._stage.tokens_per_step // MIN_EXAMPLE_TOKENS
        batch: list[TrainingExample] = []
        token_count = 0
        for _ in range(max_attempts if self._span_groups else 0):
            recording_index, group = self._span_groups[rng.integers(len(self._span_groups))]
            example = self._build_example(recording_index, group, mode, rng)
            if example is None:
                continue
            token_count += len(example.positions)
            if batch and token_count > self._stage.tokens_per_step:
                break
            batch.append(example)
        if not batch:
            raise MinutaryError(
                f"Stage {self._stage.name} has no clip with speech that fits model.seconds and model.speakers."
            )
        return batch

    def _list_spans(self, recording: CachedRecording) -> list[TimeSpan]:
        if self._config.uses_draft:
            return get_subsegment_spans(recording.attributed_subsegments)
        return [TimeSpan(segment["start_time"], segment["end_time"]) for segment in recording.reference]

    def _build_example(
        self, recording_index: int, group: slice, mode: RegistrationMode, rng: np.random.Generator
    ) -> TrainingExample | None:
        """Return None if the clip's speech or speakers cannot all be represented."""
        recording = self._recordings[recording_index]
        clip = self._read_clip(recording_index, group)
        if clip is None:
            return None
        if self._config.uses_draft:
            targets = list(self._generate_draft_targets(clip, recording, group))
        else:
            targets = list(self._generate_reference_targets(clip, recording, group))
        speakers = list(dict.fromkeys(target.speaker for target in targets))
        speaker_indices: SpeakerIndices = {speaker: index for index, speaker in enumerate(speakers)}
        if self._config.uses_cues:
            speaker_ids = _find_speaker_ids(speakers, recording, clip)
            if speaker_ids is None:
                return None
            if self._stage.local_speaker_indices:
                clip = replace(clip, speaker_ids=list(dict.fromkeys(speaker_ids.values())))
            speaker_indices = {speaker: clip.speaker_ids.index(speaker_ids[speaker]) for speaker in speakers}
        enrolled_speakers, speaker_indices = self._enrollment_sampler.sample_enrollment(
            recording_index, clip, speaker_indices, mode, rng
        )
        if max(speaker_indices.values()) >= self._config.speaker_token_count:
            return None
        clip = replace(clip, enrolled_speakers=enrolled_speakers)
        target_tokens = self._vocabulary.serialize_utterances(
            Utterance(target.start_frame, target.text_tokens, target.end_frame, speaker_indices[target.speaker])
            for target in targets
        )
        prompt, state = start_sequence(self._vocabulary, clip)
        return TrainingExample(clip, prompt + state.build_continuation(target_tokens[:-1]), target_tokens)

    def _read_clip(self, recording_index: int, group: slice) -> Clip | None:
        """Without a draft, return None if the audio and the targets would not contain the same speech."""
        recording = self._recordings[recording_index]
        spans = self._spans[recording_index]
        clip_span = compute_enclosing_span(spans[group])
        if self._config.uses_draft:
            subsegments = recording.attributed_subsegments[group]
        else:
            other_spans = spans[: group.start] + spans[group.stop :]
            cuts_other_speech = any(span.start < clip_span.end and clip_span.start < span.end for span in other_spans)
            if cuts_other_speech or clip_span.end - clip_span.start > self._config.clip_seconds:
                return None
            subsegments = [
                (speaker_id, subsegment)
                for speaker_id, subsegment in recording.attributed_subsegments
                if clip_span.start <= subsegment.words[0].midpoint <= clip_span.end
            ]
        track_speakers = self._track_speakers[recording_index]
        speaker_ids = track_speakers.select_candidates(subsegments, self._config.max_cued_speakers)
        with recording.feature_store_path.open("rb") as file:
            return Clip.read_from_store(
                FeatureStore(file), clip_span, self._config.clip_frames, subsegments, track_speakers, speaker_ids
            )

    def _generate_draft_targets(
        self, clip: Clip, recording: CachedRecording, group: slice
    ) -> Iterator[TargetUtterance]:
        """Split each subsegment where its true speaker changes. Where that is unknown, keep the cascade's speaker."""
        speaker_ids_by_name = recording.speaker_ids_by_name
        names_by_speaker_id = {speaker_id: name for name, speaker_id in speaker_ids_by_name.items()}
        candidate_names = {name for name, speaker_id in speaker_ids_by_name.items() if speaker_id in clip.speaker_ids}
        word_names = recording.word_speakers[group]
        for (speaker_id, subsegment), names in zip(clip.attributed_subsegments, word_names, strict=True):
            cascade_speaker: TargetSpeaker = names_by_speaker_id.get(speaker_id, speaker_id)
            speakers = [name if name and name in candidate_names else cascade_speaker for name in names]
            for speaker, pairs in groupby(zip(speakers, subsegment.words, strict=True), itemgetter(0)):
                words = [word for _, word in pairs]
                start_frame = clip.get_frame_index(words[0].start)
                end_frame = clip.get_frame_index(words[-1].end)
                yield TargetUtterance(start_frame, self._vocabulary.encode_words(words), end_frame, speaker)

    def _generate_reference_targets(
        self, clip: Clip, recording: CachedRecording, group: slice
    ) -> Iterator[TargetUtterance]:
        placeholder_tokens = (self._vocabulary.get_token(TokenKind.TEXT),)  # the grammar requires some text
        for segment in recording.reference[group]:
            text_tokens = self._vocabulary.encode_words(split_into_words(segment)) or placeholder_tokens
            start_frame = clip.get_frame_index(segment["start_time"])
            end_frame = clip.get_frame_index(segment["end_time"])
            yield TargetUtterance(start_frame, text_tokens, end_frame, segment["speaker"])


def _find_speaker_ids(
    speakers: list[TargetSpeaker], recording: CachedRecording, clip: Clip
) -> dict[TargetSpeaker, SpeakerId] | None:
    """Return the cascade's id of each speaker, or None if one of them is not among the clip's candidates."""
    speaker_ids = {}
    for speaker in speakers:
        speaker_id = recording.speaker_ids_by_name.get(speaker) if isinstance(speaker, str) else speaker
        if speaker_id is None or speaker_id not in clip.speaker_ids:
            return None
        speaker_ids[speaker] = speaker_id
    return speaker_ids
