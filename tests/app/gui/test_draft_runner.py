import pytest

from minutary_app import editing
from minutary_app.gui.state import draft_runner
from minutary_app.gui.state.commands import edit_transcript
from minutary_app.gui.state.context import AppContext
from minutary_app.gui.state.queue_runner import PauseReason
from minutary_app.jobs.minutes_drafting import DraftMinutesJob
from minutary_app.minutes.draft_requests import list_draft_requests
from minutary_app.minutes.exports import render
from minutary_app.minutes.storage import load_minutes
from support.gui import JOB_TIMEOUT_MS, click_button, trigger_menu_item, wait_for_dialog
from support.libraries import execute_sql
from support.llm_server import run_llm_server
from support.minutes import OFFICE_TRANSCRIPT, ScriptedDraftJob, write_scripted_draft


@pytest.fixture
def pause_path(tmp_path):
    return tmp_path / "pause"


@pytest.fixture(autouse=True)
def workers(monkeypatch, pause_path):
    """The worker of each draft job so far. The jobs use the scripted writer."""
    workers = []
    start_job = AppContext.start_job

    def start_scripted_job(context, owner, job, **callbacks):
        assert isinstance(job, DraftMinutesJob)
        workers.append(start_job(context, owner, ScriptedDraftJob(job, pause_path), **callbacks))
        return workers[-1]

    monkeypatch.setattr(AppContext, "start_job", start_scripted_job)
    set_model_installed(monkeypatch, True)
    return workers


def set_model_installed(monkeypatch, is_installed):
    monkeypatch.setattr(draft_runner, "is_writer_installed", lambda settings: is_installed)


def open_minutes_tab(window):
    window.open_meeting(1)
    window.meeting_page.tab_bar.setCurrentIndex(1)
    return window.meeting_page.minutes_tab


def wait_for_row(qtbot, minutes_tab, text_part):
    def has_row():
        return any(text_part in row.text_edit.toPlainText() for row in minutes_tab.view.rows_by_item_id.values())

    qtbot.waitUntil(has_row, timeout=JOB_TIMEOUT_MS)


def test_import_starts_draft_which_survives_restart(launch_window, qtbot, library, workers, pause_path, tmp_path):
    pause_path.touch()
    (tmp_path / "call.vtt").write_bytes(render("vtt", "", OFFICE_TRANSCRIPT))
    window = launch_window()
    window.meeting_list_page.import_paths([tmp_path / "call.vtt"])
    qtbot.waitUntil(lambda: bool(workers))
    window.open_meeting(1)
    qtbot.waitUntil(lambda: window.meeting_page.tab_bar.tabText(1) == "Minutes (38%)", timeout=JOB_TIMEOUT_MS)
    assert window.meeting_page.document.is_editable
    window.close()
    assert len(execute_sql(library.home, "SELECT * FROM minutes_cache")) == 3

    pause_path.unlink()
    minutes_tab = open_minutes_tab(launch_window())
    wait_for_row(qtbot, minutes_tab, "relocation")
    qtbot.waitUntil(minutes_tab.draft_panel.isHidden)
    assert list_draft_requests(library) == []
    assert [worker.is_killed for worker in workers] == [True, True]  # No process keeps the model in memory.


def test_recording_interrupts_draft_and_cancel_ends_it(launch_window, qtbot, library, workers, pause_path):
    pause_path.touch()
    library.add_meeting("Weekly", [], OFFICE_TRANSCRIPT)
    window = launch_window()
    panel = open_minutes_tab(window).draft_panel
    qtbot.waitUntil(lambda: bool(window.queue_runner.meetings))
    assert workers == []  # An older meeting is drafted only on request.
    click_button(panel, "Write the minutes")
    window.queue_runner.set_paused(PauseReason.RECORDING, True)
    qtbot.waitUntil(lambda: workers[0].is_killed)
    assert "when other work has finished" in panel.banner.label.text()
    window.queue_runner.set_paused(PauseReason.RECORDING, False)
    qtbot.waitUntil(lambda: len(workers) == 2)
    click_button(panel, "Cancel")
    assert workers[1].is_killed
    assert list_draft_requests(library) == []
    assert panel.banner.action_button.text() == "Write the minutes"


@pytest.mark.parametrize("is_installed", [False, True])
def test_draft_does_not_start_without_model_or_setting(
    launch_window, qtbot, library, workers, monkeypatch, is_installed
):
    set_model_installed(monkeypatch, is_installed)
    window = launch_window()
    window.context.update_settings(auto_minutes=not is_installed)
    library.add_meeting("Weekly", [], OFFICE_TRANSCRIPT)
    window.context.notify_library_changed()
    qtbot.waitUntil(lambda: bool(window.queue_runner.meetings))
    banner = open_minutes_tab(window).draft_panel.banner
    assert workers == []
    assert ("6.2 GB" in banner.label.text()) != is_installed


def test_correction_updates_draft_when_tab_is_shown(launch_window, qtbot, library, workers):
    library.add_meeting("Weekly", [], OFFICE_TRANSCRIPT)
    write_scripted_draft(library)
    window = launch_window()
    window.open_meeting(1)
    document = window.meeting_page.document
    edit_transcript(document, editing.replace_text(document.segments, "900", "950"))
    assert workers == []
    window.meeting_page.tab_bar.setCurrentIndex(1)
    wait_for_row(qtbot, window.meeting_page.minutes_tab, "950")
    qtbot.waitUntil(window.meeting_page.minutes_tab.draft_panel.isHidden)
    assert len(workers) == 1


def test_cloud_model_receives_nothing_before_confirmation(launch_window, qtbot, library, workers):
    library.add_meeting("Weekly", [], OFFICE_TRANSCRIPT)
    window = launch_window()
    panel = open_minutes_tab(window).draft_panel
    with run_llm_server() as server:
        server.respond = lambda request: (401, {})
        window.context.update_settings(llm_address=server.address, llm_model="glm-4.6:cloud", llm_key="expired")
        trigger_menu_item(window.meeting_page.more_menu, "Write the minutes with my LLM server")
        confirmation = wait_for_dialog(qtbot, window)
        assert "runs in the cloud" in confirmation.text()
        assert workers == []
        click_button(confirmation, "Send")
        qtbot.waitUntil(lambda: "needs a valid API key" in panel.banner.label.text(), timeout=JOB_TIMEOUT_MS)
        click_button(panel, "Retry")
        click_button(wait_for_dialog(qtbot, window), "Cancel")
    assert [request.headers["authorization"] for request in server.requests] == ["Bearer expired"]
    assert len(workers) == 1
    assert load_minutes(library, 1).items == ()
