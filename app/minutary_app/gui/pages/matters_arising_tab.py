"""The actions that the open meeting carries over from earlier meetings of its series."""

from functools import partial

from PySide6.QtWidgets import QWidget

from minutary_app.gui.state.document import MeetingDocument
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.action_list import ActionListView
from minutary_app.gui.widgets.layouts import create_column
from minutary_app.minutes.series import list_matters_arising


class MattersArisingTab(QWidget):
    def __init__(self, document: MeetingDocument) -> None:
        super().__init__()
        self.list_view = ActionListView(document.context, _("Matters arising"))
        self._document = document
        create_column(self.list_view, parent=self, margins=12)
        self.list_view.open_meeting_on_click()
        document.meeting_changed.connect(self._reload_actions)
        document.context.library_changed.connect(self._reload_actions)

    def _reload_actions(self) -> None:
        document = self._document
        if document.is_open:
            self.list_view.load_actions(partial(list_matters_arising, document.context.library, document.meeting.id))
