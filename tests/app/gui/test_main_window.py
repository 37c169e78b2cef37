"""What holds for all pages: accessibility, translation and error reporting."""

import ast
import logging
from pathlib import Path

import polib
import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLabel, QLineEdit, QTextEdit

from minutary_app import gui
from minutary_app.gui.background import BackgroundTask
from minutary_app.gui.main_window import PageId
from minutary_app.logs import LOGGER_NAMES, configure_logging, get_log_path
from minutary_app.settings import Settings
from minutary_assets import ASSETS_DIRECTORY
from minutary_engine.errors import MinutaryError
from support.gui import get_notification_text, wait_for_notification
from support.transcripts import PLANNING_TRANSCRIPT, store_meeting


@pytest.fixture
def log_path(monkeypatch):
    """Log to the file in this test's home directory, and restore the process's logging afterwards."""
    for name in LOGGER_NAMES:
        for attribute in ("handlers", "level", "propagate"):
            monkeypatch.setattr(logging.getLogger(name), attribute, getattr(logging.getLogger(name), attribute))
    with monkeypatch.context() as hooks:
        hooks.setattr("sys.excepthook", None)
        hooks.setattr("threading.excepthook", None)
        configure_logging()
    return get_log_path()


def create_all_pages(window):
    for page_id in PageId:
        window.show_page(page_id)
    window.open_meeting(1)


def has_accessible_name(control):
    return bool(control.accessibleName() or (isinstance(control, QAbstractButton) and control.text()))


def raise_unexpected_error():
    raise KeyError("confidential")


def raise_expected_error():
    raise MinutaryError("There is no such file.")


def find_translatable_texts():
    texts = set()
    for path in Path(gui.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "_":
                texts.add(node.args[0].value)
    return texts


def test_controls_have_accessible_names_in_chinese(launch_window, library):
    store_meeting(library, PLANNING_TRANSCRIPT)
    Settings(interface="zh_CN", theme="dark").save()
    window = launch_window()
    create_all_pages(window)
    controls = []
    for control_type in (QAbstractButton, QComboBox, QLineEdit, QTextEdit):
        controls.extend(window.findChildren(control_type))
    own_controls = [control for control in controls if not control.objectName().startswith(("qt_", "Scroll"))]
    assert [control for control in own_controls if not has_accessible_name(control)] == []
    assert window.record_button.accessibleName() == "录音"


def test_labels_show_plain_text(window):
    create_all_pages(window)
    text_labels = [label for label in window.findChildren(QLabel) if label.pixmap().isNull()]
    assert {label.textFormat() for label in text_labels} == {Qt.TextFormat.PlainText}


def test_translation_catalog_matches_source():
    entries = polib.pofile(ASSETS_DIRECTORY / "zh_CN.po").translated_entries()
    assert find_translatable_texts() == {entry.msgid for entry in entries}
    assert [entry.msgid for entry in entries if entry.msgid.count("{}") != entry.msgstr.count("{}")] == []


@pytest.mark.parametrize("thread", ["gui", "background"])
def test_unexpected_exception_is_logged_once_and_shown(window, qtbot, log_path, show_exceptions, thread):
    with show_exceptions(window):
        if thread == "gui":
            QTimer.singleShot(0, raise_unexpected_error)
        else:
            BackgroundTask(window).start(raise_unexpected_error, print)
        wait_for_notification(qtbot, window, "An unexpected error occurred (KeyError)")
    assert str(log_path) in get_notification_text(window)
    assert log_path.read_text("utf-8").count("in raise_unexpected_error") == 1


def test_unexpected_exception_with_error_handler_is_logged(window, qtbot, log_path):
    errors = []
    BackgroundTask(window).start(raise_unexpected_error, print, errors.append)
    qtbot.waitUntil(lambda: bool(errors))
    assert isinstance(errors[0], MinutaryError)
    assert "in raise_unexpected_error" in log_path.read_text("utf-8")


def test_expected_error_is_shown_and_not_logged(window, qtbot, log_path, show_exceptions):
    with show_exceptions(window):
        BackgroundTask(window).start(raise_expected_error, print)
        wait_for_notification(qtbot, window, "There is no such file.")
    assert not log_path.exists()
