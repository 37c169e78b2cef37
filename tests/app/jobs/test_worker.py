import pytest

from minutary_app.jobs.definitions import DownloadModelsJob, ExportJob
from minutary_app.jobs.worker import JobCancelledError, WorkerProcess
from minutary_app.library.errors import LibraryError
from minutary_app.logs import get_log_path
from minutary_engine.errors import MinutaryError
from support.transcripts import PLANNING_TRANSCRIPT, store_meeting


@pytest.fixture
def worker(library):
    worker = WorkerProcess(library.home)
    yield worker
    worker.kill()


def test_run_job_keeps_process_after_errors_and_logs_unexpected_ones(worker, library):
    meeting = store_meeting(library, PLANNING_TRANSCRIPT)
    with pytest.raises(LibraryError, match="no meeting 7"):
        worker.run_job(ExportJob(7, "txt"))
    process = worker.process
    with pytest.raises(MinutaryError, match="unexpected TypeError"):
        worker.run_job(DownloadModelsJob(roles=None))
    assert "in download_models" in get_log_path().read_text(encoding="utf-8")
    assert b"the budget" in worker.run_job(ExportJob(meeting.id, "txt"))
    assert worker.process is process


def test_run_job_reports_dead_process_and_starts_another(worker, library):
    job = ExportJob(store_meeting(library, PLANNING_TRANSCRIPT).id, "txt")
    worker.run_job(job)
    worker.process.kill()
    with pytest.raises(MinutaryError, match="exit code"):
        worker.run_job(job)
    assert b"the budget" in worker.run_job(job)


def test_run_job_after_kill_is_cancelled(worker):
    worker.kill()
    with pytest.raises(JobCancelledError):
        worker.run_job(ExportJob(1, "txt"))
