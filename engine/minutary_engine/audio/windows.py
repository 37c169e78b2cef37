"""Removes long silences, cuts the remaining audio into windows at pauses, and rejoins the windows' words."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from minutary_engine.audio import MEL_FRAME_SECONDS
from minutary_engine.audio.chunk import AudioChunk
from minutary_engine.audio.loudness import compute_frame_levels_db
from minutary_engine.transcript import Seconds, Word

EMPTY_CHUNK = AudioChunk.from_samples(np.zeros(0, np.float32))


@dataclass(frozen=True, slots=True)
class WindowConfig:
    """The length of windows, and where they are cut."""

    min_mel_frames: int = 1200
    max_mel_frames: int = 2000
    # Whisper takes as long over any window as over 30 s, so windows are longer where it transcribes.
    whisper_extra_mel_frames: int = 880
    speech_margin_mel_frames: int = 35  # Kept on both sides of anything that may be speech.
    min_speech_probability: float = 0.2  # Above this, a frame may be speech.
    pause_mel_frames: int = 24  # A cut in a pause of this length needs no overlap.
    overlap_mel_frames: int = 56  # On each side of a cut in the middle of speech.
    # Loudness is scaled to 1 at this percentile of the levels, and to 0 at `loudness_range_db` below it.
    speech_level_percentile: float = 90
    loudness_range_db: float = 40
    max_pause_loudness: float = 0.5  # 20 dB below speech is a pause, although the detector bridges short ones.


WINDOW_CONFIG = WindowConfig()


@dataclass(frozen=True, slots=True)
class Window:
    """Audio to recognize at once. The window owns the time from `start` to `end`; any other audio is context."""

    audio: AudioChunk
    start: Seconds
    end: Seconds

    def owns_time(self, time: Seconds) -> bool:
        return self.start <= time < self.end

    def map_to_recording_time(self, word: Word) -> Word:
        """Convert `word` from the window's times. If it spans a removed silence, it keeps its longest part."""
        first_frame = min(round(word.start / MEL_FRAME_SECONDS), len(self.audio) - 1)
        frame_count = max(round((word.end - word.start) / MEL_FRAME_SECONDS), 1)
        frame_indices = self.audio.frame_indices[first_frame : first_frame + frame_count]
        contiguous_parts = np.split(frame_indices, np.flatnonzero(np.diff(frame_indices) > 1) + 1)
        longest_part = max(contiguous_parts, key=len)
        start = round(int(longest_part[0]) * MEL_FRAME_SECONDS, 2)
        end = round(int(longest_part[-1] + 1) * MEL_FRAME_SECONDS, 2)
        return replace(word, start=start, end=end)


