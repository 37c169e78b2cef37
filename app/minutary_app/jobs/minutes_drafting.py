"""The job that drafts a meeting's minutes, with the local model or with the user's server."""

from dataclasses import dataclass
from typing import Never, override

from minutary_app.jobs.protocol import Job, JobContext
from minutary_app.library.arguments import validate_meeting_id
from minutary_app.library.meetings import Library
from minutary_app.minutes.document import Minutes
from minutary_app.settings import Settings
from minutary_engine.models.sources import SOURCES_BY_ROLE, ModelRole
from minutary_engine.progress import Progress, ignore_progress
from minutary_engine.summarization.language_model import LanguageModel
from minutary_engine.summarization.server_config import ServerConfig

WRITER_DOWNLOAD_GIGABYTES = round(SOURCES_BY_ROLE[ModelRole.WRITER].size_megabytes / 1000, 1)


@dataclass(frozen=True)
class DraftMinutesJob(Job[None]):
    """Run it in a process of its own, whose end releases the model's memory."""

    meeting_id: int
    server: ServerConfig | None = None
    refresh_names: bool = False

    @override
    def run(self, context: JobContext[Never]) -> None:
        library = context.open_library()
        draft_minutes(self.meeting_id, library, self.server, context.progress, refresh_names=self.refresh_names)


def draft_minutes(
    id: int,
    library: Library,
    server: ServerConfig | None = None,
    progress: Progress = ignore_progress,
    *,
    refresh_names: bool = False,
) -> Minutes:
    """Write or update the draft of meeting `id`. Without `server`, the local model is downloaded if it is missing."""
    from minutary_app.minutes.drafting import write_draft  # Slow to import.

    meeting_id = validate_meeting_id(id)
    library.get_current_version(meeting_id)  # Reports a missing transcript before any download.
    model = _load_model(server, progress)
    return write_draft(library, meeting_id, model, progress, is_local=server is None, refresh_names=refresh_names)


def is_writer_installed(settings: Settings) -> bool:
    from minutary_engine.models.catalog import ModelCatalog  # Slow to import.

    return ModelCatalog.from_environment(settings.models).find_model(ModelRole.WRITER) is not None


def _load_model(server: ServerConfig | None, progress: Progress) -> LanguageModel:
    """The local model reads its weights at its first prompt, so a draft that the cache answers never loads them."""
    if server:
        from minutary_engine.summarization.server_model import ServerLanguageModel  # These are slow to import.

        return ServerLanguageModel(server)
    from minutary_engine.models.catalog import ModelCatalog
    from minutary_engine.summarization.local_model import load_local_model

    return load_local_model(ModelCatalog.from_environment(Settings.load().models), progress)
