"""Find and replace in the open transcript."""

import re

from PySide6.QtWidgets import QWidget

from minutary_app import editing
from minutary_app.gui.state.commands import edit_transcript
from minutary_app.gui.theme import Style
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.actions import add_action
from minutary_app.gui.widgets.controls import create_button, create_icon_button, create_label, create_line_edit
from minutary_app.gui.widgets.layouts import create_row
from minutary_app.gui.widgets.transcript_editor import TranscriptEditor

MAX_PREFILL_LENGTH = 80  # Of the selected text that becomes the search text.
MAX_REPORTED_CORRECTIONS = 2  # For one "Replace all"; the second makes the glossary offer the term.


class FindBar(QWidget):
    def __init__(self, editor: TranscriptEditor) -> None:
        super().__init__()
        self.find_edit = create_line_edit(_("Find"))
        self.replace_edit = create_line_edit(_("Replace with"))
        self.match_count_label = create_label(style=Style.SECONDARY_TEXT, word_wrap=False)
        self._editor = editor
        self._pattern: re.Pattern[str] | None = None
        create_row(
            self.find_edit,
            self.match_count_label,
            self.replace_edit,
            create_button(_("Replace"), self._replace_selected_match),
            create_button(_("Replace all"), self._replace_all_matches),
            create_icon_button(_("Close"), self._hide_and_clear_matches, "close"),
            parent=self,
            margins=(24, 8, 24, 4),
        )
        add_action(self, _("Close"), self._hide_and_clear_matches, "Esc")
        self.find_edit.textChanged.connect(self._update_matches)
        self.find_edit.returnPressed.connect(self.select_next_match)
        self.replace_edit.returnPressed.connect(self._replace_selected_match)
        editor.meeting_document.transcript_changed.connect(self._update_matches)
        self.hide()

    def show_and_focus(self) -> None:
        self.show()
        if selected_text := self._editor.textCursor().selectedText():
            self.find_edit.setText(selected_text[:MAX_PREFILL_LENGTH])
        self.find_edit.selectAll()
        self.find_edit.setFocus()
        self._update_matches()

    def select_next_match(self) -> None:
        """Search forward from the cursor, and wrap around at the end."""
        editor = self._editor
        editor.commit_pending_edit()
        if not self._pattern or not editor.rows:
            return
        cursor = editor.textCursor()
        for distance in range(len(editor.rows) + 1):
            row_index = (cursor.blockNumber() + distance) % len(editor.rows)
            for start_offset, end_offset in editor.find_match_offsets(row_index):
                if distance > 0 or start_offset >= cursor.positionInBlock():
                    editor.set_cursor_position(row_index, start_offset, end_offset)
                    return

    def _hide_and_clear_matches(self) -> None:
        self.hide()
        self._pattern = None
        self._editor.set_search_pattern(None)
        self._editor.setFocus()

    def _replace_selected_match(self) -> None:
        editor = self._editor
        if self._pattern and self._pattern.fullmatch(editor.textCursor().selectedText()) and not editor.isReadOnly():
            editor.insertPlainText(self.replace_edit.text())
        self.select_next_match()

    def _replace_all_matches(self) -> None:
        self._editor.commit_pending_edit()
        document = self._editor.meeting_document
        if not document.is_editable:
            return
        replacement = self.replace_edit.text()
        edit = editing.replace_text(document.segments, self.find_edit.text(), replacement)
        if edit:
            edit_transcript(document, edit)
            for _segment in edit.removed[:MAX_REPORTED_CORRECTIONS]:
                self._editor.phrase_corrected.emit(replacement.strip())

    def _update_matches(self) -> None:
        if self.isHidden():
            return
        search_text = self.find_edit.text()
        self._pattern = editing.compile_search_pattern(search_text) if search_text else None
        self._editor.set_search_pattern(self._pattern)
        if self._pattern:
            matches = self._pattern.findall("\n".join(row.text for row in self._editor.rows))
            self.match_count_label.setText(_("{} found").format(len(matches)))
        else:
            self.match_count_label.clear()
