"""Recording, playback and enrollment from the microphone, through a real sound server."""

from dataclasses import replace

import numpy as np

from minutary_app.gui.dialogs import enrollment
from minutary_app.gui.main_window import PageId
from minutary_app.recording.protocol import Alarm, RecorderStatus, TrackRole
from minutary_engine.audio import decoding
from support.gui import JOB_TIMEOUT_MS, click_button, get_notification_text, wait_for_dialog
from support.speech import MEETING_SCRIPT, synthesize_speech


def get_highlighted_texts(editor):
    return [selection.cursor.selectedText() for selection in editor.extraSelections()]


def test_recording_shows_captions_and_plays_back(sound, launch_window, qtbot, library):
    window = launch_window()
    click_button(window, "Record")
    recording_page = window.recording_page
    qtbot.waitUntil(lambda: recording_page.elapsed_label.text() >= "0:01", timeout=JOB_TIMEOUT_MS)
    sound.play_to_microphone(synthesize_speech(*MEETING_SCRIPT[0]))
    qtbot.waitUntil(lambda: "new office" in recording_page.caption_view.toPlainText(), timeout=JOB_TIMEOUT_MS)
    click_button(recording_page, "Mark this moment")
    click_button(recording_page, "Stop")
    editor = window.meeting_page.editor
    qtbot.waitUntil(lambda: "Good morning" in editor.toPlainText(), timeout=JOB_TIMEOUT_MS)
    assert len(library.meeting(1).marks) == 1
    window.meeting_page.player_bar.play_button.click()
    qtbot.waitUntil(lambda: "budget" in get_highlighted_texts(editor), timeout=JOB_TIMEOUT_MS)


def test_recording_alarm_is_visible_on_every_page(sound, launch_window, qtbot, monkeypatch):
    window = launch_window()
    banner = window.recording_alarm_banner
    monkeypatch.setattr(window.context, "start_job", lambda *_, **__: None)  # Captions would load the models.
    window.start_recording()
    window.show_page(PageId.SEARCH)
    try:
        qtbot.waitUntil(lambda: banner.label.text() == "Microphone is silent.", timeout=JOB_TIMEOUT_MS)
        for page_id in PageId:
            window.show_page(page_id)
            assert banner.isVisible(), page_id
    finally:
        window.recording_page.stop_recording()
        qtbot.waitUntil(lambda: not window.recording_page.is_recording, timeout=JOB_TIMEOUT_MS)
    assert banner.isHidden()


def test_recording_alarm_names_denied_permission_but_omits_quiet_call(launch_window):
    window = launch_window()
    banner = window.recording_alarm_banner
    window.recording_page.show_recorder_status(RecorderStatus(5, {}, {TrackRole.COMPUTER: Alarm.SILENT}, None))
    assert banner.isHidden()
    denied_status = RecorderStatus(6, {}, {TrackRole.COMPUTER: Alarm.PERMISSION_DENIED}, None)
    window.recording_page.show_recorder_status(denied_status)
    assert "Privacy & Security > Screen & System Audio Recording" in banner.label.text()


def test_enrollment_from_microphone(sound, launch_window, qtbot, library, voice_files, monkeypatch):
    short_config = replace(enrollment.ENROLLMENT_DIALOG_CONFIG, recording_seconds=9)
    monkeypatch.setattr(enrollment, "ENROLLMENT_DIALOG_CONFIG", short_config)
    window = launch_window()
    window.show_page(PageId.PEOPLE)
    click_button(window, "Enroll a person")
    dialog = wait_for_dialog(qtbot, window)
    dialog.name_edit.setText("John")
    dialog.consent_check_box.click()
    sound.play_to_microphone(np.tile(decoding.read(voice_files["John"]), 4))
    click_button(dialog, "Record")
    qtbot.waitUntil(lambda: bool(window.people_page.list_view.items), timeout=JOB_TIMEOUT_MS)
    assert 5 < library.people.find_person("John").speech_seconds < 10
    assert get_notification_text(window) == "John is enrolled."
