"""The minutes as a document that is edited in place: the header, and a row for each item under its section."""

from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QBoxLayout, QLabel, QLayout, QScrollArea, QWidget

from minutary_app.gui.config import RESPONSIVENESS_CONFIG
from minutary_app.gui.state.document import MeetingDocument
from minutary_app.gui.theme import Style
from minutary_app.gui.widgets.controls import create_button, create_label
from minutary_app.gui.widgets.layouts import STRETCH, create_column, create_frame, create_row
from minutary_app.gui.widgets.minutes_header import MinutesHeader
from minutary_app.gui.widgets.minutes_item_row import MinutesItemRow, get_item_kind_names
from minutary_app.minutes.document import HeaderField, ItemId, ItemStatus, MinutesItem
from minutary_app.minutes.evidence import SegmentIndex
from minutary_app.minutes.headings import Headings, select_headings
from minutary_app.minutes.layout import SECTION_KINDS
from minutary_engine.summarization.items import ItemKind

MAX_CONTENT_WIDTH_PIXELS = 860
HEADING_MARGINS = (14, 14, 0, 2)


class MinutesView(QScrollArea):
    selection_changed = Signal()
    acceptance_requested = Signal()  # For the selected item.
    addition_requested = Signal(ItemKind)
    playback_requested = Signal(float)

    def __init__(self, document: MeetingDocument) -> None:
        super().__init__(widgetResizable=True)
        self.header = MinutesHeader(document)
        self.rows_by_item_id: dict[ItemId, MinutesItemRow] = {}  # In display order.
        self._document = document
        self._selected_item_id: ItemId | None = None
        self._section_labels: dict[tuple[ItemKind, ...], QLabel] = {}
        self._section_layouts: dict[tuple[ItemKind, ...], QBoxLayout] = {}
        self._add_buttons: dict[tuple[ItemKind, ...], list[QWidget]] = {}
        self._next_meeting_label = create_label(style=Style.SECTION_HEADING)
        self._index = SegmentIndex(())
        self._batch_timer = QTimer(self, singleShot=True, interval=1)
        self._batch_timer.timeout.connect(lambda: self.show_minutes(self._index))

        content = create_frame(
            create_column(
                self.header,
                *(layout for kinds in SECTION_KINDS for layout in self._create_section(kinds)),
                create_row(self._next_meeting_label, margins=HEADING_MARGINS),
                create_row(self.header.edits[HeaderField.NEXT_MEETING], margins=(9, 0, 0, 0)),
                STRETCH,
                margins=(14, 12, 8, 24),
                spacing=0,
            )
        )
        content.setMaximumWidth(MAX_CONTENT_WIDTH_PIXELS)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setWidget(content)

    @property
    def selected_row(self) -> MinutesItemRow | None:
        return self.rows_by_item_id.get(self._selected_item_id or "")

    def find_adjacent_row(self, offset: int) -> MinutesItemRow | None:
        """Return the row that is `offset` rows after the selected one."""
        rows = list(self.rows_by_item_id.values())
        if self.selected_row is None:
            return None
        index = rows.index(self.selected_row) + offset
        return rows[index] if 0 <= index < len(rows) else None

    def focus_item(self, item_id: ItemId) -> None:
        if row := self.rows_by_item_id.get(item_id):
            self._select_item(item_id)
            row.text_edit.moveCursor(QTextCursor.MoveOperation.End)
            row.text_edit.setFocus()
            QTimer.singleShot(0, row, partial(self.ensureWidgetVisible, row))  # After the layout has been updated.

    def commit_pending_edits(self) -> None:
        self.header.commit_pending_edits()
        for row in list(self.rows_by_item_id.values()):
            row.commit_pending_edit()

    def show_minutes(self, index: SegmentIndex) -> None:
        """`index` is that of the document's transcript."""
        headings = select_headings(self._document.minutes, self._document.transcript)
        self._index = index
        self.header.show_labels(headings)
        self.header.show_fields()
        self._next_meeting_label.setText(headings.next_meeting)
        for kinds, label in self._section_labels.items():
            label.setText(headings.get_section_heading(kinds[0]))
        self._show_items(list(filter(_is_item_visible, self._document.minutes.items)), headings)
        self.selection_changed.emit()

    def _create_section(self, kinds: tuple[ItemKind, ...]) -> tuple[QLayout, QLayout]:
        """Return the section's heading row, and the layout for its items."""
        self._add_buttons[kinds] = [
            create_button(
                get_item_kind_names()[kind], partial(self.addition_requested.emit, kind), Style.ADD_BUTTON, "plus"
            )
            for kind in kinds
        ]
        self._section_labels[kinds] = create_label(style=Style.SECTION_HEADING, word_wrap=False)
        self._section_layouts[kinds] = create_column(spacing=0)
        heading_row = create_row(
            self._section_labels[kinds], STRETCH, *self._add_buttons[kinds], margins=HEADING_MARGINS, spacing=0
        )
        return heading_row, self._section_layouts[kinds]

    def _show_items(self, items: list[MinutesItem], headings: Headings) -> None:
        """Reuse rows by item id, which keeps the focus and the cursor. New rows are created in batches."""
        unused_rows = self.rows_by_item_id
        self.rows_by_item_id = {}
        new_row_count = 0
        for kinds, layout in self._section_layouts.items():
            section_items = [item for item in items if item.kind in kinds]
            for index, item in enumerate(section_items):
                if item.id in unused_rows and unused_rows[item.id].can_show_item(item, headings):
                    row = unused_rows.pop(item.id)
                else:
                    new_row_count += 1
                    if new_row_count > RESPONSIVENESS_CONFIG.minutes_rows_per_batch:
                        continue
                    row = self._create_row(item, headings)
                row.set_item(item, needs_check=self._index.needs_check(item))
                self.rows_by_item_id[item.id] = row
                if layout.indexOf(row) != index:
                    layout.removeWidget(row)
                    layout.insertWidget(min(index, layout.count()), row)
        if new_row_count > RESPONSIVENESS_CONFIG.minutes_rows_per_batch:
            self._batch_timer.start()
        elif new_row_count:
            self._update_tab_order()
        for row in unused_rows.values():
            row.blockSignals(True)
            if row.isAncestorOf(self.window().focusWidget()):
                self.setFocus()  # Hiding the row would pass the focus to, and so select, some other row.
            row.hide()
            row.deleteLater()

    def _create_row(self, item: MinutesItem, headings: Headings) -> MinutesItemRow:
        row = MinutesItemRow(self._document, item, headings)
        if item.id == self._selected_item_id:
            row.set_selected(True)
        row.focused.connect(partial(self._select_item, item.id))
        row.playback_requested.connect(self.playback_requested)
        row.text_edit.boundary_crossed.connect(self._move_selection)
        row.text_edit.return_pressed.connect(self.acceptance_requested)
        row.owner_edit.returnPressed.connect(self.acceptance_requested)
        row.due_edit.returnPressed.connect(self.acceptance_requested)
        return row

    def _update_tab_order(self) -> None:
        """Qt's order is that in which the widgets were created."""
        previous_widget: QWidget = self.header.edits[HeaderField.APOLOGIES]
        for kinds, buttons in self._add_buttons.items():
            widgets = list(buttons)
            for row in self.rows_by_item_id.values():
                if row.item.kind in kinds:
                    is_action = row.item.kind == ItemKind.ACTION
                    widgets += [row.text_edit, row.owner_edit, row.due_edit] if is_action else [row.text_edit]
            for widget in widgets:
                self.setTabOrder(previous_widget, widget)
                previous_widget = widget

    def _move_selection(self, offset: int) -> None:
        if row := self.find_adjacent_row(offset):
            self.focus_item(row.item.id)

    def _select_item(self, item_id: ItemId) -> None:
        if item_id == self._selected_item_id:
            return
        if self.selected_row:
            self.selected_row.set_selected(False)
        self._selected_item_id = item_id
        if self.selected_row:
            self.selected_row.set_selected(True)
        self.selection_changed.emit()


def _is_item_visible(item: MinutesItem) -> bool:
    """A suggestion has no text if the words that it quoted have been deleted."""
    return item.status == ItemStatus.ACCEPTED or (item.status == ItemStatus.SUGGESTED and bool(item.text))
