"""Shows a transcript as one text document, with a block for each row and the speakers in the left gutter.

A row index is also a block number. An offset is a position within a block, in UTF-16 code units, as Qt counts.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple, override

from PySide6.QtCore import QPoint, QRect, Qt, QTimer, Signal
from PySide6.QtGui import (
    QFont,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextBlock,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
)
from PySide6.QtWidgets import QTextEdit

from minutary_app.gui.formatting import format_duration
from minutary_app.gui.state.document import MeetingDocument
from minutary_app.gui.theme import Color, Style, get_color, get_speaker_color
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.transcript_rows import (
    RowBuilder,
    TranscriptRow,
    count_matching_ends,
    find_overlapped_speaker,
    find_row_at_time,
)
from minutary_engine.transcript import Seconds, Word

GUTTER_WIDTH_PIXELS = 168
MAX_CONTENT_WIDTH_PIXELS = 980
MAX_VISIBLE_ROW_COUNT = 80  # Bounds the work while the layout is incomplete and hit tests are unreliable.
LOW_CONFIDENCE_THRESHOLD = 0.5  # Words below it are underlined.


class WordSpan(NamedTuple):
    word: Word
    start_offset: int
    end_offset: int


class TranscriptView(QTextEdit):
    rows_completed = Signal()  # The last batch of rows is shown.

    def __init__(self, meeting_document: MeetingDocument) -> None:
        super().__init__(acceptRichText=False, undoRedoEnabled=False, tabChangesFocus=True)
        self.setObjectName(Style.TRANSCRIPT_VIEW)
        self.setAccessibleName(_("Transcript"))
        self.setAcceptDrops(False)
        # A scroll bar that appeared later would change the width, and lay out the whole text again.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.document().setDocumentMargin(14)
        self.meeting_document = meeting_document
        self.rows: list[TranscriptRow] = []
        self._row_builder = RowBuilder()
        self._is_writing_rows = False  # Distinguishes this class's changes to the text from the user's.
        self._modified_row_indices: set[int] = set()  # The blocks that the user has changed since the last refresh.
        self._search_pattern: re.Pattern[str] | None = None
        self._playback_seconds: Seconds = -1
        self._batch_timer = QTimer(self, singleShot=True, interval=1)
        self._batch_timer.timeout.connect(self._add_next_batch)
        self.verticalScrollBar().valueChanged.connect(self._update_highlights)
        meeting_document.transcript_changed.connect(self.refresh_rows)

    @property
    def is_adding_rows(self) -> bool:
        return self._batch_timer.isActive()

    def refresh_rows(self) -> None:
        """Show the document's transcript, with one more batch of rows if it is incomplete."""
        if not self.meeting_document.is_open:
            return
        shown_texts = [row.text for row in self.rows]
        for row_index in self._modified_row_indices:
            if row_index < len(shown_texts):
                shown_texts[row_index] = self.get_block(row_index).text()
        self._modified_row_indices.clear()
        self.rows = self._row_builder.build_rows(
            self.meeting_document.transcript,
            self.meeting_document.meeting,
            show_fillers=self.meeting_document.context.settings.verbatim,
        )
        self._is_writing_rows = True
        self._replace_changed_blocks(shown_texts, [row.text for row in self.rows])
        self._is_writing_rows = False
        self._update_highlights()
        self.viewport().update()
        if self._row_builder.is_complete:
            self._batch_timer.stop()
            self.rows_completed.emit()
        else:
            self._batch_timer.start()

    def set_search_pattern(self, search_pattern: re.Pattern[str] | None) -> None:
        self._search_pattern = search_pattern
        self._update_highlights()

    def highlight_word_at(self, seconds: Seconds, *, scroll_into_view: bool) -> None:
        self._playback_seconds = seconds
        if scroll_into_view and self.rows:
            self._scroll_to_time(seconds)
        self._update_highlights()

    def set_cursor_position(self, row_index: int, start_offset: int, end_offset: int | None = None) -> None:
        """Move the text cursor, and select up to `end_offset` if that is given."""
        end_offset = start_offset if end_offset is None else end_offset
        self.setTextCursor(self._create_cursor(row_index, start_offset, end_offset))

    def move_cursor_to_time(self, seconds: Seconds) -> None:
        self.set_cursor_position(find_row_at_time(self.rows, seconds), 0)

    def get_block(self, row_index: int) -> QTextBlock:
        return self.document().findBlockByNumber(row_index)

    def find_word_spans(self, row_index: int) -> Iterator[WordSpan]:
        """Yield the row's visible words, except any that uncommitted typing has changed."""
        text = self.get_block(row_index).text()
        end_index = 0
        for word in self.rows[row_index].visible_words:
            start_index = text.find(word.text, end_index)
            if start_index >= 0:
                end_index = start_index + len(word.text)
                yield WordSpan(word, _count_utf16_units(text[:start_index]), _count_utf16_units(text[:end_index]))

    def find_match_offsets(self, row_index: int) -> Iterator[tuple[int, int]]:
        """Yield the start and end offset of each match of the search pattern."""
        if self._search_pattern:
            text = self.get_block(row_index).text()
            for match in self._search_pattern.finditer(text):
                yield _count_utf16_units(text[: match.start()]), _count_utf16_units(text[: match.end()])

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self.viewport()) as painter:
            for row_index in self._get_visible_row_indices():
                self._draw_gutter(painter, row_index)

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self.setViewportMargins(10, 0, max(self.width() - MAX_CONTENT_WIDTH_PIXELS, 10), 0)
        super().resizeEvent(event)
        self._update_highlights()

    def _add_next_batch(self) -> None:
        self.refresh_rows()

    def _replace_changed_blocks(self, old_texts: list[str], new_texts: list[str]) -> None:
        """Rewrite only the range of blocks that differs, which keeps the cursor and the scroll position."""
        prefix_count, suffix_count = count_matching_ends(old_texts, new_texts)
        if prefix_count + suffix_count == 0 or self.document().blockCount() != len(old_texts):
            self._replace_all_blocks(new_texts)
            return
        if prefix_count + suffix_count == len(old_texts) == len(new_texts):
            return
        # Include one unchanged block, so that neither the selection nor its replacement is empty.
        if prefix_count:
            prefix_count -= 1
        else:
            suffix_count -= 1
        old_end_index = len(old_texts) - suffix_count
        cursor_row_index = self.textCursor().blockNumber()
        cursor_offset = self.textCursor().positionInBlock()
        cursor = QTextCursor(self.get_block(prefix_count))
        last_block = self.get_block(old_end_index - 1)
        cursor.setPosition(last_block.position() + last_block.length() - 1, QTextCursor.MoveMode.KeepAnchor)
        cursor.insertText("\n".join(new_texts[prefix_count : len(new_texts) - suffix_count]))
        if prefix_count <= cursor_row_index < old_end_index:
            self.set_cursor_position(min(cursor_row_index, len(new_texts) - 1), cursor_offset)

    def _replace_all_blocks(self, texts: list[str]) -> None:
        block_format = QTextBlockFormat()
        block_format.setLeftMargin(GUTTER_WIDTH_PIXELS)
        block_format.setBottomMargin(10)
        block_format.setLineHeight(125, QTextBlockFormat.LineHeightTypes.ProportionalHeight.value)
        self.clear()
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        cursor.setBlockFormat(block_format)
        cursor.insertText("\n".join(texts))
        cursor.endEditBlock()
        self.set_cursor_position(0, 0)

    def _scroll_to_time(self, seconds: Seconds) -> None:
        row_index = find_row_at_time(self.rows, seconds)
        offset = next((span.start_offset for span in self.find_word_spans(row_index) if span.word.end > seconds), 0)
        top = self.cursorRect(self._create_cursor(row_index, offset, offset)).top()
        if not 0 <= top <= self.viewport().height() - 40:
            scroll_bar = self.verticalScrollBar()
            # The text below may not be laid out yet, in which case the scroll range is too short.
            scroll_bar.setMaximum(max(scroll_bar.maximum(), scroll_bar.value() + top))
            scroll_bar.setValue(scroll_bar.value() + top - self.viewport().height() // 4)

    def _update_highlights(self) -> None:
        """Format notes, search matches, the word being played and low-confidence words, in the visible rows only."""
        note_format = QTextCharFormat()
        note_format.setForeground(get_color(Color.ERROR))
        match_format = QTextCharFormat()
        match_format.setBackground(get_color(Color.SEARCH_MATCH))
        playback_format = QTextCharFormat()
        playback_format.setBackground(get_color(Color.HIGHLIGHT))
        low_confidence_format = QTextCharFormat()
        low_confidence_format.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
        low_confidence_format.setUnderlineColor(get_color(Color.SECONDARY_TEXT))
        selections = []

        def add_selection(row_index: int, start_offset: int, end_offset: int, char_format: QTextCharFormat) -> None:
            selection = QTextEdit.ExtraSelection()
            selection.cursor = self._create_cursor(row_index, start_offset, end_offset)
            selection.format = char_format
            selections.append(selection)

        for row_index in () if self._is_writing_rows else self._get_visible_row_indices():
            if not self.rows[row_index].segment:
                add_selection(row_index, 0, self.get_block(row_index).length(), note_format)
            for start_offset, end_offset in self.find_match_offsets(row_index):
                add_selection(row_index, start_offset, end_offset, match_format)
            for word, start_offset, end_offset in self.find_word_spans(row_index):
                if word.start <= self._playback_seconds < word.end:
                    add_selection(row_index, start_offset, end_offset, playback_format)
                if word.confidence < LOW_CONFIDENCE_THRESHOLD:
                    add_selection(row_index, start_offset, end_offset, low_confidence_format)
        self.setExtraSelections(selections)

    def _draw_gutter(self, painter: QPainter, row_index: int) -> None:
        """Draw the row's start time and speaker, and a bar in each speaker's color if it overlaps an earlier row."""
        row = self.rows[row_index]
        line_rect = self.cursorRect(QTextCursor(self.get_block(row_index)))
        text_rect = QRect(14, line_rect.top(), GUTTER_WIDTH_PIXELS - 16, line_rect.height())
        font = QFont(self.font())
        font.setPointSizeF(9)
        painter.setFont(font)
        painter.setPen(get_color(Color.SECONDARY_TEXT))
        time_text = format_duration(row.start)
        painter.drawText(text_rect, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, time_text)
        if not row.segment:
            return
        name_width = text_rect.width() - painter.fontMetrics().horizontalAdvance(time_text) - 6
        speaker_color = get_speaker_color(row.segment.speaker)
        font.setPointSizeF(10)
        font.setWeight(QFont.Weight.DemiBold)
        painter.setFont(font)
        painter.setPen(speaker_color)
        name = self.meeting_document.get_speaker_display_name(row.segment.speaker)
        elided_name = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, name_width)
        painter.drawText(text_rect, Qt.AlignmentFlag.AlignVCenter, elided_name)
        if overlapped_speaker := find_overlapped_speaker(self.rows, row_index):
            bar_rect = QRect(GUTTER_WIDTH_PIXELS + 4, line_rect.top() + 2, 2, line_rect.height() - 4)
            painter.fillRect(bar_rect, get_speaker_color(overlapped_speaker))
            painter.fillRect(bar_rect.translated(3, 0), speaker_color)

    def _get_visible_row_indices(self) -> range:
        top_index = self.cursorForPosition(QPoint(GUTTER_WIDTH_PIXELS, 0)).blockNumber()
        bottom_index = self.cursorForPosition(QPoint(GUTTER_WIDTH_PIXELS, self.viewport().height())).blockNumber()
        return range(max(top_index - 1, 0), min(bottom_index + 1, top_index + MAX_VISIBLE_ROW_COUNT, len(self.rows)))

    def _create_cursor(self, row_index: int, start_offset: int, end_offset: int) -> QTextCursor:
        """Both offsets are clamped to the end of the block."""
        block = self.get_block(row_index)
        cursor = QTextCursor(block)
        cursor.setPosition(block.position() + min(start_offset, block.length() - 1))
        cursor.setPosition(block.position() + min(end_offset, block.length() - 1), QTextCursor.MoveMode.KeepAnchor)
        return cursor


def _count_utf16_units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
