"""The speed perturbation and the mix of channels with which the small models are trained."""

from dataclasses import dataclass, field

import numpy as np

from minutary_training.simulation.acoustics import Channel
from minutary_training.simulation.simulator import MeetingSpec
from minutary_training.simulation.turns import TurnStyle


@dataclass(frozen=True, slots=True)
class AugmentationConfig:
    speed_factors: tuple[float, ...] = (0.85, 0.92, 1.0, 1.0, 1.08, 1.16)
    """Each speaker gets one of these at random."""
    channel_probabilities: dict[Channel, float] = field(
        default_factory=lambda: {Channel.CLEAN: 0.1, Channel.HEADSETS: 0.3, Channel.ROOM: 0.4, Channel.TELEPHONE: 0.2}
    )


AUGMENTATION_CONFIG = AugmentationConfig()


def sample_channel(rng: np.random.Generator) -> Channel:
    probabilities = AUGMENTATION_CONFIG.channel_probabilities
    index = rng.choice(len(probabilities), p=list(probabilities.values()))
    return list(probabilities)[index]


def build_augmented_spec(speaker_count: int, seconds: float, style: TurnStyle, channel: Channel) -> MeetingSpec:
    return MeetingSpec(speaker_count, seconds, style, channel, AUGMENTATION_CONFIG.speed_factors)
