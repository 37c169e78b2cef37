"""Live captions during a recording."""

from collections.abc import Sequence

from PySide6.QtGui import QFont, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QTextEdit

from minutary_app.gui.formatting import format_speaker_name
from minutary_app.gui.theme import Color, Style, get_color, get_speaker_color
from minutary_app.gui.translation import _
from minutary_app.jobs.protocol import SegmentUpdate
from minutary_engine.transcript import Segment, is_speaker_label

AUTO_SCROLL_MARGIN_PIXELS = 40  # The view follows new text while it is scrolled this close to the end.


class CaptionView(QTextEdit):
    def __init__(self) -> None:
        super().__init__(readOnly=True, undoRedoEnabled=False)
        self.setObjectName(Style.TRANSCRIPT_VIEW)
        self.setAccessibleName(_("Live captions"))
        self.setPlaceholderText(_("Tell everyone that you are recording."))
        self.reset()

    def reset(self) -> None:
        self.clear()
        self._final_text_length = 0
        self._last_final_speaker = ""

    def apply_update(self, update: SegmentUpdate) -> None:
        """Append the final segments, and replace the partial ones."""
        scroll_bar = self.verticalScrollBar()
        was_at_end = scroll_bar.value() > scroll_bar.maximum() - AUTO_SCROLL_MARGIN_PIXELS
        cursor = QTextCursor(self.document())
        cursor.setPosition(self._final_text_length)
        cursor.movePosition(QTextCursor.MoveOperation.End, QTextCursor.MoveMode.KeepAnchor)
        cursor.removeSelectedText()
        self._insert_segments(cursor, update.final_segments, Color.TEXT)
        self._final_text_length = cursor.position()
        if update.final_segments:
            self._last_final_speaker = update.final_segments[-1].speaker
        self._insert_segments(cursor, update.partial_segments, Color.SECONDARY_TEXT)
        if was_at_end:
            scroll_bar.setValue(scroll_bar.maximum())

    def _insert_segments(self, cursor: QTextCursor, segments: Sequence[Segment], text_color: Color) -> None:
        name_format = QTextCharFormat()
        name_format.setFontWeight(QFont.Weight.DemiBold)
        text_format = QTextCharFormat()
        text_format.setForeground(get_color(text_color))
        previous_speaker = self._last_final_speaker
        for segment in segments:
            if segment.speaker != previous_speaker:
                is_label = is_speaker_label(segment.speaker)
                name_format.setForeground(get_speaker_color(segment.speaker) if is_label else get_color(Color.ACCENT))
                separator = "\n\n" if previous_speaker else ""
                cursor.insertText(f"{separator}{format_speaker_name(segment.speaker)}  ", name_format)
            cursor.insertText(f"{segment.text} ", text_format)
            previous_speaker = segment.speaker
