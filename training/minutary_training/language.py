"""The `language` recipe: trains the head that detects speech in a language that Parakeet does not support.

Mandarin is the only such language in the data, so time-reversed English stands in for the others: it has voices and
syllables, but no words. English that is too noisy or too overlapped to recognize is included as a negative, so that the
head does not learn to equate unintelligible with unsupported.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch.nn.functional import binary_cross_entropy_with_logits

from minutary_engine.arrays import Bools, Floats
from minutary_engine.asr.languages import build_language_head_input
from minutary_engine.asr.parakeet import Parakeet
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.workers import WORKER_COUNT
from minutary_training.corpora.utterances import Split
from minutary_training.networks.frame_head import FrameHead, sample_excerpt_indices
from minutary_training.parakeet_files import install_parakeet_graphs
from minutary_training.simulation.augmentation import build_augmented_spec, sample_channel
from minutary_training.simulation.simulator import SimulatedMeeting, Simulator
from minutary_training.simulation.turns import Turn, TurnStyle
from minutary_training.training_loop import Losses, TrainingSchedule, run_training_loop


class ExampleKind(Enum):
    ENGLISH = auto()
    NOISY_ENGLISH = auto()
    MANDARIN = auto()
    REVERSED_ENGLISH = auto()


@dataclass(frozen=True, slots=True)
class LanguageTrainingConfig:
    hours: float = 1.2
    meeting_seconds: int = 14
    max_speakers: int = 4
    kind_probabilities: dict[ExampleKind, float] = field(
        default_factory=lambda: {
            ExampleKind.ENGLISH: 0.3,
            ExampleKind.NOISY_ENGLISH: 0.2,
            ExampleKind.MANDARIN: 0.35,
            ExampleKind.REVERSED_ENGLISH: 0.15,
        }
    )
    crosstalk_probability: float = 0.5
    """Of the English meetings."""
    language_switch_probability: float = 0.4
    """How often an unsupported language follows an English opening of `opening_seconds`."""
    opening_seconds: int = 4
    noise_probability: float = 0.2
    """How often the kinds other than NOISY_ENGLISH get its loud noise too."""
    noise_to_signal_ratio: tuple[float, float] = (0.4, 1.6)
    dilations: tuple[int, ...] = (1, 3, 6)
    hidden_size: int = 96
    step_count: int = 600
    batch_excerpts: int = 32
    excerpt_frames: int = 48
    feature_noise_gain: float = 0.5
    """Gaussian noise on the features, in units of their standard deviation."""
    silent_frame_weight: float = 0.1
    """A frame with speech has this weight plus 1."""
    learning_rate: float = 1e-3
    weight_decay: float = 0.5


LANGUAGE_TRAINING_CONFIG = LanguageTrainingConfig()


class LanguageExample(NamedTuple):
    features: Floats  # [frames, n]
    is_unsupported: Bools  # [frames]
    is_speech: Bools  # [frames]


def run_recipe(data_directory: Path, work_directory: Path, hours: float | None, step_count: int | None) -> list[Path]:
    """Write language.onnx, and return its path."""
    config = LANGUAGE_TRAINING_CONFIG
    examples = simulate_language_examples(data_directory, hours or config.hours)
    head = train_language_head(examples, step_count or config.step_count, work_directory / "language.pt")
    output_path = work_directory / "language.onnx"
    output_path.write_bytes(head.serialize_to_onnx())
    return [output_path]


def simulate_language_examples(data_directory: Path, hours: float) -> list[LanguageExample]:
    simulator = Simulator(data_directory, Split.TRAIN)
    recognizer = Parakeet(install_parakeet_graphs())
    example_count = max(round(hours * 3600 / LANGUAGE_TRAINING_CONFIG.meeting_seconds), 2)

    def simulate_example(seed: int) -> LanguageExample:
        meeting, unsupported_speakers = _simulate_meeting(simulator, np.random.default_rng(seed))
        return _extract_example(meeting, unsupported_speakers, recognizer)

    with threadpool_limits(1), ThreadPoolExecutor(WORKER_COUNT) as pool:
        return list(pool.map(simulate_example, range(example_count)))


def train_language_head(examples: list[LanguageExample], step_count: int, checkpoint_path: Path) -> FrameHead:
    """Return a head whose one output is the logit of an unsupported language."""
    config = LANGUAGE_TRAINING_CONFIG
    features = torch.from_numpy(np.concatenate([example.features for example in examples])).float()
    targets = torch.from_numpy(np.concatenate([example.is_unsupported for example in examples])).float()
    speech = torch.from_numpy(np.concatenate([example.is_speech for example in examples])).float()
    frame_weights = config.silent_frame_weight + speech
    torch.manual_seed(0)
    head = FrameHead(features, 1, config.dilations, config.hidden_size)

    def compute_losses(step: int) -> Losses:
        indices = sample_excerpt_indices(len(features), config.batch_excerpts, config.excerpt_frames)
        noise = config.feature_noise_gain * head.feature_std * torch.randn(*indices.shape, features.shape[1])
        logits = head(features[indices] + noise)[..., 0]
        return {"foreign": binary_cross_entropy_with_logits(logits, targets[indices], frame_weights[indices])}

    optimizer = torch.optim.AdamW(head.parameters(), config.learning_rate, weight_decay=config.weight_decay)
    run_training_loop(head, [optimizer], compute_losses, TrainingSchedule(step_count), checkpoint_path)
    return head


def _simulate_meeting(simulator: Simulator, rng: np.random.Generator) -> tuple[SimulatedMeeting, set[str]]:
    """Return a meeting of a random kind, and those of its speakers whose language is unsupported."""
    config = LANGUAGE_TRAINING_CONFIG
    utterances_by_speaker = simulator.utterances_by_speaker
    mandarin_speakers = [name for name, utterances in utterances_by_speaker.items() if utterances[0].language == "zh"]
    english_speakers = [name for name in utterances_by_speaker if name not in mandarin_speakers]
    kinds = list(config.kind_probabilities)
    kind = kinds[rng.choice(len(kinds), p=list(config.kind_probabilities.values()))]

    is_mandarin = kind == ExampleKind.MANDARIN and len(mandarin_speakers) > 0
    if is_mandarin:
        turns = _simulate_turns(simulator, mandarin_speakers, config.meeting_seconds, TurnStyle.TALK, rng)
    else:
        turns = _simulate_turns(simulator, english_speakers, config.meeting_seconds, _sample_english_style(rng), rng)
    if kind == ExampleKind.REVERSED_ENGLISH:
        turns = [replace(turn, samples=turn.samples[::-1]) for turn in turns]
    unsupported_speakers = set()
    if is_mandarin or kind == ExampleKind.REVERSED_ENGLISH:
        unsupported_speakers = {turn.speaker for turn in turns}
    if unsupported_speakers and rng.random() < config.language_switch_probability:
        opening = _simulate_turns(simulator, english_speakers, config.opening_seconds, _sample_english_style(rng), rng)
        turns = _prepend_turns(opening, turns)

    samples = simulator.acoustics.render_mixture(turns, sample_channel(rng), rng)
    samples = samples[: (config.meeting_seconds + config.opening_seconds) * SAMPLE_RATE]
    if kind == ExampleKind.NOISY_ENGLISH or rng.random() < config.noise_probability:
        noise = simulator.acoustics.sample_noise(len(samples), rng)
        samples = samples + noise * samples.std() * rng.uniform(*config.noise_to_signal_ratio)
    return SimulatedMeeting(samples, turns), unsupported_speakers


def _sample_english_style(rng: np.random.Generator) -> TurnStyle:
    return TurnStyle.CROSSTALK if rng.random() < LANGUAGE_TRAINING_CONFIG.crosstalk_probability else TurnStyle.TALK


def _simulate_turns(
    simulator: Simulator, speaker_pool: list[str], seconds: float, style: TurnStyle, rng: np.random.Generator
) -> list[Turn]:
    speaker_count = min(LANGUAGE_TRAINING_CONFIG.max_speakers, len(speaker_pool))
    spec = build_augmented_spec(speaker_count, seconds, style, sample_channel(rng))
    return simulator.simulate_turns(spec, rng, speaker_pool)


def _prepend_turns(opening: list[Turn], turns: list[Turn]) -> list[Turn]:
    """Delay `turns` until `opening` ends, and rename its speakers, who may also speak later in reverse."""
    delay_samples = max(turn.end_sample for turn in opening)
    renamed_opening = [replace(turn, speaker=f"{turn.speaker} first") for turn in opening]
    return renamed_opening + [replace(turn, start_sample=turn.start_sample + delay_samples) for turn in turns]


def _extract_example(
    meeting: SimulatedMeeting, unsupported_speakers: set[str], recognizer: Parakeet
) -> LanguageExample:
    activity = meeting.compute_speaker_activity(meeting.speakers)
    hidden = recognizer.lower_encoder.run_lower_layers(meeting.samples).hidden
    features = build_language_head_input(hidden, recognizer.encode(hidden))[: len(activity)]
    unsupported_activity = activity[:, [speaker in unsupported_speakers for speaker in meeting.speakers]]
    return LanguageExample(features, unsupported_activity.any(axis=1), activity.any(axis=1))
