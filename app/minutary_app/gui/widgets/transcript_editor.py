"""Translates typing in the transcript view into undoable edits."""

from typing import NamedTuple, override

from PySide6.QtCore import QEvent, QMimeData, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QContextMenuEvent, QFocusEvent, QKeyEvent, QKeySequence, QMouseEvent

from minutary_app import editing
from minutary_app.gui.config import RESPONSIVENESS_CONFIG
from minutary_app.gui.state.commands import edit_transcript
from minutary_app.gui.state.document import MeetingDocument
from minutary_app.gui.widgets.transcript_view import GUTTER_WIDTH_PIXELS, TranscriptView
from minutary_engine.text import replace_control_characters
from minutary_engine.transcript import Segment, Word

# With Ctrl, these are shortcuts of the meeting page, but QTextEdit binds them too on some platforms.
PAGE_SHORTCUT_KEYS = (Qt.Key.Key_D, Qt.Key.Key_E, Qt.Key.Key_U)
SPEAKER_NAME_WIDTH_PIXELS = GUTTER_WIDTH_PIXELS - 50  # The rest of the gutter shows the time.


class WordRange(NamedTuple):
    """The words `segment.words[start_index:end_index]`."""

    segment: Segment
    start_index: int
    end_index: int


class OriginalRow(NamedTuple):
    """A row's segment from before the user started to correct it."""

    row_index: int
    segment: Segment


