"""The meetings in the trash."""

from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import override

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from minutary_app.gui.background import LatestTaskRunner
from minutary_app.gui.dialogs.confirmation import request_confirmation
from minutary_app.gui.state.context import AppContext
from minutary_app.gui.state.erasure import start_erasure
from minutary_app.gui.state.trash import restore_from_trash
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.actions import add_action
from minutary_app.gui.widgets.controls import create_button
from minutary_app.gui.widgets.layouts import create_empty_state, create_page_layout
from minutary_app.gui.widgets.list_view import ItemListView, RowContent, format_meeting_row
from minutary_app.library.records import Meeting


class TrashPage(QWidget):
    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self.list_view = ItemListView(_("Trash"), _format_trashed_meeting_row, attrgetter("id"))
        self._context = context
        self._loader = LatestTaskRunner(self)
        hint = _("Meetings stay here until you empty it.")
        self._empty_state = create_empty_state("trash", _("The trash is empty"), hint)
        self._empty_trash_button = create_button(_("Empty the trash"), self._confirm_deletion)
        layout = create_page_layout(self, _("Trash"), self._empty_trash_button, self.list_view, self._empty_state)
        layout.setStretchFactor(self._empty_state, 1)
        add_action(self, _("Restore"), lambda: restore_from_trash(context, self.list_view.selected_items), "Ctrl+.")
        self.list_view.item_action_clicked.connect(lambda meeting: restore_from_trash(context, [meeting]))
        context.library_changed.connect(self._reload_meetings)

    @override
    def showEvent(self, event: QShowEvent) -> None:
        self._reload_meetings()

    def _reload_meetings(self) -> None:
        if self.isVisible():
            self._loader.start(partial(self._context.library.meetings, trashed=True), self._show_meetings)

    def _show_meetings(self, meetings: list[Meeting]) -> None:
        self.list_view.set_items(meetings[::-1])
        self.list_view.setVisible(bool(meetings))
        self._empty_trash_button.setEnabled(bool(meetings))
        self._empty_state.setVisible(not meetings)

    def _confirm_deletion(self) -> None:
        meeting_ids = [meeting.id for meeting in self.list_view.items]
        question = _("Delete the meetings in the trash ({}), with their audio, for good?").format(len(meeting_ids))
        question += "\n\n" + _("Backups that you made keep them, and can bring them back.")
        delete_meetings = partial(self._context.library.delete_meetings, meeting_ids)
        request_confirmation(self, question, _("Delete"), partial(start_erasure, self._context, delete_meetings))


def _format_trashed_meeting_row(meeting: Meeting) -> RowContent:
    return replace(format_meeting_row(meeting), action_text=_("Restore"))
