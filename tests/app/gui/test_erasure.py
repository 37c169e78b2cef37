from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QComboBox

from minutary_app.gui.application import open_window_with_available_library
from minutary_app.gui.main_window import PageId
from minutary_app.settings import Settings, get_settings_path
from support.gui import click_button, press_keys, read_segment_texts, wait_for_dialog
from support.libraries import execute_sql, read_all_bytes


def test_redacting_selection_shows_mark_and_clears_undo_history(window, meeting_page, qtbot, library):
    editor = meeting_page.editor
    editor.set_cursor_position(2, len("We have decided "))
    press_keys(editor, "Return")
    assert meeting_page.document.undo_stack.canUndo()
    editor.set_cursor_position(3, len("to take the "), len("to take the smaller"))
    press_keys(editor, "Ctrl+Shift+Del")
    dialog = wait_for_dialog(qtbot, window)
    assert "“smaller”" in dialog.text()
    assert b"smaller" in read_all_bytes(library.home)
    click_button(dialog, "Redact")
    qtbot.waitUntil(lambda: "Redacted until 0:24." in editor.toPlainText())
    assert read_segment_texts(library)[2:5] == ["We have decided", "to take the", "building."]
    assert not meeting_page.document.undo_stack.canUndo()
    qtbot.waitUntil(lambda: b"smaller" not in read_all_bytes(library.home))


def test_missing_library_can_be_exchanged_for_default(qapp, qtbot, model_cache_environment, tmp_path):
    Settings(library=str(tmp_path / "absent drive")).save()
    QTimer.singleShot(0, lambda: click_button(qapp.activeModalWidget(), "Use the default library"))
    window = open_window_with_available_library(qapp)
    qtbot.addWidget(window)
    assert window.context.library.home == get_settings_path().parent
    assert not (tmp_path / "absent drive").exists()


def test_retention_period_applies_only_after_confirmation(window, qtbot, library):
    execute_sql(library.home, "UPDATE meetings SET added = '2020-01-01 09:00:00.000000'")
    window.show_page(PageId.SETTINGS)
    [combo_box] = [box for box in window.findChildren(QComboBox) if box.accessibleName() == "Keep audio"]
    press_keys(combo_box, "Down")
    dialog = wait_for_dialog(qtbot, window)
    assert (combo_box.currentText(), library.eraser.get_retention_days()) == ("Until I delete it", None)
    click_button(dialog, "Delete")
    qtbot.waitUntil(lambda: combo_box.currentText() == "For 7 days")
    assert library.meeting(1).audio == ()
