"""A plain-text field that wraps, and is as tall as its text."""

from typing import override

from PySide6.QtCore import QEvent, QSizeF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QTextCursor
from PySide6.QtWidgets import QTextEdit

from minutary_app.gui.theme import Style
from minutary_app.gui.widgets.transcript_editor import is_page_shortcut

FRAME_HEIGHT_PIXELS = 4  # The border and the padding in the style sheet.
_MOVES_BY_KEY: dict[int, tuple[QTextCursor.MoveOperation, int]] = {
    Qt.Key.Key_Up: (QTextCursor.MoveOperation.Up, -1),
    Qt.Key.Key_Down: (QTextCursor.MoveOperation.Down, 1),
}


class InlineTextEdit(QTextEdit):
    """Undo and redo are left to the page, whose history includes the typing."""

    editing_finished = Signal()
    return_pressed = Signal()
    boundary_crossed = Signal(int)  # -1 for Up in the first line, and 1 for Down in the last.

    def __init__(self, accessible_name: str) -> None:
        super().__init__(acceptRichText=False, tabChangesFocus=True, placeholderText=accessible_name)
        self.setObjectName(Style.ITEM_EDITOR)
        self.setAccessibleName(accessible_name)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedHeight(24)
        self.document().setDocumentMargin(2)
        self.document().documentLayout().documentSizeChanged.connect(self._fit_height)

    @override
    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent) and is_page_shortcut(event):
            event.ignore()
            return True
        return super().event(event)

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        has_modifier = event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        move = None if has_modifier else _MOVES_BY_KEY.get(event.key())
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.return_pressed.emit()
        elif move and not self.textCursor().movePosition(move[0]):
            self.boundary_crossed.emit(move[1])
        else:
            super().keyPressEvent(event)

    @override
    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.editing_finished.emit()

    def _fit_height(self, document_size: QSizeF) -> None:
        self.setFixedHeight(int(document_size.height()) + FRAME_HEIGHT_PIXELS)
