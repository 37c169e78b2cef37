"""What a job is, and what it is given when it runs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Never

from minutary_app.settings import Settings
from minutary_engine.progress import Progress
from minutary_engine.transcript import Segment

if TYPE_CHECKING:
    from minutary_app.library.meetings import Library
    from minutary_engine.pipeline import Engine


@dataclass(frozen=True, slots=True)
class SegmentUpdate:
    """Segments to show during a transcription. The next update replaces `partial_segments`."""

    final_segments: Sequence[Segment]
    partial_segments: Sequence[Segment] = ()


@dataclass(frozen=True, slots=True)
class JobContext[Event]:
    """The library and the engine are created on demand, because some jobs need neither."""

    open_library: Callable[[], Library]
    get_engine: Callable[[], Engine]
    progress: Progress
    emit_event: Callable[[Event], None]


class Job[Result, Event = Never](ABC):
    """A picklable unit of work. It returns a `Result`, and may emit an `Event` any number of times before that."""

    @abstractmethod
    def run(self, context: JobContext[Event]) -> Result: ...


def create_default_engine() -> Engine:
    """Create an engine that looks in the user's model directory from the settings."""
    from minutary_engine.models.catalog import ModelCatalog  # These are slow to import.
    from minutary_engine.pipeline import Engine

    return Engine(ModelCatalog.from_environment(Settings.load().models))
