"""The cascade as a `Backend`: one track through voice activity, windows, window processing and diarization."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import replace

from minutary_engine.arrays import Floats
from minutary_engine.audio.chunk import AudioChunk, VadChunker
from minutary_engine.audio.windows import WindowSegmenter, align_window_boundary
from minutary_engine.backends.cascade.overlap.merging import filter_new_words
from minutary_engine.backends.cascade.window import ProcessWindow, WindowResult
from minutary_engine.backends.speech_llm.feature_store import FeatureStore
from minutary_engine.identification.roster import Roster
from minutary_engine.protocols import Diarizer, VoiceActivityDetector
from minutary_engine.subsegment import AttributedSubsegments, Subsegment, collect_words, slice_subsegments
from minutary_engine.transcript import Seconds, Word
from minutary_engine.workers import WORKER_COUNT, ParallelStage

MAX_PENDING_CHUNKS = 4 * WORKER_COUNT
MAX_PENDING_WINDOWS = 2 * WORKER_COUNT
BOUNDARY_SUBSEGMENT_COUNT = 3  # On each side of a window boundary, checked for duplicates of overlapped words.


class TrackPipeline:
    def __init__(
        self,
        voice_activity_detector: VoiceActivityDetector,
        process_window: ProcessWindow,
        diarizer: Diarizer,
        pool: Executor,
        feature_store: FeatureStore | None = None,
        *,
        expects_whisper: bool = False,
    ) -> None:
        self._chunker = VadChunker()
        self._vad_stage = ParallelStage(pool, voice_activity_detector.detect_speech, MAX_PENDING_CHUNKS)
        self._segmenter = WindowSegmenter(use_long_windows=expects_whisper)
        self._window_stage = ParallelStage(pool, process_window, MAX_PENDING_WINDOWS)
        self._diarizer = diarizer
        self._feature_store = feature_store

        self._submitted_window_count = 0
        self._whisper_flags: list[bool] = []  # For each finished window, whether Whisper transcribed most of it.
        self._final_subsegments: list[Subsegment] = []
        self._latest_subsegments: list[Subsegment] = []  # The latest window's, whose end the next one may replace.
        self._final_overlapped: list[Subsegment] = []
        self._latest_overlapped: list[Subsegment] = []

        self.processed_seconds: Seconds = 0
        self.missed_spans: list[tuple[Seconds, Seconds]] = []
        self.whisper_seconds: dict[str, Seconds] = {}

    def feed(self, samples: Floats) -> AttributedSubsegments:
        chunks = self._vad_stage.feed(self._chunker.feed(samples))
        return self._assign_provisional_speakers(self._process_chunks(chunks))

    def finish(self) -> None:
        subsegments = list(self._process_chunks(self._vad_stage.finish(self._chunker.finish())))
        subsegments += self._append_results(self._window_stage.finish(self._segmenter.finish()))
        self._assign_provisional_speakers(subsegments + self._latest_subsegments)

    def assign_speakers(self, speaker_count: int | None, roster: Roster | None) -> AttributedSubsegments:
        subsegments = self._final_subsegments + self._latest_subsegments
        overlapped_subsegments = self._final_overlapped + self._latest_overlapped
        speaker_ids = self._diarizer.assign_speakers(subsegments, overlapped_subsegments, speaker_count, roster)
        return list(zip(speaker_ids, subsegments + overlapped_subsegments, strict=True))

    def _assign_provisional_speakers(self, subsegments: Iterable[Subsegment]) -> AttributedSubsegments:
        return [(self._diarizer.assign_provisional_speaker(subsegment), subsegment) for subsegment in subsegments]

    def _process_chunks(self, chunks: Iterable[AudioChunk]) -> Iterator[Subsegment]:
        """Cut `chunks` into windows and submit those. Yield the subsegments that become final meanwhile."""
        for chunk in chunks:
            for window in self._segmenter.feed(chunk):
                yield from self._append_results(self._window_stage.feed([window]))
                self._submitted_window_count += 1
                if self._submitted_window_count < WORKER_COUNT:
                    continue
                if not self._whisper_flags:  # Every worker has a window, so waiting for the first costs little.
                    yield from self._append_results(self._window_stage.wait_for_oldest())
                # The next window's length follows the latest one that is sure to be finished, so timing plays no part.
                finished_index = max(self._submitted_window_count - 1 - MAX_PENDING_WINDOWS, 0)
                self._segmenter.use_long_windows = self._whisper_flags[finished_index]

    def _append_results(self, results: Iterable[WindowResult]) -> list[Subsegment]:
        """Append consecutive windows to the track, and return the subsegments that this makes final."""
        previous_count = len(self._final_subsegments)
        for result in results:
            self._join_subsegments(result)
            self._join_overlapped_subsegments(result)
            self._record_statistics(result)
            if self._feature_store and result.frame_records is not None:
                self._feature_store.write(result.frame_records)
        return self._final_subsegments[previous_count:]

    def _join_subsegments(self, result: WindowResult) -> None:
        keep_count, skip_count = align_window_boundary(
            collect_words(self._latest_subsegments), collect_words(result.subsegments), result.start
        )
        self._final_subsegments += slice_subsegments(self._latest_subsegments, slice(keep_count))
        self._latest_subsegments = slice_subsegments(result.subsegments, slice(skip_count, None))

    def _join_overlapped_subsegments(self, result: WindowResult) -> None:
        """At a boundary, words that one window took for overlapped speech can be among the other's main words."""
        words_before = collect_words(self._final_subsegments[-BOUNDARY_SUBSEGMENT_COUNT:])
        words_after = collect_words(self._latest_subsegments[:BOUNDARY_SUBSEGMENT_COUNT])
        self._final_overlapped += _remove_known_words(self._latest_overlapped, words_before + words_after)
        self._latest_overlapped = _remove_known_words(result.overlapped_subsegments, words_before + words_after)

    def _record_statistics(self, result: WindowResult) -> None:
        self.processed_seconds = result.subsegments[-1].end if result.subsegments else result.start
        self.missed_spans += result.missed_spans
        for language, seconds in result.whisper_seconds.items():
            self.whisper_seconds[language] = self.whisper_seconds.get(language, 0) + seconds
        speech_seconds = sum(subsegment.speech_seconds for subsegment in result.subsegments)
        self._whisper_flags.append(sum(result.whisper_seconds.values()) > speech_seconds / 2)


def _remove_known_words(subsegments: list[Subsegment], known_words: list[Word]) -> list[Subsegment]:
    remaining = []
    for subsegment in subsegments:
        if new_words := filter_new_words(subsegment.words, known_words):
            remaining.append(replace(subsegment, words=tuple(new_words)))
    return remaining
