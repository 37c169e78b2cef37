"""Trains the embedding head to discriminate speakers and to detect speech."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, normalize, one_hot

from minutary_engine.arrays import Bools, Ints, find_true_spans
from minutary_engine.backends.speech_llm.feature_store import FRAME_EMBEDDING_SIZE
from minutary_training.frame_features import LabelledFrames
from minutary_training.speaker_embedding.head import SpeakerEmbeddingHead
from minutary_training.training_loop import Losses, TrainingSchedule, run_training_loop

NO_SPEAKER = -1
MAX_BRIDGED_SILENCE_FRAMES = 3  # a silence within a word
STATISTICS_MEETING_COUNT = 300
STATISTICS_FRAME_STRIDE = 8


@dataclass(frozen=True, slots=True)
class EmbeddingTrainingConfig:
    step_count: int = 4000
    warmup_steps: int = 100
    learning_rate: float = 2e-3
    weight_decay: float = 0.1
    batch_meetings: int = 24
    frames_per_meeting: int = 160
    excerpts_per_meeting: int = 4
    """Several excerpts, so that a speaker is compared across encoder windows and not only within one."""
    chunk_frames: tuple[int, int] = (4, 40)
    """The log-uniform range of the chunks that are pooled into embeddings: from a word to a sentence."""
    min_chunk_frames: int = 3
    full_weight_frames: int = 12
    """A shorter chunk gets proportionally less weight and margin, because a word says less than a sentence."""
    softmax_margin: float = 0.15
    softmax_scale: float = 24
    pair_logit_scale: float = 12
    pair_loss_weight: float = 25
    speech_loss_weight: float = 3
    checkpoint_interval_steps: int = 200


@dataclass(frozen=True, slots=True)
class LabelledMeeting:
    features: Tensor  # [frames, n]
    speech_targets: Tensor  # [frames]
    speaker_classes: Ints  # [frames]: the only active speaker, or NO_SPEAKER


class EmbeddingDataset(NamedTuple):
    meetings: list[LabelledMeeting]
    class_count: int


class SpeakerChunk(NamedTuple):
    frame_indices: Ints  # in the batch
    speaker_class: int
    meeting_index: int


class SpeakerLoss(nn.Module):
    """Additive-margin softmax over all speakers, plus verification of the pairs of chunks within a meeting.

    The first makes the embeddings invariant to the channel, and the second is the decision that diarization makes.
    """

    def __init__(self, class_count: int, config: EmbeddingTrainingConfig) -> None:
        super().__init__()
        self._config = config
        self.class_centroids = nn.Parameter(torch.randn(class_count, FRAME_EMBEDDING_SIZE) * 0.05)
        self.threshold = nn.Parameter(torch.tensor(0.3))

    def forward(self, frame_embeddings: Tensor, chunks: list[SpeakerChunk]) -> Tensor:
        config = self._config
        classes = torch.tensor([chunk.speaker_class for chunk in chunks])
        meeting_indices = torch.tensor([chunk.meeting_index for chunk in chunks])
        frame_counts = torch.tensor([len(chunk.frame_indices) for chunk in chunks])
        chunk_frames = frame_embeddings[torch.from_numpy(np.concatenate([chunk.frame_indices for chunk in chunks]))]
        chunk_indices = torch.arange(len(chunks)).repeat_interleave(frame_counts)
        embeddings = normalize(torch.zeros(len(chunks), FRAME_EMBEDDING_SIZE).index_add(0, chunk_indices, chunk_frames))
        weights = (frame_counts / config.full_weight_frames).clamp(max=1)

        margins = one_hot(classes, len(self.class_centroids)) * config.softmax_margin * weights[:, None]
        class_logits = config.softmax_scale * (embeddings @ normalize(self.class_centroids).T - margins)
        class_losses = cross_entropy(class_logits, classes, reduction="none")

        first, second = (meeting_indices[:, None] == meeting_indices).triu(1).nonzero().T
        pair_logits = config.pair_logit_scale * ((embeddings[first] * embeddings[second]).sum(dim=1) - self.threshold)
        pair_targets = (classes[first] == classes[second]).float()
        pair_loss = binary_cross_entropy_with_logits(pair_logits, pair_targets, weights[first] * weights[second])
        return (class_losses * weights).mean() + config.pair_loss_weight * pair_loss


def load_embedding_dataset(feature_paths: Iterable[Path]) -> EmbeddingDataset:
    """Read files of `LabelledFrames`, and give each distinct speaker name a class."""
    classes_by_name: dict[str, int] = {}
    meetings = []
    for path in feature_paths:
        frames = LabelledFrames.load(path)
        column_classes = np.array([classes_by_name.setdefault(name, len(classes_by_name)) for name in frames.speakers])
        speech_targets = torch.from_numpy(frames.activity.any(axis=1)).float()
        speaker_classes = _label_single_speaker_frames(frames.activity, column_classes)
        meetings.append(LabelledMeeting(torch.from_numpy(frames.features), speech_targets, speaker_classes))
    return EmbeddingDataset(meetings, len(classes_by_name))


def train_embedding_head(
    dataset: EmbeddingDataset,
    config: EmbeddingTrainingConfig,
    checkpoint_path: Path,
    pretrained_head: SpeakerEmbeddingHead | None = None,
) -> SpeakerEmbeddingHead:
    """Train a new head, or fine-tune `pretrained_head`. Resume from `checkpoint_path` if it exists."""
    torch.manual_seed(0)
    head = pretrained_head or SpeakerEmbeddingHead(_sample_features(dataset.meetings))
    speaker_loss = SpeakerLoss(dataset.class_count, config)
    if pretrained_head:
        _initialize_centroids(speaker_loss, pretrained_head, dataset.meetings)
    modules = nn.ModuleList([head, speaker_loss])
    optimizer = torch.optim.AdamW(
        modules.parameters(), config.learning_rate, weight_decay=config.weight_decay, fused=True
    )

    def compute_losses(step: int) -> Losses:
        features, speech_targets, chunks = _sample_batch(dataset.meetings, config, np.random.default_rng(step))
        frame_embeddings, speech_logits = head(features)
        embedding_loss = speaker_loss(frame_embeddings, chunks)
        speech_loss = binary_cross_entropy_with_logits(speech_logits, speech_targets)
        return {"loss": embedding_loss + config.speech_loss_weight * speech_loss}

    schedule = TrainingSchedule(
        config.step_count, config.warmup_steps, checkpoint_interval_steps=config.checkpoint_interval_steps
    )
    run_training_loop(modules, [optimizer], compute_losses, schedule, checkpoint_path)
    return head


def _label_single_speaker_frames(activity: Bools, column_classes: Ints) -> Ints:
    """Return each frame's speaker class. A short silence between two frames of one speaker belongs to that speaker."""
    classes = np.where(activity.sum(axis=1) == 1, column_classes[activity.argmax(axis=1)], NO_SPEAKER)
    for start, end in find_true_spans(~activity.any(axis=1)):
        is_interior = start > 0 and end < len(classes)
        if is_interior and end - start <= MAX_BRIDGED_SILENCE_FRAMES and classes[start - 1] == classes[end]:
            classes[start:end] = classes[end]
    return classes


