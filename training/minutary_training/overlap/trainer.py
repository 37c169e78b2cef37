"""Trains the target-speaker encoder to give, for a mixture, the frozen encoder's states for one speaker alone.

The first stage regresses those states, which is fast. Even the true states of a clip that is cut from the middle of
speech often decode to nothing, so the second stage adds the transducer loss of the speaker's words, which needs all the
upper layers.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from minutary_engine.backends.speech_llm.feature_store import FRAME_EMBEDDING_SIZE
from minutary_engine.models.parakeet_weights import HIDDEN_SIZE
from minutary_training.networks.frame_head import FrameHead
from minutary_training.overlap.encoder import TargetSpeakerEncoder
from minutary_training.overlap.examples import TRANSCRIBED_FRAMES, OverlapExampleGenerator, TargetSpeakerExample
from minutary_training.overlap.transducer_loss import TransducerLoss
from minutary_training.training_loop import Losses, TrainingSchedule, run_training_loop


@dataclass(frozen=True, slots=True)
class AdapterStage:
    name: str
    step_count: int
    learning_rate: float
    uses_transducer_loss: bool


@dataclass(frozen=True, slots=True)
class AdapterTrainingConfig:
    stages: tuple[AdapterStage, ...] = (
        AdapterStage("states", 2400, 2e-3, uses_transducer_loss=False),
        AdapterStage("words", 1250, 8e-4, uses_transducer_loss=True),
    )
    lora_rank: int = 32
    head_dilations: tuple[int, ...] = (1,)
    head_hidden_size: int = 256
    shard_count: int = 2
    """Each shard of a batch is simulated in its own thread."""
    examples_per_shard: int = 4
    min_clip_frames: int = 38
    max_clip_frames: int = 59
    statistics_batch_count: int = 3
    base_frame_weight: float = 0.5
    """A frame's weight in the loss is this, plus each of the next three that applies."""
    target_frame_weight: float = 1
    overlapped_target_frame_weight: float = 2
    overlap_frame_weight: float = 0.5
    embedding_loss_weight: float = 0.2
    transducer_loss_weight: float = 1.0
    lora_learning_rate_factor: float = 1.5
    modulation_learning_rate_factor: float = 5
    warmup_steps: int = 20
    decay_fraction: float = 0.85
    checkpoint_interval_steps: int = 20


ADAPTER_TRAINING_CONFIG = AdapterTrainingConfig()


class Batch(NamedTuple):
    """The fields of several `TargetSpeakerExample`s, stacked."""

    input_embeddings: Tensor
    labels: Tensor
    target_hidden: Tensor
    target_embeddings: Tensor
    target_activity: Tensor
    overlap_activity: Tensor
    texts: list[str]


