"""G-STAR's separate fine-tuning of the speaker tracker on clips of 90 s, applied to the built-in speaker embedder."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import batched
from math import ceil
from pathlib import Path

import numpy as np

from minutary_assets import EMBEDDING_HEAD_PATH
from minutary_engine.arrays import Bools, Floats
from minutary_engine.asr.encoder import LowerEncoder
from minutary_engine.audio import ENCODER_FRAME_SECONDS, SAMPLE_RATE
from minutary_engine.audio.decoding import AudioFile
from minutary_engine.transcript import SegLSTEntry
from minutary_training.corpora.recordings import read_reference
from minutary_training.frame_features import extract_labelled_frames
from minutary_training.speaker_embedding.head import export_embedding_head, import_embedding_head
from minutary_training.speaker_embedding.trainer import (
    EmbeddingTrainingConfig,
    load_embedding_dataset,
    train_embedding_head,
)
from minutary_training.speech_llm.recipe import StageConfig
from minutary_training.speech_llm.validation import get_checkpoint_path


@dataclass(frozen=True, slots=True)
class EmbedderTuningConfig:
    clip_seconds: int = 90
    batch_clips: int = 4
    min_single_speaker_frames: int = 21
    """A clip with less non-overlapped speech is skipped."""


EMBEDDER_TUNING_CONFIG = EmbedderTuningConfig()


def tune_embedder(audio_paths: list[Path], encoder: LowerEncoder, stage: StageConfig, output_path: Path) -> None:
    """Fine-tune the shipped head for `stage.step_count` epochs, and export it. Work files go beside `output_path`."""
    config = EMBEDDER_TUNING_CONFIG
    feature_paths = _cache_clip_features(audio_paths, encoder, output_path.with_name(stage.name))
    step_count = stage.step_count * ceil(len(feature_paths) / config.batch_clips)
    training_config = EmbeddingTrainingConfig(
        step_count=step_count,
        warmup_steps=stage.compute_warmup_steps(step_count),
        learning_rate=stage.learning_rate,
        batch_meetings=config.batch_clips,
        frames_per_meeting=int(config.clip_seconds / ENCODER_FRAME_SECONDS),
    )
    dataset = load_embedding_dataset(feature_paths)
    checkpoint_path = get_checkpoint_path(output_path.parent, stage)
    head = train_embedding_head(dataset, training_config, checkpoint_path, import_embedding_head(EMBEDDING_HEAD_PATH))
    export_embedding_head(head, output_path)


def _cache_clip_features(audio_paths: list[Path], encoder: LowerEncoder, output_directory: Path) -> list[Path]:
    output_directory.mkdir(exist_ok=True)
    feature_paths = []
    for recording_index, audio_path in enumerate(audio_paths):
        reference = read_reference(audio_path)
        speakers = sorted({segment["speaker"] for segment in reference})
        # A corpus may use the same label, such as "A", for different people in different recordings.
        unique_names = [f"{recording_index} {speaker}" for speaker in speakers]
        for start_seconds, samples in _read_clips(audio_path):
            frame_count = int(len(samples) / SAMPLE_RATE / ENCODER_FRAME_SECONDS)
            frame_times = start_seconds + np.arange(frame_count) * ENCODER_FRAME_SECONDS
            activity = _compute_reference_activity(reference, speakers, frame_times)
            if np.count_nonzero(activity.sum(axis=1) == 1) >= EMBEDDER_TUNING_CONFIG.min_single_speaker_frames:
                path = output_directory / f"{recording_index}-{start_seconds}.npz"
                extract_labelled_frames(samples, activity, unique_names, encoder, np.random.default_rng(0)).save(path)
                feature_paths.append(path)
    return feature_paths


def _read_clips(audio_path: Path) -> Iterator[tuple[int, Floats]]:
    """Yield the start time and the samples of consecutive clips, omitting a remainder of less than a second."""
    clip_seconds = EMBEDDER_TUNING_CONFIG.clip_seconds
    for clip_index, blocks in enumerate(batched(AudioFile(audio_path), clip_seconds, strict=False)):  # of 1 s each
        samples = np.concatenate(blocks)
        if len(samples) >= SAMPLE_RATE:
            yield clip_index * clip_seconds, samples


def _compute_reference_activity(reference: list[SegLSTEntry], speakers: list[str], frame_times: Floats) -> Bools:
    """Return [frames, speakers]."""
    activity = np.zeros((len(frame_times), len(speakers)), bool)
    for segment in reference:
        is_inside = (segment["start_time"] <= frame_times) & (frame_times < segment["end_time"])
        activity[is_inside, speakers.index(segment["speaker"])] = True
    return activity