def _list_speaker_classes(speaker_classes: Ints) -> list[int]:
    return np.unique(speaker_classes[speaker_classes != NO_SPEAKER]).tolist()


def _sample_features(meetings: list[LabelledMeeting]) -> Tensor:
    """Return a subset of the frames, from which to estimate the input statistics."""
    subsets = [meeting.features[::STATISTICS_FRAME_STRIDE] for meeting in meetings[:STATISTICS_MEETING_COUNT]]
    return torch.cat(subsets).float()


def _initialize_centroids(
    speaker_loss: SpeakerLoss, head: SpeakerEmbeddingHead, meetings: list[LabelledMeeting]
) -> None:
    """Set each centroid to the head's embedding of that speaker. Random centroids would undo its pretraining."""
    with torch.no_grad():
        for meeting in meetings:
            frame_embeddings, _ = head(meeting.features.float())
            for speaker_class in _list_speaker_classes(meeting.speaker_classes):
                embedding_sum = frame_embeddings[meeting.speaker_classes == speaker_class].sum(dim=0)
                speaker_loss.class_centroids[speaker_class] = normalize(embedding_sum, dim=0)


def _sample_batch(
    meetings: list[LabelledMeeting], config: EmbeddingTrainingConfig, rng: np.random.Generator
) -> tuple[Tensor, Tensor, list[SpeakerChunk]]:
    """Return the concatenated features and speech targets of random excerpts, and their single-speaker chunks."""
    excerpt_frames = config.frames_per_meeting // config.excerpts_per_meeting
    features = []
    speech_targets = []
    chunks = []
    batch_offset = 0
    for meeting_index in rng.integers(len(meetings), size=config.batch_meetings).tolist():
        meeting = meetings[meeting_index]
        frame_count = len(meeting.speaker_classes)
        excerpt_starts = rng.integers(max(frame_count - excerpt_frames, 1), size=config.excerpts_per_meeting)
        frame_indices = np.unique(excerpt_starts[:, None] + np.arange(min(excerpt_frames, frame_count)))
        features.append(meeting.features[torch.from_numpy(frame_indices)])
        speech_targets.append(meeting.speech_targets[torch.from_numpy(frame_indices)])
        speaker_classes = meeting.speaker_classes[frame_indices]
        for speaker_class in _list_speaker_classes(speaker_classes):
            speaker_frames = batch_offset + np.flatnonzero(speaker_classes == speaker_class)
            for chunk_frames in _split_into_chunks(speaker_frames, config, rng):
                chunks.append(SpeakerChunk(chunk_frames, speaker_class, meeting_index))
        batch_offset += len(frame_indices)
    return torch.cat(features).float(), torch.cat(speech_targets), chunks


def _split_into_chunks(frame_indices: Ints, config: EmbeddingTrainingConfig, rng: np.random.Generator) -> list[Ints]:
    log_min, log_max = np.log(config.chunk_frames)
    boundaries = np.cumsum(np.exp(rng.uniform(log_min, log_max, len(frame_indices))).astype(int))
    chunks = np.split(frame_indices, boundaries[boundaries <= len(frame_indices) - config.min_chunk_frames])
    return [chunk for chunk in chunks if len(chunk) >= config.min_chunk_frames]
