"""Converts a work directory to a model directory that the engine can load."""

import json
import shutil
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save

from minutary_engine.backends.speech_llm.config import (
    CONFIG_FILENAME,
    EMBEDDER_FILENAME,
    WEIGHTS_FILENAME,
    read_config_file,
)
from minutary_engine.errors import MinutaryError
from minutary_training.speech_llm.recipe import Recipe
from minutary_training.speech_llm.validation import RECIPE_FILENAME


def export_model(work_directory: Path, output_directory: Path) -> None:
    """Write the weights of the last completed stage in float16, any tuned embedder, and the configuration."""
    model_config = read_config_file(Recipe, work_directory / RECIPE_FILENAME, json.loads).model
    if output_directory.exists() and any(output_directory.iterdir()):
        raise MinutaryError(f"{output_directory} is not empty; choose a new output directory.")
    weights_path = work_directory / WEIGHTS_FILENAME
    try:
        weights = load_file(weights_path)
    except (OSError, SafetensorError) as error:
        raise MinutaryError(f"{weights_path} is missing or damaged; `fit` writes it after each stage.") from error
    output_directory.mkdir(parents=True, exist_ok=True)
    half_weights = {name: weight.half() for name, weight in weights.items()}
    (output_directory / WEIGHTS_FILENAME).write_bytes(save(half_weights))
    if (work_directory / EMBEDDER_FILENAME).exists():
        shutil.copyfile(work_directory / EMBEDDER_FILENAME, output_directory / EMBEDDER_FILENAME)
    # Written last, so that the engine rejects an incomplete directory.
    (output_directory / CONFIG_FILENAME).write_text(model_config.model_dump_json(indent=1) + "\n", encoding="utf-8")