class TranscriptEditor(TranscriptView):
    word_clicked = Signal(float)  # The word's start time.
    phrase_corrected = Signal(str)  # A phrase that the user typed over other words.
    context_menu_requested = Signal(QPoint)  # The global position.
    speaker_menu_requested = Signal(QPoint)

    def __init__(self, meeting_document: MeetingDocument) -> None:
        super().__init__(meeting_document)
        self._uncommitted_row_index: int | None = None
        self._original_row: OriginalRow | None = None
        self._commit_timer = QTimer(self, singleShot=True, interval=RESPONSIVENESS_CONFIG.transcript_commit_delay_ms)
        self._commit_timer.timeout.connect(self._commit_unless_blank)
        self.document().contentsChange.connect(self._on_contents_changed)
        self.cursorPositionChanged.connect(self._on_cursor_moved)
        self.selectionChanged.connect(self._update_interaction_flags)

    @property
    def has_uncommitted_text(self) -> bool:
        return self._uncommitted_row_index is not None

    def commit_pending_edit(self) -> None:
        """Store the typed text, and report the phrases that were corrected since typing began in its row."""
        self._commit_typed_text()
        if self._original_row is None:
            return
        row_index, original_segment = self._original_row
        self._original_row = None
        if row_index < len(self.rows) and (segment := self.rows[row_index].segment):
            for phrase in editing.find_corrections(editing.TranscriptEdit((original_segment,), (segment,))):
                self.phrase_corrected.emit(phrase)

    def get_selected_word_ranges(self) -> list[WordRange]:
        """Commit, then return the selected words of each segment, or else the whole segment at the cursor."""
        self.commit_pending_edit()
        if not self.meeting_document.is_editable:
            return []
        cursor = self.textCursor()
        first_row_index = self.document().findBlock(cursor.selectionStart()).blockNumber()
        last_row_index = self.document().findBlock(cursor.selectionEnd()).blockNumber()
        word_ranges = []
        for row_index in range(first_row_index, min(last_row_index + 1, len(self.rows))):
            row = self.rows[row_index]
            words = self._find_selected_words(row_index)
            if not row.segment or not words:
                continue
            # A selection that reaches either end of the row includes the hidden filler words there.
            start_index = 0
            end_index = len(row.segment.words)
            if words[0] is not row.visible_words[0]:
                start_index = _find_word_index(row.segment, words[0])
            if words[-1] is not row.visible_words[-1]:
                end_index = _find_word_index(row.segment, words[-1]) + 1
            word_ranges.append(WordRange(row.segment, start_index, end_index))
        return word_ranges

    def assign_selection_to_speaker(self, speaker_label: str) -> None:
        edits = [
            editing.reassign_words(segment, speaker_label, start_index, end_index)
            for segment, start_index, end_index in self.get_selected_word_ranges()
        ]
        edit_transcript(self.meeting_document, editing.combine_edits(edits))

    def split_at_cursor(self) -> None:
        self.commit_pending_edit()
        if not self.rows:
            return
        row_index = self.textCursor().blockNumber()
        offset = self.textCursor().positionInBlock()
        row = self.rows[row_index]
        word = next((span.word for span in self.find_word_spans(row_index) if offset < span.end_offset), None)
        if word and row.segment and word is not row.visible_words[0]:
            edit = editing.split_segment(row.segment, _find_word_index(row.segment, word))
            edit_transcript(self.meeting_document, edit)
            self.move_cursor_to_time(word.start)

    def merge_with_previous_row(self, row_index: int) -> None:
        self.commit_pending_edit()
        if not 0 < row_index < len(self.rows):
            return
        previous_segment = self.rows[row_index - 1].segment
        segment = self.rows[row_index].segment
        if previous_segment and segment:
            boundary_offset = self.get_block(row_index - 1).length()
            edit_transcript(self.meeting_document, editing.merge_segments(previous_segment, segment))
            self.set_cursor_position(row_index - 1, boundary_offset)

    @override
    def refresh_rows(self) -> None:
        self._uncommitted_row_index = None
        super().refresh_rows()
        self._update_interaction_flags()

    @override
    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride and is_page_shortcut(event):
            event.ignore()  # Lets the page's action receive the key.
            return True
        return super().event(event)

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        cursor = self.textCursor()
        key = event.key()
        if not self.meeting_document.is_editable:
            super().keyPressEvent(event)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.split_at_cursor()
        elif key == Qt.Key.Key_Backspace and cursor.atBlockStart() and not cursor.hasSelection():
            self._delete_row_boundary(cursor.blockNumber())
        elif key == Qt.Key.Key_Delete and cursor.atBlockEnd() and not cursor.hasSelection():
            self._delete_row_boundary(cursor.blockNumber() + 1)
        elif key in (Qt.Key.Key_Backspace, Qt.Key.Key_Delete) and cursor.hasSelection() and self.isReadOnly():
            self._delete_selected_words()  # The selection spans several rows.
        else:
            super().keyPressEvent(event)

    @override
    def insertFromMimeData(self, source: QMimeData) -> None:
        self.insertPlainText(replace_control_characters(source.text()))

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        cursor = self.textCursor()
        if event.button() != Qt.MouseButton.LeftButton or not self.rows or cursor.hasSelection():
            return
        if event.position().x() < SPEAKER_NAME_WIDTH_PIXELS:
            self.speaker_menu_requested.emit(event.globalPosition().toPoint())
            return
        spans = self.find_word_spans(cursor.blockNumber())
        start_times = (span.word.start for span in spans if cursor.positionInBlock() <= span.end_offset)
        self.word_clicked.emit(next(start_times, self.rows[cursor.blockNumber()].start))

    @override
    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if not self.textCursor().hasSelection() and event.reason() == QContextMenuEvent.Reason.Mouse:
            self.setTextCursor(self.cursorForPosition(event.pos()))
        self.context_menu_requested.emit(event.globalPos())

    @override
    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.commit_pending_edit()

    @override
    def _add_next_batch(self) -> None:
        self._commit_unless_blank()
        super()._add_next_batch()

    def _commit_unless_blank(self) -> None:
        """A blank row is deleted only when the cursor leaves it, because the user may be about to type there."""
        row_index = self._uncommitted_row_index
        if row_index is not None and self.get_block(row_index).text().strip():
            self._commit_typed_text()

    def _commit_typed_text(self) -> None:
        row_index = self._uncommitted_row_index
        if row_index is None:
            return
        self._uncommitted_row_index = None
        row = self.rows[row_index]
        if not row.segment or self.document().blockCount() != len(self.rows):
            self.refresh_rows()  # No edit corresponds to this change, so it is reverted.
            return
        if self._original_row is None:
            self._original_row = OriginalRow(row_index, row.segment)
        edit = editing.retype_segment(row.segment, self.get_block(row_index).text(), row.visible_words)
        try:
            edit_transcript(self.meeting_document, edit)
        except Exception:
            self.refresh_rows()  # Text that was not stored must not stay on screen.
            raise

    def _find_selected_words(self, row_index: int) -> list[Word]:
        """Return the row's words that the selection touches, or all of them if there is no selection."""
        cursor = self.textCursor()
        block_position = self.get_block(row_index).position()
        selection_start = cursor.selectionStart() - block_position
        selection_end = cursor.selectionEnd() - block_position
        words = []
        for word, start_offset, end_offset in self.find_word_spans(row_index):
            if not cursor.hasSelection() or (start_offset < selection_end and end_offset > selection_start):
                words.append(word)
        return words

    def _delete_selected_words(self) -> None:
        edits = [editing.delete_words(*word_range) for word_range in self.get_selected_word_ranges()]
        edit_transcript(self.meeting_document, editing.combine_edits(edits))

    def _delete_row_boundary(self, row_index: int) -> None:
        """Merge row `row_index` into the previous one, or delete the cursor's row if that is blank."""
        if self.textCursor().block().text().strip():
            self.merge_with_previous_row(row_index)
        else:
            self.commit_pending_edit()

    def _on_contents_changed(self, position: int, removed_count: int, added_count: int) -> None:
        if self.rows and not self._is_writing_rows:
            self._uncommitted_row_index = self.document().findBlock(position).blockNumber()
            self._modified_row_indices.add(self._uncommitted_row_index)
            self._commit_timer.start()

    def _on_cursor_moved(self) -> None:
        edited_row_index = self._uncommitted_row_index
        if edited_row_index is None and self._original_row is not None:
            edited_row_index = self._original_row.row_index
        has_left_row = edited_row_index is not None and edited_row_index != self.textCursor().blockNumber()
        if has_left_row and not self._is_writing_rows:
            self.commit_pending_edit()
        self._update_interaction_flags()

    def _update_interaction_flags(self) -> None:
        """Allow typing only while the cursor and its selection are within one stored segment."""
        cursor = self.textCursor()
        row_index = cursor.blockNumber()
        is_within_row = self.document().findBlock(cursor.anchor()) == cursor.block() and row_index < len(self.rows)
        flags = Qt.TextInteractionFlag.TextSelectableByMouse | Qt.TextInteractionFlag.TextSelectableByKeyboard
        if is_within_row and self.rows[row_index].segment and self.meeting_document.is_editable:
            flags |= Qt.TextInteractionFlag.TextEditable
        if flags != self.textInteractionFlags():
            self.setTextInteractionFlags(flags)


def is_page_shortcut(event: QKeyEvent) -> bool:
    if event.modifiers() & Qt.KeyboardModifier.ControlModifier and event.key() in PAGE_SHORTCUT_KEYS:
        return True
    return event.matches(QKeySequence.StandardKey.Undo) or event.matches(QKeySequence.StandardKey.Redo)


def _find_word_index(segment: Segment, visible_word: Word) -> int:
    """Match by time, because hiding a filler word can change the capitals and punctuation of its neighbors."""
    word_times = [(word.start, word.end) for word in segment.words]
    return word_times.index((visible_word.start, visible_word.end))
