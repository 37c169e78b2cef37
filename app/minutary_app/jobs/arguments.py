"""Checks the arguments that the documented job functions have in common."""

from collections.abc import Sequence
from pathlib import Path

from minutary_app.library.meetings import Library
from minutary_engine.errors import ArgumentError
from minutary_engine.pipeline import Engine
from minutary_engine.validation import check_progress, check_type


def validate_paths(parameter: str, value: object) -> list[Path]:
    """Return `value`, which must be a path or a non-empty sequence of paths, as a list."""
    paths = [value] if isinstance(value, str | Path) else value
    if not isinstance(paths, Sequence) or not paths or not all(isinstance(path, str | Path) for path in paths):
        raise ArgumentError.for_parameter(parameter, "a path or a non-empty list of paths", value)
    return [Path(path) for path in paths]


def check_job_arguments(library: object, engine: object, progress: object) -> None:
    check_type("library", library, Library)
    check_type("engine", engine, Engine)
    check_progress(progress)
