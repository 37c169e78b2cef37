import pytest
from PySide6.QtGui import QGuiApplication, QTextFormat
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from minutary_app import editing
from minutary_app.gui.state.commands import edit_transcript
from minutary_app.gui.state.draft_runner import DraftRunner
from minutary_app.gui.state.queue_runner import PauseReason
from minutary_app.minutes.document import HeaderField, ItemStatus
from minutary_app.minutes.edits import RemoveItem
from minutary_app.minutes.storage import apply_minutes_edit, load_minutes
from minutary_engine.summarization.items import ItemKind
from support.gui import answer_file_dialog, click_button, get_notification_text, press_keys, wait_for_dialog
from support.minutes import OFFICE_TRANSCRIPT, find_item, write_scripted_draft
from support.transcripts import make_transcript


@pytest.fixture
def window(launch_window, library):
    """The main window, with a drafted meeting that has no audio. No further draft starts."""
    library.add_meeting("Weekly", [], OFFICE_TRANSCRIPT)
    write_scripted_draft(library)
    main_window = launch_window()
    main_window.queue_runner.set_paused(PauseReason.RECORDING, True)
    main_window.open_meeting(1)
    return main_window


@pytest.fixture
def minutes_tab(meeting_page):
    meeting_page.tab_bar.setCurrentIndex(1)
    return meeting_page.minutes_tab


def find_row(minutes_tab, text_part):
    [row] = [row for row in minutes_tab.view.rows_by_item_id.values() if text_part in row.text_edit.toPlainText()]
    return row


def select_row(minutes_tab, text_part):
    minutes_tab.view.focus_item(find_row(minutes_tab, text_part).item.id)


def press_keys_in_turn(*key_sequences):
    for keys in key_sequences:
        press_keys(QApplication.focusWidget(), keys)


def get_highlighted_text(text_edit):
    texts = []
    for block_index in range(text_edit.document().blockCount()):
        block = text_edit.document().findBlockByNumber(block_index)
        for text_range in block.textFormats():
            if text_range.format.hasProperty(QTextFormat.Property.BackgroundBrush):
                texts.append(block.text()[text_range.start : text_range.start + text_range.length])
    return "".join(texts)


def test_draft_is_reviewed_by_keyboard_and_undone(minutes_tab, library):
    original_minutes = load_minutes(library, 1)
    minutes_tab.view.setFocus()
    press_keys_in_turn("F3", "Return", "Down", "Ctrl+W", "Down")  # Accept the summary, and dismiss the first point.
    QTest.keyClicks(QApplication.focusWidget(), " Wow.")
    press_keys_in_turn("Down", "Ctrl+J")
    assert minutes_tab.review_label.text() == "Not reviewed: 5"
    assert [(item.text, item.status) for item in load_minutes(library, 1).items if item.status != "suggested"] == [
        ("The meeting took place.", "accepted"),
        ("Speaker 2 said: The rent is 900 a month.", "dismissed"),
        ("Speaker 3 said: Forty people applied. Wow. Speaker 2 said: Ten of them are local.", "accepted"),
        ("Speaker 2 said: Ten of them are local.", "dismissed"),
    ]
    press_keys_in_turn("Ctrl+Shift+W")
    assert len(minutes_tab.view.rows_by_item_id) == 2
    press_keys_in_turn("Ctrl+Z", "Ctrl+Shift+Return")
    assert [row.item.status for row in minutes_tab.view.rows_by_item_id.values()] == ["accepted"] * 7
    press_keys_in_turn(*["Ctrl+Z"] * 5)
    assert load_minutes(library, 1) == original_minutes


def test_merging_topics_keeps_first_title(minutes_tab):
    select_row(minutes_tab, "hiring")
    press_keys_in_turn("Ctrl+J")
    items = [row.item for row in minutes_tab.view.rows_by_item_id.values()]
    assert [item.kind for item in items[1:5]] == ["topic", "point", "point", "point"]
    assert items[1].text == "Speaker 1 said: First, the office."


def test_selected_item_shows_its_passage_without_audio(minutes_tab, meeting_page):
    select_row(minutes_tab, "smaller")
    assert get_highlighted_text(minutes_tab.evidence_view) == "We have decided to take the smaller building."
    assert minutes_tab.evidence_view.toPlainText().splitlines()[:2] == ["Speaker 2  0:10", "The rent is 900 a month."]
    press_keys_in_turn("F4")
    assert meeting_page.editor.isVisible()
    assert meeting_page.editor.textCursor().block().text() == "We have decided to take the smaller building."


def test_accepted_item_is_flagged_by_correction_until_confirmed(minutes_tab, meeting_page):
    document = meeting_page.document
    select_row(minutes_tab, "rent")
    press_keys_in_turn("Return")
    edit_transcript(document, editing.replace_text(document.segments, "900", "950"))
    select_row(minutes_tab, "900")
    assert minutes_tab.item_status_label.text().startswith("The passage has changed")
    assert "950" in get_highlighted_text(minutes_tab.evidence_view)
    assert minutes_tab.review_label.text().endswith("To check again: 1")
    click_button(minutes_tab, "Accept")
    assert not find_row(minutes_tab, "900").needs_check


def test_rewrite_reopens_item_and_requests_draft(minutes_tab, window, library, monkeypatch):
    monkeypatch.setattr(DraftRunner, "is_model_installed", True)
    select_row(minutes_tab, "rent")
    QTest.keyClicks(QApplication.focusWidget(), " Mine.")
    press_keys_in_turn("F5")
    assert find_item(library, "Mine.").status == ItemStatus.SUGGESTED
    assert window.draft_runner.is_requested(1)


