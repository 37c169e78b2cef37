"""Drafts with the real writer. The small model's text is poor, so these tests assert nothing about it."""

import pytest

from minutary_app.jobs.minutes_drafting import DraftMinutesJob, draft_minutes
from minutary_app.jobs.worker import WorkerProcess
from minutary_app.library.errors import LibraryError
from minutary_app.library.records import Request
from minutary_app.minutes.storage import load_minutes
from minutary_engine.models.download import download_model
from minutary_engine.models.sources import SMOLLM2
from minutary_engine.progress import ignore_progress
from minutary_engine.summarization import local_model
from support.libraries import execute_sql
from support.transcripts import make_transcript


@pytest.fixture(autouse=True)
def small_writer(model_cache_environment, monkeypatch, tmp_path):
    """Make SmolLM2-135M the user's own minutes model."""
    (tmp_path / "minutes").symlink_to(download_model(SMOLLM2, ignore_progress), target_is_directory=True)
    monkeypatch.setenv("MINUTARY_MODELS", str(tmp_path))


def test_job_writes_draft_and_repeating_it_loads_no_weights(library, monkeypatch):
    library.add_meeting("Weekly", [], make_transcript(("Ann", "We have decided to rent the smaller office building.")))
    tasks = set()
    worker = WorkerProcess(library.home)
    try:
        worker.run_job(DraftMinutesJob(1), lambda task, done, total: tasks.add(task))
    finally:
        worker.kill()
    minutes = load_minutes(library, 1)
    assert "Writing the minutes" in tasks
    assert minutes.draft_source.is_local
    assert execute_sql(library.home, "SELECT * FROM minutes_cache") != []
    monkeypatch.setattr(local_model, "Decoder", lambda *arguments: pytest.fail("The weights were loaded."))
    assert draft_minutes(1, library) == minutes


def test_meeting_without_transcript_is_reported(library):
    meeting_id = library.queue.enqueue_meeting("Waiting", Request())
    with pytest.raises(LibraryError, match="has not been transcribed"):
        draft_minutes(meeting_id, library)