class AdapterTrainer:
    """Trains `encoder`, together with `embedding_head`, which computes frame embeddings from its states."""

    def __init__(
        self, generator: OverlapExampleGenerator, transducer_loss: TransducerLoss, parakeet_weights_path: Path
    ) -> None:
        config = ADAPTER_TRAINING_CONFIG
        self._generator = generator
        self._transducer_loss = transducer_loss
        torch.manual_seed(0)
        self.encoder = TargetSpeakerEncoder(parakeet_weights_path, config.lora_rank)
        sample_features = self._sample_head_features()
        self.embedding_head = FrameHead(
            sample_features, FRAME_EMBEDDING_SIZE, config.head_dilations, config.head_hidden_size
        )
        self._hidden_std = sample_features[:, -HIDDEN_SIZE:].std(dim=0)

    def run_stages(self, work_directory: Path, step_count: int | None) -> None:
        """Run or resume each stage, for `step_count` steps if that is given."""
        config = ADAPTER_TRAINING_CONFIG
        modules = nn.ModuleList([self.encoder, self.embedding_head])
        for stage_index, stage in enumerate(config.stages):
            schedule = TrainingSchedule(
                step_count or stage.step_count,
                warmup_steps=config.warmup_steps,
                decay_fraction=config.decay_fraction,
                checkpoint_interval_steps=config.checkpoint_interval_steps,
            )
            optimizers = self._create_optimizers(stage.learning_rate)
            compute_losses = partial(self._compute_losses, stage_index)
            run_training_loop(modules, optimizers, compute_losses, schedule, work_directory / f"{stage.name}.pt")

    def _sample_head_features(self) -> Tensor:
        """Return the untrained encoder's outputs [frames, n], from which to estimate their statistics."""
        features = []
        with torch.no_grad():
            for step in range(ADAPTER_TRAINING_CONFIG.statistics_batch_count):
                batch = self._simulate_batch(0, step)
                layer_outputs, hidden = self.encoder(batch.input_embeddings, batch.labels)
                features.append(torch.cat([layer_outputs, hidden], dim=2).flatten(0, 1))
        return torch.cat(features)

    def _create_optimizers(self, learning_rate: float) -> list[torch.optim.Optimizer]:
        """Use Muon for LoRA's matrices, and AdamW for the label modulation and for the head."""
        config = ADAPTER_TRAINING_CONFIG
        lora_matrices = []
        modulation_parameters = []
        for name, parameter in self.encoder.named_parameters():
            if name.endswith(("scale", "shift")):
                modulation_parameters.append(parameter)
            else:
                lora_matrices.append(parameter)
        lora_rate = config.lora_learning_rate_factor * learning_rate
        modulation_rate = config.modulation_learning_rate_factor * learning_rate
        return [
            torch.optim.Muon(lora_matrices, lora_rate, weight_decay=0, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(modulation_parameters, modulation_rate, (0.9, 0.98), weight_decay=0, fused=True),
            torch.optim.AdamW(self.embedding_head.parameters(), learning_rate, fused=True),
        ]

    def _compute_losses(self, stage_index: int, step: int) -> Losses:
        config = ADAPTER_TRAINING_CONFIG
        batch = self._simulate_batch(stage_index, step)
        layer_outputs, hidden = self.encoder(batch.input_embeddings, batch.labels)
        frame_weights = (
            config.base_frame_weight
            + config.target_frame_weight * batch.target_activity
            + config.overlapped_target_frame_weight * batch.target_activity * batch.overlap_activity
            + config.overlap_frame_weight * batch.overlap_activity
        )
        state_errors = ((hidden - batch.target_hidden) / self._hidden_std).square().mean(dim=2)
        embeddings = self.embedding_head(torch.cat([layer_outputs, hidden], dim=2))
        active_embeddings = batch.target_embeddings * batch.target_activity[..., None]
        embedding_errors = (embeddings - active_embeddings).square().sum(dim=2)
        squared_norms = batch.target_embeddings.square().sum(dim=2) * batch.target_activity
        mean_squared_norm = squared_norms.sum() / (batch.target_activity.sum() + 1)
        weighted_embedding_error = config.embedding_loss_weight * (embedding_errors * frame_weights).sum()
        losses = {
            "states": (state_errors * frame_weights).sum() / frame_weights.sum(),
            "voices": weighted_embedding_error / frame_weights.sum() / (mean_squared_norm + 1),
        }
        if config.stages[stage_index].uses_transducer_loss:
            transcribed_hidden = hidden[:, TRANSCRIBED_FRAMES]
            clip_losses = self._transducer_loss.compute_clip_losses(transcribed_hidden, batch.texts)
            losses["words"] = config.transducer_loss_weight * clip_losses.mean() / transcribed_hidden.shape[1]
        return losses

    def _simulate_batch(self, stage_index: int, step: int) -> Batch:
        """Return clips of one random length. The result depends only on the arguments."""
        config = ADAPTER_TRAINING_CONFIG
        length_rng = np.random.default_rng([stage_index, step])
        clip_frames = int(length_rng.integers(config.min_clip_frames, config.max_clip_frames + 1))

        def simulate_shard(shard_index: int) -> list[TargetSpeakerExample]:
            rng = np.random.default_rng([stage_index, step, 1 + shard_index])
            return list(islice(self._generator.generate_examples(clip_frames, rng), config.examples_per_shard))

        with ThreadPoolExecutor(config.shard_count) as pool:
            examples = list(chain.from_iterable(pool.map(simulate_shard, range(config.shard_count))))

        def stack_field(name: str) -> Tensor:
            return torch.from_numpy(np.stack([getattr(example, name) for example in examples])).float()

        return Batch(
            input_embeddings=stack_field("input_embeddings"),
            labels=stack_field("labels"),
            target_hidden=stack_field("target_hidden"),
            target_embeddings=stack_field("target_embeddings"),
            target_activity=stack_field("target_activity"),
            overlap_activity=stack_field("overlap_activity"),
            texts=[example.text for example in examples],
        )
