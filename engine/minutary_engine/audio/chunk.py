"""Audio with its voice activity, by mel frame, and the splitting of a stream into chunks for the detector."""

from collections.abc import Iterator
from dataclasses import dataclass, fields

import numpy as np

from minutary_engine.arrays import Floats, Ints
from minutary_engine.audio import MEL_FRAME_SAMPLES

# The segmentation model's input is 10 s. Overlapping the chunks doubles the cost and gains no accuracy.
VAD_CHUNK_MEL_FRAMES = 1000
LOCAL_SPEAKER_COUNT = 3  # The most speakers that the segmentation model tells apart in one chunk.


@dataclass(frozen=True, slots=True)
class AudioChunk:
    """Whole mel frames. Silences may have been removed, so each frame carries its index in the recording."""

    frame_indices: Ints  # [mel frames]
    frame_samples: Floats  # [mel frames, MEL_FRAME_SAMPLES]
    vad_probabilities: Floats  # [mel frames]
    # [mel frames, LOCAL_SPEAKER_COUNT]. Local speakers are comparable only within one VAD chunk.
    local_speaker_probabilities: Floats

    @staticmethod
    def from_samples(samples: Floats, first_frame_index: int = 0) -> AudioChunk:
        """Wrap a whole number of mel frames, with all probabilities zero."""
        frame_samples = samples.reshape(-1, MEL_FRAME_SAMPLES)
        frame_indices = first_frame_index + np.arange(len(frame_samples))
        zeros = np.zeros((len(frame_samples), LOCAL_SPEAKER_COUNT), np.float32)
        return AudioChunk(frame_indices, frame_samples, zeros[:, 0], zeros)

    @property
    def samples(self) -> Floats:
        return self.frame_samples.ravel()

    def __len__(self) -> int:
        return len(self.frame_indices)

    def __getitem__(self, frames: slice | np.ndarray) -> AudioChunk:
        arrays = [getattr(self, field.name)[frames] for field in fields(self)]
        return AudioChunk(*arrays)

    def __add__(self, other: AudioChunk) -> AudioChunk:
        arrays = [np.concatenate([getattr(self, field.name), getattr(other, field.name)]) for field in fields(self)]
        return AudioChunk(*arrays)


class VadChunker:
    """Splits a stream of samples into consecutive chunks of `VAD_CHUNK_MEL_FRAMES`."""

    def __init__(self) -> None:
        self._buffer: Floats = np.zeros(0, np.float32)
        self._next_frame_index = 0

    def feed(self, samples: Floats) -> Iterator[AudioChunk]:
        self._buffer = np.concatenate([self._buffer, samples], dtype=np.float32)
        while len(self._buffer) >= VAD_CHUNK_MEL_FRAMES * MEL_FRAME_SAMPLES:
            yield self._pop_chunk(VAD_CHUNK_MEL_FRAMES)

    def finish(self) -> Iterator[AudioChunk]:
        if len(self._buffer) >= MEL_FRAME_SAMPLES:
            yield self._pop_chunk(len(self._buffer) // MEL_FRAME_SAMPLES)

    def _pop_chunk(self, frame_count: int) -> AudioChunk:
        sample_count = frame_count * MEL_FRAME_SAMPLES
        chunk = AudioChunk.from_samples(self._buffer[:sample_count], self._next_frame_index)
        self._buffer = self._buffer[sample_count:]
        self._next_frame_index += frame_count
        return chunk
