"""A list of actions, each with a check box for its completion."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from operator import attrgetter
from typing import override

from PySide6.QtCore import Signal

from minutary_app.gui.background import BackgroundTask, LatestTaskRunner
from minutary_app.gui.formatting import format_date, format_speaker_name, join_details
from minutary_app.gui.state.context import AppContext
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.list_view import ItemListView, RowContent
from minutary_app.minutes.actions import Action, find_action_moment, set_action_done


class ActionListView(ItemListView[Action]):
    """An action that the user checks stays in the list until the next load, so that a wrong click can be undone."""

    actions_loaded = Signal()

    def __init__(self, context: AppContext, accessible_name: str) -> None:
        super().__init__(accessible_name, _format_action_row, attrgetter("id"))
        self._context = context
        self._loader = LatestTaskRunner(self)
        self.item_toggled.connect(self._toggle_action)

    def load_actions(self, read_actions: Callable[[], list[Action]]) -> None:
        """Call `read_actions` in the background, and show its result."""
        self._loader.start(read_actions, self._show_actions)

    @override
    def set_items(self, items: Sequence[Action]) -> None:
        """Lay out a new list in batches, so that it shows at once. Keeping a scroll position needs a single pass."""
        is_scrolled = self.verticalScrollBar().value() > 0
        self.setLayoutMode(self.LayoutMode.SinglePass if is_scrolled else self.LayoutMode.Batched)
        super().set_items(items)

    def open_meeting_on_click(self) -> None:
        self.item_opened.connect(self._open_meeting)

    def _open_meeting(self, action: Action) -> None:
        self._context.request_meeting(action.meeting.id, find_action_moment(self._context.library, action))

    def _show_actions(self, actions: list[Action]) -> None:
        self.set_items(actions)
        self.actions_loaded.emit()

    def _toggle_action(self, action: Action) -> None:
        def show_stored_action(_result: None) -> None:
            self._context.acknowledge_library_state()
            stored_action = action._replace(is_done=not action.is_done, is_reviewed=True)
            self.set_items([stored_action if item.id == action.id else item for item in self.items])

        store_action = partial(set_action_done, self._context.library, action, not action.is_done)
        BackgroundTask(self).start(store_action, show_stored_action)


def _format_action_row(action: Action) -> RowContent:
    is_overdue = action.due_date is not None and action.due_date < date.today() and not action.is_done
    details = join_details(
        _("Overdue") if is_overdue else "",
        format_speaker_name(action.owner),
        action.meeting.title,
        format_date(action.meeting.day),
        "" if action.is_reviewed else _("Not reviewed"),
    )
    due_text = format_date(action.due_date) if action.due_date else action.due_text
    return RowContent(action.text, details, due_text, is_error=is_overdue, is_checked=action.is_done)
