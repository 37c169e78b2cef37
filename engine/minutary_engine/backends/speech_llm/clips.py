"""Divides a track into clips, the unit that the speech-LLM reads at once."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from minutary_engine.arrays import Floats
from minutary_engine.audio import ENCODER_FRAME_SECONDS
from minutary_engine.backends.speech_llm.feature_store import FeatureStore
from minutary_engine.backends.speech_llm.speakers import EnrolledSpeaker, TrackSpeakers
from minutary_engine.subsegment import AttributedSubsegments, Subsegment, collect_words
from minutary_engine.transcript import Seconds, SpeakerId, Word

PCM16_FULL_SCALE = np.float32(32768)


@dataclass(frozen=True, slots=True)
class ClipConfig:
    """Where clips begin and end."""

    context_frames: int = 2
    """Frames that are kept before and after a clip's speech."""
    long_pause_seconds: Seconds = 2
    """A longer pause may end a clip that is not yet half full."""


CLIP_CONFIG = ClipConfig()


class TimeSpan(NamedTuple):
    start: Seconds
    end: Seconds


@dataclass(frozen=True)
class Clip:
    """Some consecutive frames of a track, with the cascade's result for them."""

    first_frame: int  # counted from the start of the recording
    records: np.ndarray  # [frames] of FRAME_RECORD
    attributed_subsegments: AttributedSubsegments
    track_speakers: TrackSpeakers
    speaker_ids: list[SpeakerId]  # the candidates; with cues, speaker token `n` stands for `speaker_ids[n]`
    enrolled_speakers: Sequence[EnrolledSpeaker] = ()

    @classmethod
    def read_from_store(
        cls,
        feature_store: FeatureStore,
        span: TimeSpan,
        max_frames: int,
        attributed_subsegments: AttributedSubsegments,
        track_speakers: TrackSpeakers,
        speaker_ids: list[SpeakerId],
    ) -> Self:
        """Return the clip that has the frames of `span` and their context, up to `max_frames`."""
        first_frame = max(int(span.start / ENCODER_FRAME_SECONDS) - CLIP_CONFIG.context_frames, 0)
        end_frame = int(span.end / ENCODER_FRAME_SECONDS) + 1 + CLIP_CONFIG.context_frames
        records = feature_store.read(first_frame, min(end_frame, first_frame + max_frames))
        return cls(first_frame, records, attributed_subsegments, track_speakers, speaker_ids)

    @property
    def frame_count(self) -> int:
        return len(self.records)

    @cached_property
    def samples(self) -> Floats:
        return self.records["samples"].ravel() / PCM16_FULL_SCALE

    @cached_property
    def subsegments(self) -> list[Subsegment]:
        return [subsegment for _, subsegment in self.attributed_subsegments]

    @cached_property
    def draft_words(self) -> list[Word]:
        """The cascade's words, subsegment by subsegment in order of start time (first in, first out)."""
        return collect_words(self.subsegments)

    @cached_property
    def _subsegment_ends(self) -> list[int]:
        return np.cumsum([len(subsegment.words) for subsegment in self.subsegments]).tolist()

    def get_subsegment_index(self, word_index: int) -> int:
        """Return the index of the subsegment that contains `draft_words[word_index]`."""
        return bisect_right(self._subsegment_ends, word_index)

    def get_subsegment_end(self, word_index: int) -> int:
        """Return the index after the last word of the subsegment that contains `draft_words[word_index]`."""
        return self._subsegment_ends[self.get_subsegment_index(word_index)]

    def get_frame_index(self, time: Seconds) -> int:
        """Return the index in `records` that is nearest to a time in the recording."""
        frame_index = round(time / ENCODER_FRAME_SECONDS) - self.first_frame
        return min(max(frame_index, 0), self.frame_count - 1)

    def get_frame_slice(self, start: Seconds, end: Seconds) -> slice:
        return slice(self.get_frame_index(start), self.get_frame_index(end) + 1)


def get_subsegment_spans(attributed_subsegments: AttributedSubsegments) -> list[TimeSpan]:
    return [
        TimeSpan(subsegment.start, max(word.end for word in subsegment.words))
        for _, subsegment in attributed_subsegments
    ]


def compute_enclosing_span(spans: Sequence[TimeSpan]) -> TimeSpan:
    return TimeSpan(min(span.start for span in spans), max(span.end for span in spans))


def group_spans_into_clips(spans: Sequence[TimeSpan], clip_seconds: Seconds) -> Iterator[slice]:
    """Partition `spans`, which are sorted by start time, into consecutive groups that each fit a clip."""
    # A clip also holds its context, and one frame of rounding at each end.
    max_speech_seconds = clip_seconds - (2 * CLIP_CONFIG.context_frames + 2) * ENCODER_FRAME_SECONDS
    first_index = 0
    while first_index < len(spans):
        end_index = _find_clip_end(spans, first_index, max_speech_seconds)
        yield slice(first_index, end_index)
        first_index = end_index


def _find_clip_end(spans: Sequence[TimeSpan], first_index: int, max_speech_seconds: Seconds) -> int:
    """Return the index after the clip's last span: that of the longest pause in its second half, unless all fit."""
    clip_start, speech_end = spans[first_index]
    cut_priorities = {}
    for index in range(first_index + 1, len(spans)):
        pause_seconds = spans[index].start - speech_end
        is_half_full = speech_end - clip_start > max_speech_seconds / 2
        is_preferred = is_half_full or pause_seconds > CLIP_CONFIG.long_pause_seconds
        cut_priorities[index] = (pause_seconds > 0, is_preferred, pause_seconds)
        speech_end = max(speech_end, spans[index].end)
        if speech_end - clip_start > max_speech_seconds:
            return max(cut_priorities, key=cut_priorities.__getitem__)
    return len(spans)
