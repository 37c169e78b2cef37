"""The editors of the text fields of the minutes, apart from the items."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QLabel, QLineEdit, QWidget

from minutary_app.gui.formatting import format_speaker_name
from minutary_app.gui.state.commands import edit_minutes
from minutary_app.gui.state.document import MeetingDocument
from minutary_app.gui.theme import Style
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.controls import create_label, create_line_edit, show_text_unless_modified
from minutary_app.gui.widgets.layouts import create_column, create_row
from minutary_app.minutes.document import HeaderField, format_header
from minutary_app.minutes.edits import SetHeaderField
from minutary_app.minutes.headings import Headings
from minutary_app.minutes.layout import LABELLED_HEADER_FIELDS

LABEL_WIDTH_PIXELS = 84


class MinutesHeader(QWidget):
    """The editor of the next meeting is in `edits` too, but the caller places it, after the items."""

    def __init__(self, document: MeetingDocument) -> None:
        super().__init__()
        self.edits: dict[HeaderField, QLineEdit] = {}
        self._document = document
        self._labels: dict[HeaderField, QLabel] = {}
        accessible_names = {
            HeaderField.TITLE: _("Title"),
            HeaderField.DATE: _("Date"),
            HeaderField.LOCATION: _("Place"),
            HeaderField.ATTENDEES: _("Present"),
            HeaderField.APOLOGIES: _("Apologies"),
            HeaderField.NEXT_MEETING: _("Next meeting"),
        }
        for field, name in accessible_names.items():
            self.edits[field] = create_line_edit(name, style=Style.ITEM_EDITOR, placeholder="—")
            self.edits[field].editingFinished.connect(partial(self._commit_field, field))
        self.edits[HeaderField.TITLE].setStyleSheet("font-size: 14pt; font-weight: 600")
        layout = create_column(self.edits[HeaderField.TITLE], parent=self, margins=(9, 0, 0, 0), spacing=0)
        for field in LABELLED_HEADER_FIELDS:
            self._labels[field] = create_label(style=Style.SECONDARY_TEXT, word_wrap=False)
            self._labels[field].setMinimumWidth(LABEL_WIDTH_PIXELS)
            layout.addLayout(create_row(self._labels[field], self.edits[field], margins=(5, 0, 0, 0)))

    def show_labels(self, headings: Headings) -> None:
        for field, label in self._labels.items():
            label.setText(getattr(headings, field))

    def show_fields(self) -> None:
        document = self._document
        participants = tuple(map(format_speaker_name, document.meeting.participants))
        meeting = replace(document.meeting, participants=participants)
        for field, text in format_header(document.minutes, meeting).items():
            show_text_unless_modified(self.edits[field], text)

    def commit_pending_edits(self) -> None:
        for field in self.edits:
            self._commit_field(field)

    def _commit_field(self, field: HeaderField) -> None:
        line_edit = self.edits[field]
        if not line_edit.isModified():
            return
        line_edit.setModified(False)
        edit = SetHeaderField(field, line_edit.text().strip())
        minutes = self._document.minutes
        try:
            if edit.apply_to(minutes).minutes != minutes:
                edit_minutes(self._document, edit)
        finally:
            self.show_fields()  # Text that was not stored must not stay on screen.