def test_minutes_are_quoted_edited_and_exported(meeting_page, qtbot, library, tmp_path, monkeypatch):
    meeting_page.editor.set_cursor_position(1, 0)
    press_keys(meeting_page.editor, "Ctrl+U")
    meeting_page.tab_bar.setCurrentIndex(1)
    minutes_tab = meeting_page.minutes_tab
    QTest.keyClicks(find_row(minutes_tab, "owner").due_edit, " noon")
    minutes_tab.view.header.edits[HeaderField.LOCATION].insert("Room 4")
    press_keys(minutes_tab, "Ctrl+E")
    accepted_items = [item for item in load_minutes(library, 1).items if item.status == ItemStatus.ACCEPTED]
    assert [(item.kind, item.moment) for item in accepted_items] == [("question", 10), ("action", 30)]

    click_button(wait_for_dialog(qtbot, meeting_page), "Copy to the clipboard")
    qtbot.waitUntil(lambda: "Room 4" in QGuiApplication.clipboard().text())
    assert "Friday noon" in QGuiApplication.clipboard().text()
    QGuiApplication.clipboard().clear()

    answer_file_dialog(monkeypatch, "getSaveFileName", (str(tmp_path / "Minutes"), ""))
    click_button(meeting_page, "Export")
    wait_for_dialog(qtbot, meeting_page).submit_button.click()
    qtbot.waitUntil((tmp_path / "Minutes.docx").exists)


def test_item_edit_is_undone_and_redone_in_its_row(minutes_tab, library):
    original_minutes = load_minutes(library, 1)
    row = find_row(minutes_tab, "owner")
    QTest.keyClicks(row.due_edit, " noon")
    press_keys(minutes_tab.window(), "Alt+1")
    press_keys(minutes_tab.window(), "Ctrl+Z")
    press_keys(minutes_tab.window(), "Alt+2")
    assert load_minutes(library, 1) == original_minutes
    assert row.due_edit.text() == "Friday"
    click_button(minutes_tab.window(), "Redo")
    assert row.due_edit.text() == "Friday noon"
    assert load_minutes(library, 1).find_item(row.item.id).status == ItemStatus.ACCEPTED


def test_new_items_follow_selected_item_and_are_edited_separately(minutes_tab, library):
    select_row(minutes_tab, "rent")
    for _count in range(2):
        click_button(minutes_tab, "Key point")
    QTest.keyClicks(QApplication.focusWidget(), "Who pays?")
    minutes_tab.commit_pending_edits()
    points = [item.text for item in load_minutes(library, 1).items if item.kind == ItemKind.POINT]
    assert points[1:3] == ["", "Who pays?"]


def test_redo_of_removed_item_is_reported_and_dropped(minutes_tab, meeting_page, window, library, show_exceptions):
    select_row(minutes_tab, "smaller")
    click_button(minutes_tab, "Accept")
    meeting_page.undo_button.click()
    apply_minutes_edit(library, 1, RemoveItem(find_item(library, "smaller").id))
    with show_exceptions(window):
        meeting_page.redo_button.click()
    assert "removed" in get_notification_text(window)
    assert meeting_page.document.undo_stack.count() == 0
    assert not meeting_page.redo_button.isEnabled()


def test_header_title_and_date_change_the_meeting(minutes_tab, meeting_page, library):
    for field, text in [(HeaderField.TITLE, "Budget"), (HeaderField.DATE, "2020-03-04")]:
        line_edit = minutes_tab.view.header.edits[field]
        line_edit.selectAll()
        QTest.keyClicks(line_edit, text)
        press_keys(line_edit, "Return")
    assert library.meeting(1).title == "Budget"
    assert meeting_page.title_edit.text() == "Budget"
    assert "2020" in meeting_page.date_label.text()
    for _step in range(2):
        meeting_page.undo_button.click()
    assert meeting_page.title_edit.text() == "Weekly"
    assert "2020" not in meeting_page.date_label.text()


def test_action_owner_and_text_follow_speaker_name(meeting_page, minutes_tab, qtbot):
    meeting_page.tab_bar.setCurrentIndex(0)
    meeting_page.editor.set_cursor_position(1, 0)
    press_keys(meeting_page.editor, "F2")
    dialog = wait_for_dialog(qtbot, meeting_page)
    QTest.keyClicks(dialog.name_edit, "Bo")
    dialog.submit_button.click()
    meeting_page.tab_bar.setCurrentIndex(1)
    assert find_row(minutes_tab, "Bo said: I will call").owner_edit.text() == "Bo"
    assert minutes_tab.draft_panel.isHidden()


def test_action_keeps_voice_when_new_version_swaps_labels(minutes_tab, window, library, qtbot):
    swapped_labels = {"Speaker 1": "Speaker 2", "Speaker 2": "Speaker 1", "Speaker 3": "Speaker 3"}
    lines = [(swapped_labels[segment.speaker], segment.text) for segment in OFFICE_TRANSCRIPT.segments]
    library.queue.complete_meeting(1, "fast", make_transcript(*lines))
    window.context.notify_library_changed()
    qtbot.waitUntil(lambda: find_row(minutes_tab, "owner").owner_edit.text() == "Speaker 1")
    assert find_row(minutes_tab, "owner").item.text.startswith("Speaker 1 said")


def test_quotation_follows_transcript_edit_and_undo(meeting_page, library):
    document = meeting_page.document
    meeting_page.editor.set_cursor_position(3, 0)
    press_keys(meeting_page.editor, "Ctrl+T")
    original_minutes = document.minutes
    meeting_page.tab_bar.setCurrentIndex(1)
    edit_transcript(document, editing.replace_text(document.segments, "owner", "agent"))
    assert find_row(meeting_page.minutes_tab, "agent").item.text == "I will call the agent by Friday."
    meeting_page.undo_button.click()
    assert load_minutes(library, 1) == original_minutes
