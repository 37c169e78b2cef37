import re

import pytest
from PySide6.QtGui import QFontMetrics, QGuiApplication
from PySide6.QtTest import QTest

from minutary_app.gui.main_window import PageId
from support.gui import (
    JOB_TIMEOUT_MS,
    answer_file_dialog,
    click_button,
    read_segment_texts,
    wait_for_dialog,
    wait_for_notification,
)


@pytest.fixture
def settings_page(window):
    window.show_page(PageId.SETTINGS)
    return window.settings_page


def remove_numbers(text):
    return re.sub(r"\d[\d.,]*", "", text).strip()


def test_backup_is_created_and_restored(settings_page, window, qtbot, library, tmp_path, monkeypatch):
    expected_texts = read_segment_texts(library)
    answer_file_dialog(monkeypatch, "getExistingDirectory", str(tmp_path))
    click_button(settings_page, "Back up…")
    wait_for_notification(qtbot, window, "Saved")
    library.delete(1)
    answer_file_dialog(monkeypatch, "getExistingDirectory", str(tmp_path / "Minutary backup.library"))
    click_button(settings_page, "Restore…")
    click_button(wait_for_dialog(qtbot, window), "Restore")
    wait_for_notification(qtbot, window, "Restored")
    assert read_segment_texts(library) == expected_texts


def test_glossary_is_stored_when_page_is_left(settings_page, window, library):
    QTest.keyClicks(settings_page.glossary_editor, "Kubernetes")
    window.show_page(PageId.TRASH)
    assert library.glossary.list_terms() == ["Kubernetes"]


def test_diagnostics_dialog_shows_and_copies_doctor_report(settings_page, qtbot, run_minutary, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    click_button(settings_page, "Check this installation…")
    dialog = wait_for_dialog(qtbot, settings_page)
    expected_report = run_minutary("doctor").stdout
    qtbot.waitUntil(lambda: bool(dialog.report_view.toPlainText()), timeout=JOB_TIMEOUT_MS)
    report = dialog.report_view.toPlainText()
    assert remove_numbers(report) == remove_numbers(expected_report)  # Free memory and disk space vary.
    font_metrics = QFontMetrics(dialog.report_view.document().defaultFont())
    assert font_metrics.horizontalAdvance("iiii") == font_metrics.horizontalAdvance("MMMM")
    click_button(dialog, "Copy")
    assert QGuiApplication.clipboard().text() == report
    QGuiApplication.clipboard().clear()
