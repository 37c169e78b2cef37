"""The agenda and the user's notes during a recording, one row for each."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QScrollArea, QWidget

from minutary_app.gui.formatting import format_duration
from minutary_app.gui.theme import Style
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.controls import create_label
from minutary_app.gui.widgets.inline_text_edit import InlineTextEdit
from minutary_app.gui.widgets.layouts import STRETCH, create_column, create_frame, create_row
from minutary_app.minutes.document import MinutesItem
from minutary_app.minutes.notes import SaveNote
from minutary_engine.summarization.items import ItemKind, TimeSpan
from minutary_engine.transcript import Seconds

TIME_WIDTH_PIXELS = 50


class NoteRow(QWidget):
    def __init__(self, note: MinutesItem) -> None:
        super().__init__()
        self.note = note
        self.text_edit = InlineTextEdit(_("Note"))
        self.text_edit.setPlainText(note.text)
        self._time_label = create_label(style=Style.SECONDARY_TEXT, word_wrap=False)
        self._time_label.setFixedWidth(TIME_WIDTH_PIXELS)
        self._kind_label = create_label(style=Style.SECONDARY_TEXT, word_wrap=False)
        layout = create_row(self._time_label, self.text_edit, self._kind_label, parent=self, spacing=4)
        for label in (self._time_label, self._kind_label):
            label.setContentsMargins(0, 4, 0, 0)
            layout.setAlignment(label, Qt.AlignmentFlag.AlignTop)
        self._show_kind()
        self.set_note(note)

    def set_note(self, note: MinutesItem) -> None:
        has_kind_changed = note.kind != self.note.kind
        self.note = note
        self._time_label.setText("" if note.moment is None else format_duration(note.moment))
        if has_kind_changed:
            self._show_kind()

    def _show_kind(self) -> None:
        is_topic = self.note.kind == ItemKind.TOPIC
        kind_text = {ItemKind.DECISION: _("Decision"), ItemKind.ACTION: _("Action")}.get(self.note.kind, "")
        self._kind_label.setText(kind_text)
        self.text_edit.setPlaceholderText(_("Agenda item") if is_topic else kind_text or _("Note"))
        self.text_edit.setStyleSheet("font-weight: 600" if is_topic else "")


class Notepad(QScrollArea):
    """The owner keeps `elapsed_seconds` current. A row takes that time at its first change."""

    note_changed = Signal(SaveNote)

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.rows: list[NoteRow] = []
        self.elapsed_seconds: Seconds = 0
        self._row_layout = create_column(spacing=2)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._content = create_frame(create_column(self._row_layout, STRETCH))
        self.setWidget(self._content)

    @property
    def agenda(self) -> tuple[str, ...]:
        return tuple(row.note.text for row in self.rows if row.note.kind == ItemKind.TOPIC)

    def set_agenda(self, texts: Sequence[str]) -> None:
        """Replace the agenda before a recording. Notes from one that failed to start are kept."""
        self._remove_rows([row for row in self.rows if row.note.kind == ItemKind.TOPIC or not row.note.text])
        for text in texts:
            self._insert_row(len(self.rows), MinutesItem(ItemKind.TOPIC, text))

    def clear_rows(self) -> None:
        self._remove_rows(self.rows.copy())
        self.elapsed_seconds = 0

    def start_notes(self) -> None:
        """Start the first agenda item, if there is one, and focus an empty note."""
        self.set_agenda(self.agenda)
        if self.agenda:
            self.start_next_agenda_item()
        else:
            self._add_note(len(self.rows))

    def restore_focus(self) -> None:
        """Focus the last row of the current agenda item, unless a row has the focus."""
        if self.rows and not self._find_focused_row():
            self._focus_row(self.rows[self._find_next_topic_index() - 1])

    def emit_all_notes(self) -> None:
        for row in self.rows:
            self._emit_note(row)

    def toggle_kind(self, kind: ItemKind) -> None:
        """Mark the focused note as `kind`, or unmark it. If no note has the focus, add one."""
        row = self._find_focused_row()
        if row is None or row.note.kind == ItemKind.TOPIC:
            row = self._add_note(self._find_next_topic_index())
        self._update_note(row, replace(row.note, kind=ItemKind.POINT if row.note.kind == kind else kind))

    def start_next_agenda_item(self) -> None:
        """After the last item, add one for the user to name."""
        self._remove_rows([row for row in self.rows if row.note.kind == ItemKind.POINT and not row.note.text])
        index = self._find_next_topic_index()
        is_new = index == len(self.rows)
        row = self._insert_row(index, MinutesItem(ItemKind.TOPIC, "")) if is_new else self.rows[index]
        self._update_note(row, row.note, should_start=True)
        self._focus_row(row if is_new else self._add_note(index + 1))

    def _find_next_topic_index(self) -> int:
        """Return the index of the first agenda item that has not started, or else the row count."""
        notes = (row.note for row in self.rows)
        indices = (index for index, note in enumerate(notes) if note.kind == ItemKind.TOPIC and not note.evidence)
        return next(indices, len(self.rows))

    def _find_focused_row(self) -> NoteRow | None:
        focused_widget = self.window().focusWidget()
        return next((row for row in self.rows if row.text_edit is focused_widget), None)

    def _insert_row(self, index: int, note: MinutesItem) -> NoteRow:
        row = NoteRow(note)
        row.text_edit.textChanged.connect(partial(self._read_text, row))
        row.text_edit.return_pressed.connect(partial(self._add_note_after, row))
        row.text_edit.boundary_crossed.connect(partial(self._move_focus, row))
        self.rows.insert(index, row)
        self._row_layout.insertWidget(index, row)
        row.show()
        return row

    def _remove_rows(self, rows: Sequence[NoteRow]) -> None:
        for row in rows:
            self.rows.remove(row)
            self._row_layout.removeWidget(row)
            row.hide()
            row.deleteLater()

    def _add_note(self, index: int) -> NoteRow:
        row = self._insert_row(index, MinutesItem(ItemKind.POINT, ""))
        self._focus_row(row)
        return row

    def _add_note_after(self, row: NoteRow) -> None:
        if row.note.text or row.note.kind != ItemKind.POINT:
            self._add_note(self.rows.index(row) + 1)

    def _move_focus(self, row: NoteRow, step: int) -> None:
        index = self.rows.index(row) + step
        if 0 <= index < len(self.rows):
            self._focus_row(self.rows[index])

    def _focus_row(self, row: NoteRow) -> None:
        row.text_edit.setFocus()
        row.text_edit.moveCursor(QTextCursor.MoveOperation.End)
        self._scroll_to_row(row)

    def _scroll_to_row(self, row: NoteRow) -> None:
        def scroll_after_layout() -> None:
            self._content.resize(self._content.width(), max(self._content.height(), self._content.sizeHint().height()))
            self.ensureWidgetVisible(row)

        QTimer.singleShot(0, row, scroll_after_layout)

    def _read_text(self, row: NoteRow) -> None:
        text = row.text_edit.toPlainText()
        if text != row.note.text:
            self._update_note(row, replace(row.note, text=text))
            self._scroll_to_row(row)

    def _update_note(self, row: NoteRow, note: MinutesItem, *, should_start: bool = False) -> None:
        """Correcting an agenda item's text does not start it."""
        if note.kind == ItemKind.POINT and not note.text:
            note = replace(note, evidence=())
        elif not note.evidence and (should_start or note.kind != ItemKind.TOPIC):
            seconds = round(self.elapsed_seconds, 2)
            note = replace(note, evidence=(TimeSpan(seconds, seconds),))
        row.set_note(note)
        self._emit_note(row)

    def _emit_note(self, row: NoteRow) -> None:
        self.note_changed.emit(SaveNote(row.note, [other.note.id for other in self.rows[: self.rows.index(row)]]))
