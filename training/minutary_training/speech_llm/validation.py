"""Validates the inputs of a training run, so that it fails before any expensive work."""

from collections.abc import Mapping
from pathlib import Path

from minutary_engine.errors import MinutaryError
from minutary_training.checkpoints import read_checkpoint
from minutary_training.corpora.recordings import list_valid_recordings
from minutary_training.speech_llm.recipe import Recipe, StageConfig

RECIPE_FILENAME = "recipe.json"  # the copy in a work directory


def get_checkpoint_path(work_directory: Path, stage: StageConfig) -> Path:
    return work_directory / f"{stage.name}.pt"


def validate_corpora(recipe: Recipe, corpus_directories: Mapping[str, Path]) -> dict[str, list[Path]]:
    """Return the audio paths of each supplied corpus. Raise if a corpus is missing, unused or invalid."""
    if missing_names := recipe.corpus_names - corpus_directories.keys() - recipe.simulated_corpora.keys():
        name = min(missing_names)
        raise MinutaryError(f"The recipe needs a corpus named {name}: add --corpus {name}=FOLDER.")
    if unused_names := corpus_directories.keys() - recipe.corpus_names:
        raise MinutaryError(f"No stage of the recipe uses a corpus named {min(unused_names)}.")
    return {name: list_valid_recordings(directory) for name, directory in corpus_directories.items()}


def prepare_work_directory(recipe: Recipe, work_directory: Path) -> None:
    """Record `recipe` for a new run. For a resumed run, raise if the recipe differs or a checkpoint is damaged."""
    work_directory.mkdir(parents=True, exist_ok=True)
    recipe_path = work_directory / RECIPE_FILENAME
    recipe_json = recipe.model_dump_json(indent=1)
    checkpoint_paths = [get_checkpoint_path(work_directory, stage) for stage in recipe.stages]
    existing_paths = [path for path in checkpoint_paths if path.exists()]
    if not existing_paths:
        recipe_path.write_text(recipe_json, encoding="utf-8")
        return
    if recipe_path.exists() and recipe_path.read_text(encoding="utf-8") != recipe_json:
        raise MinutaryError(f"{existing_paths[0]} was made by a different recipe; choose a new work directory.")
    for path in existing_paths:
        read_checkpoint(path)
