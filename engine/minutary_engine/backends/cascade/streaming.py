"""Live captions: the last few seconds of each track are recognized again whenever more audio has arrived."""

from copy import deepcopy
from dataclasses import dataclass, field, replace

import numpy as np

from minutary_engine.arrays import Floats
from minutary_engine.asr.written_form import apply_written_form
from minutary_engine.audio import MEL_FRAME_SAMPLES, MEL_FRAME_SECONDS, SAMPLE_RATE
from minutary_engine.audio.chunk import AudioChunk
from minutary_engine.audio.loudness import compute_frame_levels_db
from minutary_engine.audio.windows import WINDOW_CONFIG, Window
from minutary_engine.backends.cascade.components import create_window_processor
from minutary_engine.backends.cascade.models import CascadeModels
from minutary_engine.backends.cascade.window import WindowOptions
from minutary_engine.diarization.cache import SpeakerCache
from minutary_engine.hints import Hints
from minutary_engine.identification.roster import Roster
from minutary_engine.progress import ignore_progress
from minutary_engine.subsegment import (
    AttributedSubsegments,
    Subsegment,
    collect_attributed_words,
    compute_duration_weight,
)
from minutary_engine.transcript import Seconds, Segment, SpeakerId, group_words_into_segments


@dataclass(frozen=True, slots=True)
class CaptionConfig:
    finalization_delay_seconds: Seconds = 1.6  # A subsegment that ended this long ago will not change.
    retained_silence_seconds: Seconds = 1.5  # Of audio without words, in case one is beginning.
    left_context_seconds: Seconds = 0.4  # Kept before the first word that may still change.
    min_audio_seconds: Seconds = 0.5
    min_level_db: float = -70


CAPTION_CONFIG = CaptionConfig()


@dataclass(slots=True)
class TrackBuffer:
    """A track's audio since its last final word, and the speakers who have been found on it."""

    speaker_cache: SpeakerCache
    samples: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    first_frame_index: int = 0

    @property
    def end(self) -> Seconds:
        return self.first_frame_index * MEL_FRAME_SECONDS + len(self.samples) / SAMPLE_RATE

    def discard_before(self, time: Seconds) -> None:
        frame_count = max(int(time / MEL_FRAME_SECONDS) - self.first_frame_index, 0)
        self.samples = self.samples[frame_count * MEL_FRAME_SAMPLES :]
        self.first_frame_index += frame_count


class LiveCaptioner:
    def __init__(self, models: CascadeModels, track_count: int, hints: Hints, roster: Roster | None) -> None:
        options = WindowOptions(hints, identifies_speakers=roster is not None, single_pass=True)
        self._process_window = create_window_processor(models, options, ignore_progress)
        self._language = hints.language
        self._roster = roster
        self._buffers = [TrackBuffer(SpeakerCache(None, models.primary_embedding_model)) for _ in range(track_count)]
        self._speaker_ids: dict[tuple[int, SpeakerId], SpeakerId] = {}  # By track index and the id on that track.
        self._embedding_sums: dict[SpeakerId, Floats] = {}

    def feed(self, tracks: Floats) -> None:
        """Append audio [tracks, samples]. Only one window's worth is kept, so captions skip rather than lag."""
        for buffer, samples in zip(self._buffers, tracks, strict=True):
            buffer.samples = np.concatenate([buffer.samples, samples])
            end_frame_index = buffer.first_frame_index + len(buffer.samples) // MEL_FRAME_SAMPLES
            buffer.discard_before((end_frame_index - WINDOW_CONFIG.max_mel_frames) * MEL_FRAME_SECONDS)

    def read(self) -> tuple[tuple[Segment, ...], tuple[Segment, ...]]:
        """Return the segments that have become final since the last call, and the partial ones that may change."""
        final: AttributedSubsegments = []
        partial: AttributedSubsegments = []
        for track_index, buffer in enumerate(self._buffers):
            subsegments = self._recognize_buffer(buffer)
            deadline = buffer.end - CAPTION_CONFIG.finalization_delay_seconds
            final_subsegments = [subsegment for subsegment in subsegments if subsegment.end < deadline]
            partial_subsegments = subsegments[len(final_subsegments) :]
            final += self._assign_final_subsegments(track_index, final_subsegments)
            partial += self._assign_partial_subsegments(track_index, partial_subsegments)
            buffer.discard_before(_find_resume_time(buffer, final_subsegments, partial_subsegments))
        speaker_names = self._identify_speakers()
        final_segments = group_words_into_segments(collect_attributed_words(final), speaker_names)
        partial_segments = group_words_into_segments(collect_attributed_words(partial), speaker_names)
        return apply_written_form(final_segments, self._language), apply_written_form(partial_segments, self._language)

    def _recognize_buffer(self, buffer: TrackBuffer) -> list[Subsegment]:
        samples = buffer.samples[: len(buffer.samples) // MEL_FRAME_SAMPLES * MEL_FRAME_SAMPLES]
        if len(samples) < CAPTION_CONFIG.min_audio_seconds * SAMPLE_RATE:
            return []
        if compute_frame_levels_db(samples).max() < CAPTION_CONFIG.min_level_db:
            return []
        audio = AudioChunk.from_samples(samples, buffer.first_frame_index)
        audio = replace(audio, vad_probabilities=np.ones(len(audio)))
        return self._process_window(Window(audio, 0, np.inf)).subsegments

    def _assign_final_subsegments(self, track_index: int, subsegments: list[Subsegment]) -> AttributedSubsegments:
        attributed = []
        for subsegment in subsegments:
            track_speaker_id = self._buffers[track_index].speaker_cache.assign_speaker(subsegment)
            speaker_id = self._speaker_ids.setdefault((track_index, track_speaker_id), len(self._speaker_ids))
            attributed.append((speaker_id, subsegment))
            if self._roster:
                weight = compute_duration_weight(subsegment.speech_seconds)
                embedding = weight * self._roster.select_embedding(subsegment.embeddings)
                self._embedding_sums[speaker_id] = self._embedding_sums.get(speaker_id, 0) + embedding
        return attributed

    def _assign_partial_subsegments(self, track_index: int, subsegments: list[Subsegment]) -> AttributedSubsegments:
        """Assign speakers on a copy of the cache, since these subsegments will be recognized again."""
        speaker_cache = deepcopy(self._buffers[track_index].speaker_cache)
        attributed = []
        for subsegment in subsegments:
            track_speaker_id = speaker_cache.assign_speaker(subsegment)
            speaker_id = self._speaker_ids.get((track_index, track_speaker_id), len(self._speaker_ids))
            attributed.append((speaker_id, subsegment))
        return attributed

    def _identify_speakers(self) -> dict[SpeakerId, str]:
        if not (self._roster and self._embedding_sums):
            return {}
        names = self._roster.identify_embeddings(np.stack(list(self._embedding_sums.values())))
        return {speaker_id: name for speaker_id, name in zip(self._embedding_sums, names, strict=True) if name}


def _find_resume_time(buffer: TrackBuffer, final: list[Subsegment], partial: list[Subsegment]) -> Seconds:
    """Return the time from which the next call needs the audio."""
    if not partial:
        return buffer.end - CAPTION_CONFIG.retained_silence_seconds
    final_end = final[-1].end if final else 0
    return max(min(final_end, partial[0].start), partial[0].start - CAPTION_CONFIG.left_context_seconds)
