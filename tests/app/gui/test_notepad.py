from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from minutary_app.gui.main_window import PageId
from minutary_app.gui.state import autosave
from minutary_app.library.records import Series
from minutary_app.minutes.planning import MeetingPlan, apply_plan
from minutary_app.minutes.series import save_series
from minutary_app.minutes.storage import load_minutes
from support.actions import store_meeting_with_actions
from support.gui import JOB_TIMEOUT_MS, click_button, press_keys, wait_for_dialog, wait_for_notification


def type_text(text):
    for character in text:
        QTest.keyClick(QApplication.focusWidget(), character)


def read_notes(library, meeting_id):
    return [(item.kind, item.text) for item in load_minutes(library, meeting_id).items]


def test_prepared_recording_stores_notes_as_typed(sound, launch_window, library, qtbot, monkeypatch):
    series = Series("Board", ("Ann", "Bo"), "Library", "de")
    save_series(library, series)
    apply_plan(library, store_meeting_with_actions(library), MeetingPlan(series=series))
    window = launch_window()
    monkeypatch.setattr(window.context, "start_job", lambda *_, **__: None)  # Captions would load the models.
    window.show_page(PageId.RECORDING)
    page = window.recording_page
    click_button(page, "Series and agenda…")
    dialog = wait_for_dialog(qtbot, window)
    QTest.keyClick(dialog.series_combo_box, Qt.Key.Key_End)
    dialog.agenda_edit.setPlainText("Rent\nStaff")
    click_button(dialog, "Save")
    qtbot.waitUntil(lambda: len(page.notes_panel.matters_arising_view.items) == 2)
    press_keys(window, "Ctrl+R")
    try:
        type_text("p m before the start")
        qtbot.waitUntil(lambda: page.notes_panel.notepad.elapsed_seconds > 0.3, timeout=JOB_TIMEOUT_MS)
        press_keys(QApplication.focusWidget(), "F5")
        press_keys(QApplication.focusWidget(), "F7")
        type_text("Ann to advertise by Friday")
        press_keys(QApplication.focusWidget(), "F6")
        press_keys(QApplication.focusWidget(), "Return")
        type_text("unfinish")
        QTest.keyClicks(page.caption_view, "p m")
        page.notes_panel.attendees_edit.selectAll()
        QTest.keyClicks(page.notes_panel.attendees_edit, "Ann, Cy")
        qtbot.waitUntil(lambda: library.meeting(2).attendees == ("Ann", "Cy"))  # While still recording.
        assert read_notes(library, 2) == [
            ("topic", "Rent"),
            ("decision", "p m before the start"),
            ("topic", "Staff"),
            ("action", "Ann to advertise by Friday"),
            ("point", "unfinish"),
        ]
    finally:
        page.stop_recording()
        qtbot.waitUntil(lambda: not page.is_recording, timeout=JOB_TIMEOUT_MS)
    minutes = load_minutes(library, 2)
    meeting = library.meeting(2)
    assert minutes.items[1].moment == 0 < minutes.items[2].moment <= minutes.items[3].moment
    assert (minutes.items[3].owner_name, minutes.location, minutes.apologies) == ("Ann", "Library", "Bo")
    assert (meeting.title, meeting.series, meeting.request.language, meeting.marks) == ("Board", series, "de", [])


def test_failed_write_is_reported_and_retried(window, library, qtbot, reject_writes, monkeypatch):
    monkeypatch.setattr(autosave, "RETRY_DELAY_MS", 20)
    window.show_page(PageId.RECORDING)
    panel = window.recording_page.notes_panel
    panel.start_session()
    panel.attach_meeting(1)
    with reject_writes("minutes_items"):
        type_text("kept")
        wait_for_notification(qtbot, window, "Your latest notes are not saved yet.")
    qtbot.waitUntil(lambda: read_notes(library, 1) == [("point", "kept")])
    for _ in "kept":
        QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Backspace)
    panel.end_session()
    assert read_notes(library, 1) == []
