"""Shows the passages of the transcript that support an item of the minutes."""

from PySide6.QtGui import QFont, QTextBlockFormat, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QTextEdit

from minutary_app.gui.formatting import format_duration
from minutary_app.gui.state.document import MeetingDocument
from minutary_app.gui.theme import Color, Style, get_color, get_speaker_color
from minutary_app.gui.translation import _
from minutary_app.minutes.document import MinutesItem
from minutary_app.minutes.evidence import SegmentIndex, is_in_evidence
from minutary_engine.summarization.fillers import remove_segment_fillers
from minutary_engine.summarization.items import ItemKind, TimeSpan
from minutary_engine.transcript import Word, add_word_spacing

CONTEXT_SEGMENT_COUNT = 1  # On each side of a passage.
MAX_SEGMENT_COUNT = 80  # A topic or a summary can cite most of a meeting.
PARAGRAPH_SPACING_PIXELS = 10


class EvidenceView(QTextEdit):
    def __init__(self, meeting_document: MeetingDocument) -> None:
        super().__init__(readOnly=True, undoRedoEnabled=False, tabChangesFocus=True)
        self.setObjectName(Style.EVIDENCE_VIEW)
        self.setAccessibleName(_("Passage"))
        self.document().setDocumentMargin(0)
        self._meeting_document = meeting_document
        self._content_key: object = None

    def show_evidence(self, item: MinutesItem | None, index: SegmentIndex) -> None:
        """Highlight the cited words, and scroll to the first. A topic cites whole passages, so it has no highlight."""
        document = self._meeting_document
        content_key = (item and (item.kind, item.evidence), document.version, document.context.settings)
        if content_key == self._content_key:  # Keeps the scroll position while the user edits the item.
            return
        self._content_key = content_key
        self.clear()
        if item is None:
            self.setPlaceholderText(
                _("Select an item to see what was said. Type to edit it, or press Enter to accept it.")
            )
            return
        self.setPlaceholderText(_("This item has no passage in the transcript."))
        highlighted_spans = () if item.kind == ItemKind.TOPIC else item.evidence
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        segment_indices = _select_segment_indices(item.evidence, index)
        shown_indices = segment_indices[:MAX_SEGMENT_COUNT]
        for position, segment_index in enumerate(shown_indices):
            if position and segment_index > shown_indices[position - 1] + 1:
                _insert_ellipsis(cursor)
            self._insert_segment(cursor, segment_index, highlighted_spans)
        if shown_indices != segment_indices:
            _insert_ellipsis(cursor)
        cursor.endEditBlock()
        self._scroll_to_first_highlight()

    def _insert_segment(self, cursor: QTextCursor, segment_index: int, highlighted_spans: tuple[TimeSpan, ...]) -> None:
        document = self._meeting_document
        segment = document.segments[segment_index]
        words: tuple[Word, ...] = segment.words
        if not document.context.settings.verbatim:
            words = remove_segment_fillers(document.transcript, segment_index)
        if not words:
            return
        speaker_format = QTextCharFormat()
        speaker_format.setForeground(get_speaker_color(segment.speaker))
        speaker_format.setFontWeight(QFont.Weight.DemiBold)
        highlight_format = QTextCharFormat()
        highlight_format.setBackground(get_color(Color.HIGHLIGHT))
        _start_paragraph(cursor, PARAGRAPH_SPACING_PIXELS)
        cursor.insertText(document.get_speaker_display_name(segment.speaker), speaker_format)
        cursor.insertText(f"  {format_duration(segment.start)}", _create_secondary_format())
        _start_paragraph(cursor, 0)
        for word, text in zip(words, add_word_spacing(words), strict=True):
            cursor.insertText(text, highlight_format if is_in_evidence(word, highlighted_spans) else QTextCharFormat())

    def _scroll_to_first_highlight(self) -> None:
        block = self.document().firstBlock()
        while block.isValid():
            for format_range in block.textFormats():
                if format_range.format.hasProperty(QTextCharFormat.Property.BackgroundBrush):
                    cursor = QTextCursor(block)
                    cursor.setPosition(block.position() + format_range.start)
                    self.setTextCursor(cursor)
                    self.verticalScrollBar().setValue(0)
                    self.verticalScrollBar().setValue(self.cursorRect().top() - self.viewport().height() // 3)
                    return
            block = block.next()
        self.moveCursor(QTextCursor.MoveOperation.Start)


def _select_segment_indices(evidence: tuple[TimeSpan, ...], index: SegmentIndex) -> list[int]:
    segment_indices: set[int] = set()
    for span in evidence:
        for cited_index in index.find_overlapping(span):
            segment_indices.update(range(cited_index - CONTEXT_SEGMENT_COUNT, cited_index + CONTEXT_SEGMENT_COUNT + 1))
    return sorted(segment_indices.intersection(range(len(index.segments))))


def _start_paragraph(cursor: QTextCursor, top_margin_pixels: int) -> None:
    if not cursor.atStart():
        block_format = QTextBlockFormat()
        block_format.setTopMargin(top_margin_pixels)
        cursor.insertBlock(block_format, QTextCharFormat())


def _insert_ellipsis(cursor: QTextCursor) -> None:
    _start_paragraph(cursor, PARAGRAPH_SPACING_PIXELS)
    cursor.insertText("…", _create_secondary_format())


def _create_secondary_format() -> QTextCharFormat:
    char_format = QTextCharFormat()
    char_format.setForeground(get_color(Color.SECONDARY_TEXT))
    return char_format
