"""The training loop of every recipe. An interrupted run resumes exactly from its last checkpoint."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import cos, pi
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import trange

from minutary_training.checkpoints import get_checkpoint_key, restore_checkpoint, save_checkpoint

type Losses = dict[str, Tensor]


@dataclass(frozen=True, slots=True)
class TrainingSchedule:
    """The learning rate warms up linearly, stays constant, and then decays to zero."""

    step_count: int
    warmup_steps: int = 100
    decay_fraction: float = 1.0
    """The final fraction of the steps over which the learning rate decays."""
    cosine_decay: bool = False
    """Linear decay if false."""
    checkpoint_interval_steps: int = 200

    def compute_learning_rate_factor(self, step: int) -> float:
        warmup_factor = (step + 1) / self.warmup_steps
        decay_factor = min((1 - step / self.step_count) / self.decay_fraction, 1)
        if self.cosine_decay:
            decay_factor = (1 - cos(pi * decay_factor)) / 2
        return min(warmup_factor, decay_factor)


def run_training_loop(
    model: nn.Module,
    optimizers: Sequence[torch.optim.Optimizer],
    compute_losses: Callable[[int], Losses],
    schedule: TrainingSchedule,
    checkpoint_path: Path,
    *,
    max_gradient_norm: float | None = None,
    is_main_process: bool = True,
    get_parameter_key: Callable[[str], str] = get_checkpoint_key,
) -> None:
    """Minimize the sum of `compute_losses(step)`, resuming from `checkpoint_path` if it exists.

    The main process writes the checkpoints, and logs each step's losses beside them as JSON Lines.
    `get_parameter_key` maps the name of a parameter to its key in the checkpoint.
    """
    parameters = {
        get_parameter_key(name): parameter for name, parameter in model.named_parameters() if parameter.requires_grad
    }
    first_step = 0
    if checkpoint_path.exists():
        first_step = restore_checkpoint(checkpoint_path, parameters, optimizers)
    log_path = checkpoint_path.with_suffix(".jsonl")
    if is_main_process and log_path.exists():
        _truncate_loss_log(log_path, first_step)
    model.train()
    hide_progress = None if is_main_process else True  # None hides the bar unless the output is a terminal
    for step in trange(first_step, schedule.step_count, desc=checkpoint_path.stem, disable=hide_progress):
        torch.manual_seed(step)  # makes a resumed step draw the same random numbers
        losses = compute_losses(step)
        torch.autograd.backward(torch.stack(list(losses.values())).sum())
        if max_gradient_norm is not None:
            nn.utils.clip_grad_norm_(parameters.values(), max_gradient_norm)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = optimizer.defaults["lr"] * schedule.compute_learning_rate_factor(step)
            optimizer.step()
            optimizer.zero_grad()
        if not is_main_process:
            continue
        _append_to_loss_log(log_path, step, losses)
        completed_steps = step + 1
        if completed_steps % schedule.checkpoint_interval_steps == 0 or completed_steps == schedule.step_count:
            save_checkpoint(checkpoint_path, completed_steps, parameters, optimizers)
    model.eval()


def _truncate_loss_log(log_path: Path, step_count: int) -> None:
    """Remove the steps that an interrupted run logged after its last checkpoint."""
    lines = log_path.read_bytes().splitlines(keepends=True)
    log_path.write_bytes(b"".join(lines[:step_count]))


def _append_to_loss_log(log_path: Path, step: int, losses: Losses) -> None:
    record: dict[str, float] = {"step": step, "clock": round(time.time())}
    record |= {name: round(loss.item(), 4) for name, loss in losses.items()}
    with log_path.open("a") as log_file:
        print(json.dumps(record), file=log_file)
