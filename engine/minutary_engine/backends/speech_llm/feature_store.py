"""The cascade's features for each 80 ms frame of a track, kept in a file so that memory does not grow with it."""

from typing import BinaryIO

import numpy as np

from minutary_engine.arrays import Floats, convert_to_pcm16
from minutary_engine.asr.encoder import MARGIN_FRAMES
from minutary_engine.audio import ENCODER_FRAME_SAMPLES, MEL_FRAME_SECONDS, MEL_FRAMES_PER_ENCODER_FRAME
from minutary_engine.audio.loudness import normalize_loudness
from minutary_engine.audio.windows import Window

ENCODER_FRAME_SIZE = 640
FRAME_EMBEDDING_SIZE = 128
FRAME_RECORD = np.dtype(
    [
        ("frame_index", "<i4"),  # counted from the start of the recording
        ("encoder_frame", "<f2", ENCODER_FRAME_SIZE),
        ("overlap_encoder_frame", "<f2", ENCODER_FRAME_SIZE),  # the target-speaker encoder's, for overlapping speech
        ("embedding", "<f2", FRAME_EMBEDDING_SIZE),
        ("speech_probability", "<f2"),
        ("overlap_probability", "<f2"),
        ("samples", "<i2", ENCODER_FRAME_SAMPLES),
    ]
)


def build_frame_records(
    window: Window,
    *,
    encoder_frames: Floats | None,
    overlap_encoder_frames: Floats,
    frame_embeddings: Floats,
    speech_probabilities: Floats,
    overlap_probabilities: Floats,
) -> np.ndarray:
    """Return a `FRAME_RECORD` for each frame from `window.start` to `window.end`, which excludes its context.

    `encoder_frames` includes the encoder's padding frames, and is None if Parakeet did not encode the window.
    """
    records = np.zeros(len(speech_probabilities), FRAME_RECORD)
    mel_frame_indices = window.audio.frame_indices[::MEL_FRAMES_PER_ENCODER_FRAME]
    records["frame_index"] = (mel_frame_indices + MEL_FRAMES_PER_ENCODER_FRAME // 2) // MEL_FRAMES_PER_ENCODER_FRAME
    if encoder_frames is not None:
        records["encoder_frame"] = encoder_frames[MARGIN_FRAMES:-MARGIN_FRAMES]
    records["overlap_encoder_frame"] = overlap_encoder_frames
    records["embedding"] = frame_embeddings
    records["speech_probability"] = speech_probabilities
    records["overlap_probability"] = overlap_probabilities
    samples = convert_to_pcm16(normalize_loudness(window.audio.samples))
    padded_samples = np.pad(samples, (0, records["samples"].size - len(samples)))
    records["samples"] = padded_samples.reshape(len(records), -1)
    frame_times = mel_frame_indices * MEL_FRAME_SECONDS
    return records[(window.start <= frame_times) & (frame_times < window.end)]


class FeatureStore:
    """A file of `FRAME_RECORD`s, indexed by frame. Frames that were never written, the silences, read as zeros."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def write(self, records: np.ndarray) -> None:
        for record in records:
            self._file.seek(int(record["frame_index"]) * FRAME_RECORD.itemsize)
            self._file.write(record.tobytes())

    def read(self, start_frame: int, end_frame: int) -> np.ndarray:
        self._file.seek(start_frame * FRAME_RECORD.itemsize)
        byte_count = (end_frame - start_frame) * FRAME_RECORD.itemsize
        return np.frombuffer(self._file.read(byte_count).ljust(byte_count, b"\0"), FRAME_RECORD)