class WindowSegmenter:
    """Turns a stream of chunks with voice activity into windows. `use_long_windows` may change between windows."""

    def __init__(self, *, use_long_windows: bool = False) -> None:
        self.use_long_windows = use_long_windows
        # `_context_frame_count` frames that have been filtered, then those that speech may yet follow closely.
        self._unfiltered = EMPTY_CHUNK
        self._context_frame_count = 0
        self._speech = EMPTY_CHUNK  # The filtered audio that is in no window yet.
        self._next_window_start: Seconds = 0

    def feed(self, chunk: AudioChunk) -> Iterator[Window]:
        config = WINDOW_CONFIG
        self._unfiltered += chunk
        self._filter_silence(len(self._unfiltered) - config.speech_margin_mel_frames)
        # Half a window stays behind, so that the last one is not too short.
        while len(self._speech) > self._max_mel_frames + config.min_mel_frames // 2:
            earliest_cut = config.min_mel_frames + 3 * self._extra_mel_frames // 2
            yield self._cut_window(earliest_cut, self._max_mel_frames)

    def finish(self) -> Iterator[Window]:
        self._filter_silence(len(self._unfiltered))
        if len(self._speech) > self._max_mel_frames:
            yield self._cut_window(len(self._speech) // 3, 2 * len(self._speech) // 3)
        if len(self._speech) >= WINDOW_CONFIG.pause_mel_frames // 2:
            yield Window(self._speech, self._next_window_start, np.inf)

    @property
    def _extra_mel_frames(self) -> int:
        return WINDOW_CONFIG.whisper_extra_mel_frames if self.use_long_windows else 0

    @property
    def _max_mel_frames(self) -> int:
        return WINDOW_CONFIG.max_mel_frames + self._extra_mel_frames

    def _filter_silence(self, end_frame: int) -> None:
        """Move the frames before `end_frame` that are near speech to `_speech`, and drop the others."""
        start_frame = self._context_frame_count
        if end_frame <= start_frame:
            return
        margin = WINDOW_CONFIG.speech_margin_mel_frames
        nearby_probabilities = maximum_filter1d(self._unfiltered.vad_probabilities, 2 * margin + 1)
        is_near_speech = nearby_probabilities > WINDOW_CONFIG.min_speech_probability
        self._speech += self._unfiltered[start_frame + np.flatnonzero(is_near_speech[start_frame:end_frame])]
        self._context_frame_count = min(end_frame, margin)
        self._unfiltered = self._unfiltered[end_frame - self._context_frame_count :]

    def _cut_window(self, earliest_frame: int, latest_frame: int) -> Window:
        """Cut `_speech` where its voice activity and loudness are lowest, between the two frames."""
        config = WINDOW_CONFIG
        speech = self._speech
        levels_db = compute_frame_levels_db(speech.samples)
        relative_levels_db = levels_db - np.percentile(levels_db, config.speech_level_percentile)
        loudness = np.clip(1 + relative_levels_db / config.loudness_range_db, 0, 1)
        activity = speech.vad_probabilities + loudness
        short_term_activity = uniform_filter1d(activity, config.pause_mel_frames)
        cut_costs = short_term_activity + uniform_filter1d(activity, 3 * config.pause_mel_frames)
        cut_frame = earliest_frame + int(cut_costs[earliest_frame:latest_frame].argmin())

        vicinity = slice(cut_frame - config.pause_mel_frames // 2, cut_frame + config.pause_mel_frames // 2)
        is_voiced = speech.vad_probabilities[vicinity].max() > 0.5
        is_loud = loudness[vicinity].max() > config.max_pause_loudness
        overlap_frames = config.overlap_mel_frames if is_voiced and is_loud else 0

        end = int(speech.frame_indices[cut_frame]) * MEL_FRAME_SECONDS
        window = Window(speech[: cut_frame + overlap_frames], self._next_window_start, end)
        self._speech = speech[cut_frame - overlap_frames :]
        self._next_window_start = end
        return window


def align_window_boundary(earlier_words: list[Word], later_words: list[Word], boundary: Seconds) -> tuple[int, int]:
    """Return how many words to keep of the window before `boundary`, and how many to skip of the one after it.

    The windows are joined at a word that both recognized, so a small difference in times cannot lose or double it.
    """
    candidates = []
    for keep_count, earlier in enumerate(earlier_words, 1):
        for skip_count, later in enumerate(later_words, 1):
            overlaps = min(earlier.end, later.end) > max(earlier.start, later.start)
            if overlaps and earlier.normalized_text == later.normalized_text:
                cost = abs(earlier.midpoint - boundary) + 2 * abs(earlier.midpoint - later.midpoint)
                candidates.append((cost, keep_count, skip_count))
    if candidates:
        return min(candidates)[1:]

    first_later_start = next((word.start for word in later_words if word.midpoint >= boundary), np.inf)
    keep_count = sum(word.midpoint < boundary or word.end <= first_later_start for word in earlier_words)
    if keep_count == 0:
        return 0, 0
    last_kept_end = earlier_words[keep_count - 1].end
    return keep_count, sum(word.midpoint < last_kept_end for word in later_words)
