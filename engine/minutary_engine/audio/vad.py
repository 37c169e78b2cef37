"""Voice activity detectors: pyannote's segmentation model, and a fallback that uses the signal's energy."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import expit

from minutary_engine.audio import MEL_FRAME_SAMPLES
from minutary_engine.audio.chunk import VAD_CHUNK_MEL_FRAMES, AudioChunk
from minutary_engine.audio.loudness import compute_frame_levels_db, normalize_loudness
from minutary_engine.models.runtime import load_checked_session

DIGITAL_SILENCE_DB = -100  # Below the smallest step of 16-bit audio.
# The local speakers who are active in each of the model's powerset classes: nobody, 1, 2, 3, 1+2, 1+3 and 2+3.
POWERSET_MEMBERS = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], np.float32)
SEGMENTATION_HOP_SAMPLES = 270
SEGMENTATION_RECEPTIVE_FIELD_SAMPLES = 991


@dataclass(frozen=True, slots=True)
class EnergyVadConfig:
    smoothing_mel_frames: int = 7
    noise_floor_percentile: float = 5
    threshold_db: float = 5  # The level above the noise floor at which the probability of speech is 0.5.


ENERGY_VAD_CONFIG = EnergyVadConfig()


class PyannoteVad:
    """Overlap-aware activity of up to three local speakers in a chunk."""

    accepts_noise = False

    def __init__(self, path: Path, model_name: str = "") -> None:
        self.model_name = model_name
        input_shape = (1, 1, VAD_CHUNK_MEL_FRAMES * MEL_FRAME_SAMPLES)
        self._session = load_checked_session(path, input_shape=input_shape, output_rank=3)

    def detect_speech(self, chunk: AudioChunk) -> AudioChunk:
        if compute_frame_levels_db(chunk.samples).max() <= DIGITAL_SILENCE_DB:
            return chunk
        padding = (VAD_CHUNK_MEL_FRAMES - len(chunk)) * MEL_FRAME_SAMPLES
        samples = np.pad(normalize_loudness(chunk.samples), (0, padding))
        log_probabilities = self._session.run(None, {"x": samples[None, None]})[0][0]  # [model frames, classes]
        # Each mel frame takes the model frame whose receptive field is centered nearest to it.
        centers = (np.arange(len(chunk)) + 0.5) * MEL_FRAME_SAMPLES
        nearest_frames = np.rint((centers - SEGMENTATION_RECEPTIVE_FIELD_SAMPLES // 2) / SEGMENTATION_HOP_SAMPLES)
        model_frames = np.clip(nearest_frames.astype(int), 0, len(log_probabilities) - 1)
        class_probabilities = np.exp(log_probabilities)[model_frames]
        return replace(
            chunk,
            vad_probabilities=1 - class_probabilities[:, 0],
            local_speaker_probabilities=class_probabilities @ POWERSET_MEMBERS,
        )


class EnergyVad:
    """Takes anything that stands out from a chunk's noise floor for possible speech, and finds no local speakers."""

    model_name = "energy"
    accepts_noise = True

    def detect_speech(self, chunk: AudioChunk) -> AudioChunk:
        config = ENERGY_VAD_CONFIG
        high_passed = np.diff(chunk.samples, prepend=chunk.samples[:1])
        levels_db = uniform_filter1d(compute_frame_levels_db(high_passed), config.smoothing_mel_frames)
        noise_floor_db = max(np.percentile(levels_db, config.noise_floor_percentile), DIGITAL_SILENCE_DB)
        return replace(chunk, vad_probabilities=expit(levels_db - noise_floor_db - config.threshold_db))
