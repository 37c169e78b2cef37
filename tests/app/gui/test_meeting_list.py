"""Importing, the queue, the first download and the trash."""

import sys
from pathlib import Path

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest

from minutary_app.gui.main_window import PageId
from minutary_app.gui.state.queue_runner import PauseReason
from minutary_app.library.records import MeetingStatus, Request
from support.gui import (
    FIRST_ROW_POSITION,
    JOB_TIMEOUT_MS,
    answer_file_dialog,
    click_button,
    press_keys,
    trigger_menu_item,
    wait_for_dialog,
    wait_for_notification,
)


def drop_files(window, *paths):
    mime_data = QMimeData()
    mime_data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    window.dropEvent(QDropEvent(QPointF(), Qt.CopyAction, mime_data, Qt.NoButton, Qt.NoModifier))


def trash_all_meetings(qtbot, window):
    window.show_page(PageId.MEETING_LIST)
    list_view = window.meeting_list_page.list_view
    qtbot.waitUntil(lambda: bool(list_view.items))
    list_view.selectAll()
    press_keys(list_view, "Delete")


def test_enroll_import_name_correct_and_reopen(launch_window, qtbot, library, voice_files, monkeypatch):
    window = launch_window()
    window.show_page(PageId.PEOPLE)
    click_button(window, "Enroll a person")
    enrollment_dialog = wait_for_dialog(qtbot, window)
    QTest.keyClicks(enrollment_dialog.name_edit, "John")
    answer_file_dialog(monkeypatch, "getOpenFileNames", ([str(voice_files["John"])], ""))
    click_button(enrollment_dialog, "Use recordings of them…")
    assert "consent" in enrollment_dialog.error_banner.label.text()
    enrollment_dialog.consent_check_box.click()
    click_button(enrollment_dialog, "Use recordings of them…")
    qtbot.waitUntil(lambda: bool(window.people_page.list_view.items), timeout=JOB_TIMEOUT_MS)

    drop_files(window, voice_files["meeting"])
    options_dialog = wait_for_dialog(qtbot, window)
    options_dialog.attendee_list.item(0).setCheckState(Qt.Checked)
    click_button(options_dialog, "Transcribe")
    list_view = window.meeting_list_page.list_view
    qtbot.waitUntil(lambda: any(meeting.engine for meeting in list_view.items), timeout=JOB_TIMEOUT_MS)
    QTest.mouseClick(list_view.viewport(), Qt.LeftButton, pos=FIRST_ROW_POSITION)
    assert library.transcript(1).speakers == ["Speaker 1", "John", "Speaker 3"]

    trigger_menu_item(window.meeting_page.more_menu, "Transcribe again…")
    options_dialog = wait_for_dialog(qtbot, window)
    assert options_dialog.attendee_list.item(0).checkState() == Qt.Checked
    options_dialog.reject()

    editor = window.meeting_page.editor
    press_keys(editor, "F2")
    name_dialog = wait_for_dialog(qtbot, window)
    name_dialog.name_edit.setText("Ann")
    name_dialog.enroll_check_box.click()
    name_dialog.submit_button.click()
    wait_for_notification(qtbot, window, "Ann is enrolled.")
    assert library.people.find_person("Ann").sample_count == 1
    press_keys(editor, "Ctrl+Z")
    assert library.people.find_person("Ann").sample_count == 0
    assert library.transcript(1).speakers[0] == "Speaker 1"

    editor.set_cursor_position(0, 5, 12)
    QTest.keyClicks(editor, "evening")
    window.close()
    reopened_window = launch_window()
    reopened_window.open_meeting(1)
    assert reopened_window.meeting_page.editor.toPlainText().startswith("Good evening")


def test_unpaired_recordings_are_offered_as_parts_and_list_is_by_date(window, qtbot, library, tmp_path):
    window.queue_runner.set_paused(PauseReason.DOWNLOADING, True)
    transcript_path = tmp_path / "Budget 2026-03-12.vtt"
    transcript_path.write_text("WEBVTT\n\n00:01.000 --> 00:05.000\n<v Ann>Hello.")
    part_names = ["2025-11-04 Board part 2.wav", "2025-11-04 Board part 10.wav"]
    drop_files(window, tmp_path / part_names[1], transcript_path, tmp_path / part_names[0])
    options_dialog = wait_for_dialog(qtbot, window)
    options_dialog.parts_check_box.click()
    options_dialog.anonymous_check_box.click()
    click_button(options_dialog, "Transcribe")
    list_view = window.meeting_list_page.list_view
    qtbot.waitUntil(lambda: len(list_view.items) == 3)
    assert [meeting.id for meeting in list_view.items] == [3, 1, 2]  # Queued, today's, and last year's.
    request = library.meeting(3).request
    assert [Path(source).name for source in request.sources] == part_names
    assert request.parts
    assert request.anonymous


def test_queue_survives_restart_worker_crash_and_cancellation(launch_window, qtbot, library, voice_files):
    library.queue.enqueue_meeting("Waiting", Request(sources=[str(voice_files["John"])]))
    window = launch_window()
    qtbot.waitUntil(lambda: window.queue_runner.worker.process is not None)
    window.queue_runner.worker.process.kill()
    qtbot.waitUntil(lambda: library.meeting(1).status == MeetingStatus.FAILED)
    window.open_meeting(1)
    page = window.meeting_page
    banner = page.status_panel.banner
    assert ("memory" if sys.platform != "win32" else "crashed") in banner.label.text()
    click_button(page, "Retry")
    qtbot.waitUntil(lambda: banner.action_button.text() == "Cancel")
    click_button(page, "Cancel")
    qtbot.waitUntil(lambda: banner.action_button.text() == "Retry")
    click_button(page, "Retry")
    qtbot.waitUntil(lambda: "the train" in page.editor.toPlainText(), timeout=JOB_TIMEOUT_MS)


def test_first_run_offers_download_and_retry(launch_window, qtbot, tmp_path, monkeypatch):
    monkeypatch.setenv("MINUTARY_CACHE", str(tmp_path / "empty"))
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    card = launch_window().meeting_list_page.download_card
    qtbot.waitUntil(card.isVisible)
    assert "2,510 MB" in card.models_label.text()
    card.download_button.click()
    card.cancel_button.click()
    card.download_button.click()
    qtbot.waitUntil(lambda: card.download_button.text() == "Retry", timeout=JOB_TIMEOUT_MS)
    assert "could not be downloaded" in card.status_label.text()


def test_move_to_trash_is_undone(window, qtbot, library):
    trash_all_meetings(qtbot, window)
    assert library.meetings() == []
    click_button(window, "Undo")
    assert len(library.meetings()) == 1


def test_emptying_trash_deletes_after_confirmation(window, qtbot, library):
    trash_all_meetings(qtbot, window)
    window.show_page(PageId.TRASH)
    qtbot.waitUntil(lambda: bool(window.trash_page.list_view.items))
    click_button(window, "Empty the trash")
    confirmation = wait_for_dialog(qtbot, window)
    assert len(library.meetings(trashed=True)) == 1
    click_button(confirmation, "Delete")
    qtbot.waitUntil(lambda: not window.trash_page.list_view.items)
    assert library.meetings(trashed=True) == []
