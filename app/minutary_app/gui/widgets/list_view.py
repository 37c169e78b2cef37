"""A list of two-line rows, which are formatted and painted only when they are visible."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, override

from PySide6.QtCore import (
    QAbstractListModel,
    QItemSelectionModel,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    QRect,
    QRectF,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QFont, QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from minutary_app.gui.formatting import format_date_time, format_duration, format_speaker_name, join_details
from minutary_app.gui.icons import create_icon
from minutary_app.gui.theme import Color, get_color
from minutary_app.library.records import Meeting

type ModelIndex = QModelIndex | QPersistentModelIndex

ROOT_INDEX = QModelIndex()
ROW_PADDING_PIXELS = 12
ACTION_WIDTH_PIXELS = 100  # A click this close to the right edge triggers the row's action.
CHECK_BOX_SIZE_PIXELS = 16
CHECK_BOX_COLUMN_PIXELS = 40


@dataclass(frozen=True, slots=True)
class RowContent:
    title: str
    subtitle: str
    trailing_text: str = ""  # To the right of the title.
    action_text: str = ""  # To the right of the subtitle; clickable.
    progress_fraction: float | None = None
    is_error: bool = False
    is_checked: bool | None = None  # None for a row without a check box.


def format_meeting_row(meeting: Meeting) -> RowContent:
    speaker_names = ", ".join(map(format_speaker_name, meeting.speakers))
    duration = format_duration(meeting.duration) if meeting.duration else ""
    return RowContent(meeting.title, join_details(format_date_time(meeting.date), speaker_names), duration)


class ItemListView[Item](QListView):
    """`get_key` identifies an item, so that it stays selected when the items are replaced."""

    item_opened = Signal(object)
    item_action_clicked = Signal(object)
    item_toggled = Signal(object)

    def __init__(
        self, accessible_name: str, format_row: Callable[[Item], RowContent], get_key: Callable[[Item], Hashable] = id
    ) -> None:
        super().__init__(uniformItemSizes=True)
        self._get_key = get_key
        self._model = ItemListModel(self, format_row)
        self.setMouseTracking(True)
        self.setAccessibleName(accessible_name)
        self.setModel(self._model)
        self.setItemDelegate(RowDelegate(self, self._model))
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)

    @property
    def items(self) -> Sequence[Item]:
        return self._model.items

    @property
    def selected_items(self) -> list[Item]:
        return [self.items[index.row()] for index in self.selectedIndexes()]

    def set_items(self, items: Sequence[Item]) -> None:
        """Replace the items, keeping the selection and the scroll position."""
        if items == self.items:
            return
        selected_keys = {self._get_key(item) for item in self.selected_items}
        scroll_position = self.verticalScrollBar().value()
        self._model.set_items(items)
        for row, item in enumerate(items):
            if self._get_key(item) in selected_keys:
                self.selectionModel().setCurrentIndex(self._model.index(row), QItemSelectionModel.SelectionFlag.Select)
        self.verticalScrollBar().setValue(scroll_position)

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        index = self.indexAt(event.position().toPoint())
        if not index.isValid() or event.button() != Qt.MouseButton.LeftButton or event.modifiers():
            return
        is_over_action = event.position().x() > self.viewport().width() - ACTION_WIDTH_PIXELS
        content = self._model.get_row_content(index)
        if content.is_checked is not None and event.position().x() < CHECK_BOX_COLUMN_PIXELS:
            self.item_toggled.emit(self.items[index.row()])
        elif is_over_action and content.action_text:
            self.item_action_clicked.emit(self.items[index.row()])
        else:
            self.item_opened.emit(self.items[index.row()])

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        index = self.currentIndex()
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and index.isValid():
            self.item_opened.emit(self.items[index.row()])
        elif event.key() == Qt.Key.Key_Space and index.data(Qt.ItemDataRole.CheckStateRole) is not None:
            self.item_toggled.emit(self.items[index.row()])
        else:
            super().keyPressEvent(event)


class ItemListModel[Item](QAbstractListModel):
    def __init__(self, parent: QObject, format_row: Callable[[Item], RowContent]) -> None:
        super().__init__(parent)
        self.items: Sequence[Item] = ()
        self._format_row = format_row

    def set_items(self, items: Sequence[Item]) -> None:
        self.beginResetModel()
        self.items = items
        self.endResetModel()

    def get_row_content(self, index: ModelIndex) -> RowContent:
        return self._format_row(self.items[index.row()])

    @override
    def rowCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.items)

    @override
    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> str | Qt.CheckState | None:
        """Return the text and the check state, for screen readers and the keyboard. The delegate does not use them."""
        if role == Qt.ItemDataRole.CheckStateRole:
            is_checked = self.get_row_content(index).is_checked
            return {True: Qt.CheckState.Checked, False: Qt.CheckState.Unchecked, None: None}[is_checked]
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        content = self.get_row_content(index)
        return ", ".join(text for text in (content.title, content.subtitle, content.trailing_text) if text)


class RowDelegate(QStyledItemDelegate):
    def __init__(self, view: QListView, model: ItemListModel[Any]) -> None:
        super().__init__(view)
        self._view = view
        self._model = model

    @override
    def sizeHint(self, option: QStyleOptionViewItem, index: ModelIndex) -> QSize:
        return QSize(100, 2 * self._view.fontMetrics().height() + 30)

    @override
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        content = self._model.get_row_content(index)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        _draw_row_background(painter, option)
        text_rect = option.rect.adjusted(ROW_PADDING_PIXELS, ROW_PADDING_PIXELS, -ROW_PADDING_PIXELS, 0)
        if content.progress_fraction is not None:
            _draw_progress(painter, text_rect, content.progress_fraction)

        text_rect.setHeight(self._view.fontMetrics().height())
        if content.is_checked is not None:
            _draw_check_box(painter, text_rect, content.is_checked)
            text_rect.setLeft(option.rect.left() + CHECK_BOX_COLUMN_PIXELS)
        title_font = QFont(option.font)
        title_font.setStrikeOut(bool(content.is_checked))
        title_font.setWeight(QFont.Weight.DemiBold)
        painter.setFont(option.font)
        title_rect = _draw_trailing_text(painter, text_rect, content.trailing_text, Color.SECONDARY_TEXT)
        text_rect.translate(0, text_rect.height() + 4)
        subtitle_rect = _draw_trailing_text(painter, text_rect, content.action_text, Color.ACCENT)
        subtitle_color = Color.ERROR if content.is_error else Color.SECONDARY_TEXT
        _draw_elided_text(painter, subtitle_rect, content.subtitle, subtitle_color)
        painter.setFont(title_font)
        _draw_elided_text(painter, title_rect, content.title, Color.TEXT)
        painter.restore()


def _draw_row_background(painter: QPainter, option: QStyleOptionViewItem) -> None:
    is_selected = option.state & QStyle.StateFlag.State_Selected
    if is_selected or option.state & QStyle.StateFlag.State_MouseOver:
        painter.setBrush(get_color(Color.HIGHLIGHT if is_selected else Color.SURFACE))
        painter.drawRoundedRect(option.rect.adjusted(0, 1, 0, -1), 8, 8)


def _draw_check_box(painter: QPainter, line_rect: QRect, is_checked: bool) -> None:
    rect = QRect(line_rect.left(), 0, CHECK_BOX_SIZE_PIXELS, CHECK_BOX_SIZE_PIXELS)
    rect.moveTop(line_rect.center().y() - CHECK_BOX_SIZE_PIXELS // 2)
    painter.setPen(get_color(Color.ACCENT if is_checked else Color.SECONDARY_TEXT))
    painter.setBrush(get_color(Color.ACCENT if is_checked else Color.BACKGROUND))
    painter.drawRoundedRect(rect, 4, 4)
    if is_checked:
        create_icon("check", Color.TEXT_ON_ACCENT).paint(painter, rect)


def _draw_progress(painter: QPainter, rect: QRect, progress_fraction: float) -> None:
    for color, fraction in ((Color.HOVER, 1), (Color.ACCENT, progress_fraction)):
        painter.setBrush(get_color(color))
        painter.drawRoundedRect(QRectF(rect.left(), rect.bottom() - 7, rect.width() * fraction, 4), 2, 2)


def _draw_trailing_text(painter: QPainter, rect: QRect, text: str, color: Color) -> QRect:
    """Draw `text` right-aligned, and return the part of `rect` that remains to its left."""
    if not text:
        return QRect(rect)
    painter.setPen(get_color(color))
    painter.drawText(rect, Qt.AlignmentFlag.AlignRight, text)
    return rect.adjusted(0, 0, -painter.fontMetrics().horizontalAdvance(text) - 16, 0)


def _draw_elided_text(painter: QPainter, rect: QRect, text: str, color: Color) -> None:
    painter.setPen(get_color(color))
    elided_text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, rect.width())
    painter.drawText(rect, Qt.TextFlag.TextSingleLine, elided_text)
