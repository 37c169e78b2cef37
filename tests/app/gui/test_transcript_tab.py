from PySide6.QtTest import QTest

from support.gui import (
    click_button,
    get_notification_text,
    press_keys,
    read_segment_texts,
    wait_for_dialog,
)
from support.transcripts import PLANNING_TRANSCRIPT


def type_over(editor, row_index, start_offset, end_offset, text):
    editor.set_cursor_position(row_index, start_offset, end_offset)
    QTest.keyClicks(editor, text)


def test_typing_splitting_merging_and_reassigning_are_stored_and_undone(meeting_page, library):
    editor = meeting_page.editor
    assert editor.toPlainText().startswith("We need to agree")
    type_over(editor, 2, 0, 2, "They")
    editor.set_cursor_position(2, 18)
    press_keys(editor, "Return")
    assert read_segment_texts(library)[2:4] == ["They have decided", "to take the smaller building."]
    press_keys(editor, "Ctrl+2")
    assert library.transcript(1).segments[3].speaker == "Speaker 2"
    editor.set_cursor_position(3, 0)
    press_keys(editor, "Backspace")
    assert read_segment_texts(library)[2] == "They have decided to take the smaller building."
    editor.set_cursor_position(2, 5, 9)
    press_keys(editor, "Ctrl+0")
    edited_transcript = library.transcript(1)
    assert edited_transcript.segments[3].speaker == "Speaker 3"
    assert edited_transcript.segments[3].text == "have"

    for keys, expected_transcript in [("Ctrl+Z", PLANNING_TRANSCRIPT), ("Ctrl+Y", edited_transcript)]:
        for _step in range(5):
            press_keys(editor, keys)
        assert library.transcript(1) == expected_transcript
        assert editor.toPlainText().splitlines() == [row.text for row in editor.rows]


def test_undo_buttons_follow_stack(meeting_page, window):
    def get_enabled_states():
        return meeting_page.undo_button.isEnabled(), meeting_page.redo_button.isEnabled()

    assert get_enabled_states() == (False, False)
    press_keys(meeting_page.editor, "Ctrl+2")
    assert get_enabled_states() == (True, False)
    meeting_page.undo_button.click()
    assert get_enabled_states() == (False, True)
    window.open_meeting(1)
    assert get_enabled_states() == (False, False)


def test_undo_shortcut_reverts_uncommitted_typing(meeting_page):
    type_over(meeting_page.editor, 2, 0, 2, "They")
    press_keys(meeting_page.editor, "Ctrl+Z")
    assert meeting_page.editor.get_block(2).text().startswith("We have decided")


def test_failed_edit_is_reported_and_keeps_history(meeting_page, window, library, reject_writes, show_exceptions):
    editor = meeting_page.editor
    press_keys(editor, "Ctrl+2")
    press_keys(editor, "Ctrl+Z")
    with reject_writes("segments"), show_exceptions(window):
        type_over(editor, 2, 0, 2, "They")
        editor.set_cursor_position(0, 0)
    assert "refused" in get_notification_text(window)
    assert editor.get_block(2).text().startswith("We have decided")
    assert not meeting_page.undo_button.isEnabled()
    press_keys(editor, "Ctrl+Y")
    assert library.transcript(1).segments[0].speaker == "Speaker 2"


def test_failed_undo_is_reported_and_can_be_retried(meeting_page, window, library, reject_writes, show_exceptions):
    press_keys(meeting_page.editor, "Ctrl+2")
    with reject_writes("segments"), show_exceptions(window):
        meeting_page.undo_button.click()
    assert "refused" in get_notification_text(window)
    assert not meeting_page.redo_button.isEnabled()
    meeting_page.undo_button.click()
    assert library.transcript(1) == PLANNING_TRANSCRIPT


def test_replace_all_offers_glossary_term(meeting_page, window, library):
    press_keys(meeting_page.editor, "Ctrl+F")
    find_bar = meeting_page.transcript_tab.find_bar
    QTest.keyClicks(find_bar.find_edit, "the")
    QTest.keyClicks(find_bar.replace_edit, "Thee")
    assert find_bar.match_count_label.text() == "6 found"
    click_button(find_bar, "Replace all")
    assert " ".join(read_segment_texts(library)).count("Thee") == 6
    click_button(window, "Add it to the glossary")
    assert library.glossary.list_terms() == ["Thee"]


def test_find_next_wraps_around(meeting_page):
    editor = meeting_page.editor
    editor.set_cursor_position(3, 0)
    press_keys(editor, "Ctrl+F")
    QTest.keyClicks(meeting_page.transcript_tab.find_bar.find_edit, "RENT")
    press_keys(editor, "F3")
    assert editor.textCursor().selectedText() == "rent"


def test_speaker_name_is_stored_and_undone(meeting_page, qtbot, library):
    press_keys(meeting_page.editor, "F2")
    dialog = wait_for_dialog(qtbot, meeting_page)
    QTest.keyClicks(dialog.name_edit, "<b>Ann</b>")
    dialog.submit_button.click()
    assert library.transcript(1).speakers == ["<b>Ann</b>", "Speaker 2"]
    click_button(meeting_page, "Undo")
    assert library.transcript(1) == PLANNING_TRANSCRIPT
