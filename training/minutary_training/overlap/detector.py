"""Trains the head that detects overlapped speech."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from scipy.ndimage import binary_closing
from torch.nn.functional import binary_cross_entropy_with_logits

from minutary_engine.arrays import Bools
from minutary_training.frame_features import LabelledFrames
from minutary_training.networks.frame_head import FrameHead, sample_excerpt_indices
from minutary_training.training_loop import Losses, TrainingSchedule, run_training_loop

GAP_CLOSING_FRAMES = 3
MAX_STATISTICS_FRAMES = 20_000


@dataclass(frozen=True, slots=True)
class DetectorTrainingConfig:
    hours: float = 8
    """Of simulated meetings."""
    step_count: int = 1500
    dilations: tuple[int, ...] = (1, 2, 4)
    hidden_size: int = 192
    batch_excerpts: int = 32
    excerpt_frames: int = 64
    learning_rate: float = 1e-3
    weight_decay: float = 0.3


DETECTOR_TRAINING_CONFIG = DetectorTrainingConfig()


def find_overlapped_frames(activity: Bools) -> Bools:
    """Return which frames of `activity` [frames, speakers] have several speakers, ignoring silences within a word."""
    closed_activity = activity | binary_closing(activity, np.ones((GAP_CLOSING_FRAMES, 1), bool))
    return closed_activity.sum(axis=1) > 1


def train_overlap_detector(feature_paths: list[Path], step_count: int, checkpoint_path: Path) -> FrameHead:
    """Return a head whose one output is the logit of overlap."""
    config = DETECTOR_TRAINING_CONFIG
    meetings = [LabelledFrames.load(path) for path in feature_paths]
    features = torch.cat([torch.from_numpy(meeting.features) for meeting in meetings])
    targets = torch.cat([torch.from_numpy(find_overlapped_frames(meeting.activity)) for meeting in meetings]).float()
    torch.manual_seed(0)
    sample_features = features[:: len(features) // MAX_STATISTICS_FRAMES + 1].float()
    head = FrameHead(sample_features, 1, config.dilations, config.hidden_size)

    def compute_losses(step: int) -> Losses:
        frame_indices = sample_excerpt_indices(len(features), config.batch_excerpts, config.excerpt_frames)
        logits = head(features[frame_indices].float())[..., 0]
        return {"overlap": binary_cross_entropy_with_logits(logits, targets[frame_indices])}

    optimizer = torch.optim.AdamW(head.parameters(), config.learning_rate, weight_decay=config.weight_decay, fused=True)
    run_training_loop(head, [optimizer], compute_losses, TrainingSchedule(step_count), checkpoint_path)
    return head
