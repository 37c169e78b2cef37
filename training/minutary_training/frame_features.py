"""Caches the lower encoder's features of simulated meetings, with each speaker's activity in every frame."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from os import cpu_count
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from minutary_engine.arrays import Bools, Floats
from minutary_engine.asr.encoder import LowerEncoder
from minutary_engine.audio import ENCODER_FRAME_SAMPLES, SAMPLE_RATE
from minutary_engine.diarization.embedders import build_head_input
from minutary_engine.transcript import Seconds
from minutary_training.simulation.augmentation import build_augmented_spec, sample_channel
from minutary_training.simulation.music import synthesize_music
from minutary_training.simulation.simulator import SimulatedMeeting, Simulator
from minutary_training.simulation.turns import TurnStyle


@dataclass(frozen=True, slots=True)
class FeatureExtractionConfig:
    meeting_seconds: Seconds = 45
    min_speakers: int = 2
    max_speakers: int = 6
    non_speech_probability: float = 0.04
    """Such a recording has only noise, and music at one of `music_gains`."""
    music_gains: tuple[float, ...] = (0, 1, 30)
    window_seconds: tuple[Seconds, Seconds, Seconds] = (1, 18, 22)
    """The minimum, mode and maximum of the triangular distribution of window lengths, which imitates the engine's."""
    max_discarded_frames: int = 10
    """A remainder of at most this length gets no window."""


FEATURE_EXTRACTION_CONFIG = FeatureExtractionConfig()


class LabelledFrames(NamedTuple):
    features: Floats  # [frames, n] in float16
    activity: Bools  # [frames, speakers]
    speakers: list[str]

    def save(self, path: Path) -> None:
        """Write an NPZ file atomically."""
        temporary_path = path.with_suffix(".partial")
        with temporary_path.open("wb") as file:
            np.savez(file, features=self.features, speaking=self.activity, speakers=json.dumps(self.speakers))
        temporary_path.replace(path)

    @classmethod
    def load(cls, path: Path) -> LabelledFrames:
        with np.load(path) as arrays:
            return cls(arrays["features"], arrays["speaking"], json.loads(str(arrays["speakers"])))


def cache_simulated_features(
    simulator: Simulator, encoder: LowerEncoder, output_directory: Path, hours: float, styles: Sequence[TurnStyle]
) -> list[Path]:
    """Write one file of `LabelledFrames` for each meeting. Existing files are kept, so an interrupted run resumes."""
    output_directory.mkdir(parents=True, exist_ok=True)

    def cache_meeting(index: int) -> Path:
        path = output_directory / f"{index:05}.npz"
        if not path.exists():
            rng = np.random.default_rng(index)
            meeting, speakers = _simulate_recording(simulator, styles[index % len(styles)], rng)
            activity = meeting.compute_speaker_activity(speakers)
            extract_labelled_frames(meeting.samples, activity, speakers, encoder, rng).save(path)
        return path

    meeting_count = max(round(hours * 3600 / FEATURE_EXTRACTION_CONFIG.meeting_seconds), 1)
    with threadpool_limits(1), ThreadPoolExecutor(cpu_count()) as pool:
        return list(tqdm(pool.map(cache_meeting, range(meeting_count)), "Simulating meetings", meeting_count))


def extract_labelled_frames(
    samples: Floats, activity: Bools, speakers: list[str], encoder: LowerEncoder, rng: np.random.Generator
) -> LabelledFrames:
    """Encode `samples` in windows of random length. `activity` is [frames, speakers]."""
    config = FEATURE_EXTRACTION_CONFIG
    window_features: list[Floats] = []
    start_frame = 0
    while not window_features or len(activity) - start_frame > config.max_discarded_frames:
        window_frames = int(rng.triangular(*config.window_seconds) * SAMPLE_RATE / ENCODER_FRAME_SAMPLES)
        end_frame = min(start_frame + window_frames, len(activity))
        window_samples = samples[start_frame * ENCODER_FRAME_SAMPLES : end_frame * ENCODER_FRAME_SAMPLES]
        window_features.append(build_head_input(encoder.run_lower_layers(window_samples)).astype(np.float16))
        start_frame = end_frame
    return LabelledFrames(np.concatenate(window_features), activity[:start_frame], speakers)


def _simulate_recording(
    simulator: Simulator, style: TurnStyle, rng: np.random.Generator
) -> tuple[SimulatedMeeting, list[str]]:
    """Return a meeting and its speakers. Now and then, its audio is replaced with noise and music."""
    config = FEATURE_EXTRACTION_CONFIG
    speaker_pool = simulator.sample_corpus_speakers(rng)
    speaker_count = min(int(rng.integers(config.min_speakers, config.max_speakers + 1)), len(speaker_pool))
    spec = build_augmented_spec(speaker_count, config.meeting_seconds, style, sample_channel(rng))
    meeting = simulator.simulate_meeting(spec, rng, speaker_pool)
    if rng.random() >= config.non_speech_probability:
        return meeting, meeting.speakers
    music_gain = rng.choice(config.music_gains)
    noise = simulator.acoustics.sample_noise(len(meeting.samples), rng)
    music = synthesize_music(len(meeting.samples), rng)
    return SimulatedMeeting(noise + music_gain * music, []), meeting.speakers
