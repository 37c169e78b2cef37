"""Saves and restores the state of a training run: its step count, trainable parameters and optimizer states."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from minutary_engine.errors import MinutaryError

# The attributes of the small models, and the names under which checkpoints store them.
STORED_ATTRIBUTE_NAMES = {
    "frame_head": "trunk",
    "input_projection": "entry",
    "output_projection": "exit",
    "class_centroids": "centres",
}


class Checkpoint(NamedTuple):
    completed_steps: int
    parameters: dict[str, Tensor]
    optimizer_states: list[dict[str, Any]]


def get_checkpoint_key(parameter_name: str) -> str:
    """Return the key under which a checkpoint stores a parameter of one of the small models."""
    return ".".join(STORED_ATTRIBUTE_NAMES.get(attribute, attribute) for attribute in parameter_name.split("."))


def read_checkpoint(path: Path) -> Checkpoint:
    """Return the checkpoint with its tensors memory-mapped, so that validating a large file is cheap."""
    try:
        return Checkpoint(*torch.load(path, "cpu", mmap=True))
    except Exception as error:  # zipfile, pickle and torch each raise their own types
        raise MinutaryError(f"The checkpoint {path} is damaged; delete it to restart that stage.") from error


def restore_checkpoint(
    path: Path, parameters: Mapping[str, nn.Parameter], optimizers: Sequence[torch.optim.Optimizer]
) -> int:
    """Load `path` into `parameters` and `optimizers`, and return the number of completed steps."""
    checkpoint = deepcopy(read_checkpoint(path))  # releases the memory map, so that the file can be replaced
    for key, parameter in parameters.items():
        stored = checkpoint.parameters.get(key)
        if stored is None or stored.shape != parameter.shape:
            raise MinutaryError(
                f"The checkpoint {path} does not match the model at {key}; delete it to restart that stage."
            )
        parameter.data.copy_(stored.data)
    for optimizer, state in zip(optimizers, checkpoint.optimizer_states, strict=True):
        optimizer.load_state_dict(state)
    return checkpoint.completed_steps


def save_checkpoint(
    path: Path,
    completed_steps: int,
    parameters: dict[str, nn.Parameter],
    optimizers: Sequence[torch.optim.Optimizer],
) -> None:
    """Replace `path` atomically."""
    temporary_path = path.with_suffix(".partial")
    optimizer_states = [optimizer.state_dict() for optimizer in optimizers]
    torch.save((completed_steps, parameters, optimizer_states), temporary_path)
    temporary_path.replace(path)
