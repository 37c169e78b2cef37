"""The callback through which the engine reports progress to a user interface."""

from collections.abc import Callable

type Progress = Callable[[str, float, float | None], None]
"""Called with the task's description, the amount done, and the total if that is known."""


def ignore_progress(task: str, done: float, total: float | None) -> None:
    """The default `Progress`, which reports nothing."""
