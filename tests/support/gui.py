"""Drives real widgets with clicks and key presses."""

from PySide6.QtCore import QPoint
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QDialog, QFileDialog

JOB_TIMEOUT_MS = 90_000  # For work that starts a process or loads models.
FIRST_ROW_POSITION = QPoint(30, 20)  # In the viewport of a list.


def press_keys(widget, keys):
    widget.window().activateWindow()  # Shortcuts reach only the active window.
    QTest.qWait(10)
    QTest.keySequence(widget, QKeySequence(keys))


def click_button(parent, name):
    """Click the one visible button under `parent` whose accessible name or text is `name`."""
    visible_buttons = [button for button in parent.findChildren(QAbstractButton) if button.isVisible()]
    [button] = [button for button in visible_buttons if name in (button.accessibleName(), button.text())]
    button.click()


def trigger_menu_item(menu, text):
    menu.aboutToShow.emit()
    [action] = [action for action in menu.actions() if action.text() == text]
    action.trigger()


def wait_for_dialog(qtbot, parent):
    def find_visible_dialogs():
        return [dialog for dialog in parent.findChildren(QDialog) if dialog.isVisible()]

    qtbot.waitUntil(lambda: bool(find_visible_dialogs()), timeout=JOB_TIMEOUT_MS)
    return find_visible_dialogs()[0]


def wait_for_notification(qtbot, window, prefix):
    qtbot.waitUntil(lambda: get_notification_text(window).startswith(prefix), timeout=JOB_TIMEOUT_MS)


def get_notification_text(window):
    banner = window.notification_banner
    return banner.label.text() if banner.isVisible() else ""


def answer_file_dialog(monkeypatch, function_name, result):
    """Make a static function of `QFileDialog`, which would block, return `result`."""
    monkeypatch.setattr(QFileDialog, function_name, lambda *arguments: result)


def read_segment_texts(library):
    return [segment.text for segment in library.transcript(1).segments]
