from minutary_app.gui.dialogs.export import ExportDialog
from minutary_app.gui.dialogs.transcription_options import TranscriptionOptionsDialog
from minutary_app.gui.state.exports import ExportContent
from minutary_app.library.records import Request
from support.gui import answer_file_dialog, get_notification_text


def test_transcription_options_keep_anonymity_when_nobody_is_enrolled(window):
    requests = []
    dialog = TranscriptionOptionsDialog(window, window.context, "", Request(anonymous=True), requests.append)
    dialog.open()
    assert dialog.anonymous_check_box.isVisible()
    dialog.submit_button.click()
    assert requests[0].anonymous


def test_transcription_options_keep_attendee_who_is_not_enrolled(window):
    requests = []
    dialog = TranscriptionOptionsDialog(window, window.context, "", Request(attendees=["Guest"]), requests.append)
    dialog.submit_button.click()
    assert list(requests[0].attendees) == ["Guest"]


def test_export_says_that_pdf_does_not_use_template(window, library, qtbot, tmp_path, monkeypatch):
    window.context.update_settings(template=str(tmp_path / "letter.dotx"))
    dialog = ExportDialog(window, window.context, [library.meeting(1)], ExportContent.TRANSCRIPT)
    dialog.open()
    assert not dialog.template_hint_label.isVisible()
    dialog.format_combo_box.setCurrentIndex(dialog.format_combo_box.findData("pdf"))
    assert dialog.template_hint_label.isVisible()
    answer_file_dialog(monkeypatch, "getSaveFileName", (str(tmp_path / "Weekly.pdf"), ""))
    dialog.submit_button.click()
    qtbot.waitUntil(lambda: get_notification_text(window).startswith("Saved"))


def test_export_never_overwrites_original_recording(window, library, qtbot, tmp_path, monkeypatch, show_exceptions):
    original_path = tmp_path / "Weekly.flac"
    original_path.write_bytes(b"original")
    answer_file_dialog(monkeypatch, "getSaveFileName", (str(tmp_path / "Weekly.json"), ""))
    dialog = ExportDialog(window, window.context, [library.meeting(1)], ExportContent.TRANSCRIPT_AND_AUDIO)
    with show_exceptions(window):
        dialog.submit_button.click()
        qtbot.waitUntil(lambda: "is never replaced" in get_notification_text(window))
    assert original_path.read_bytes() == b"original"
