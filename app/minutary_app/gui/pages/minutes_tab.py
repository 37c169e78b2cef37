"""The minutes of the open meeting beside the passage of the selected item, and the commands that review them."""

from functools import partial
from typing import override

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QFrame, QMenu, QPushButton, QWidget

from minutary_app.gui.pages.minutes_draft_panel import DraftPanel
from minutary_app.gui.state.commands import edit_minutes
from minutary_app.gui.state.document import MeetingDocument
from minutary_app.gui.state.draft_runner import DraftRunner
from minutary_app.gui.state.player import Player
from minutary_app.gui.theme import Style
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.actions import Callback, add_action, add_menu_item, format_shortcut
from minutary_app.gui.widgets.controls import create_button, create_icon_button, create_label
from minutary_app.gui.widgets.evidence_view import EvidenceView
from minutary_app.gui.widgets.layouts import STRETCH, create_column, create_frame, create_row
from minutary_app.gui.widgets.minutes_item_row import get_item_kind_names
from minutary_app.gui.widgets.minutes_view import MinutesView
from minutary_app.minutes import review
from minutary_app.minutes.document import ItemStatus, MinutesItem
from minutary_app.minutes.edits import AddItem, UpdateItem
from minutary_app.minutes.evidence import SegmentIndex
from minutary_app.minutes.suggestions import build_mark_suggestions
from minutary_engine.summarization.items import ItemKind, TimeSpan

MAX_SIDE_PANEL_WIDTH_PIXELS = 440


class MinutesTab(QWidget):
    transcript_requested = Signal(float)  # The time to show it at.

    def __init__(self, document: MeetingDocument, player: Player, draft_runner: DraftRunner) -> None:
        super().__init__()
        self.view = MinutesView(document)
        self.evidence_view = EvidenceView(document)
        self.draft_panel = DraftPanel(document, draft_runner)
        self.review_label = create_label(style=Style.SECONDARY_TEXT)
        self.item_status_label = create_label(style=Style.SECONDARY_TEXT)
        self.item_menu = QMenu(self)
        self._document = document
        self._player = player
        self._index = SegmentIndex(())
        self._quoted_version_id: int | None = None  # The transcript version whose marks have been quoted.

        self._create_actions()
        columns = create_row(self.view, self._create_side_panel(), spacing=0)
        columns.setStretch(0, 2)
        columns.setStretch(1, 1)
        create_column(self.draft_panel, columns, parent=self, spacing=0).setStretch(1, 1)
        self.view.selection_changed.connect(self._show_selection)
        self.view.acceptance_requested.connect(self._accept_action.trigger)
        self.view.addition_requested.connect(self._add_empty_item)
        self.view.playback_requested.connect(player.play_from)
        document.meeting_changed.connect(self._show_minutes)
        document.transcript_changed.connect(self._show_minutes)
        document.minutes_changed.connect(self._show_minutes)

    @override
    def showEvent(self, event: QShowEvent) -> None:
        self._show_minutes()

    def commit_pending_edits(self) -> None:
        self.view.commit_pending_edits()

    def _create_actions(self) -> None:
        def add_command(text: str, callback: Callback, *shortcuts: str) -> QAction:
            def run_command() -> None:
                self.commit_pending_edits()
                callback()

            return add_action(self, text, run_command, *shortcuts)

        accept_all = partial(self._review_all_items, ItemStatus.ACCEPTED)
        dismiss_all = partial(self._review_all_items, ItemStatus.DISMISSED)
        self._accept_action = add_command(_("Accept"), self._accept_item, "Ctrl+Return")
        self._dismiss_action = add_command(_("Dismiss"), self._dismiss_item, "Ctrl+W")
        self._merge_action = add_command(_("Merge with the item above"), self._merge_item, "Ctrl+J")
        self._rewrite_action = add_command(_("Rewrite from the transcript"), self._rewrite_item, "F5")
        self._play_action = add_command(_("Play the passage"), self._play_passage, "F6")
        self._show_action = add_command(_("Show in the transcript"), self._show_in_transcript, "F4")
        self._accept_all_action = add_command(_("Accept all"), accept_all, "Ctrl+Shift+Return")
        self._dismiss_all_action = add_command(_("Dismiss all unreviewed items"), dismiss_all, "Ctrl+Shift+W")
        rewrite_all_action = add_command(_("Rewrite all unreviewed items"), self.draft_panel.update_draft, "Shift+F5")
        add_command(_("Next item to review"), self._select_next_open_item, "F3")

        self.item_menu.addActions([self._merge_action, self._rewrite_action, self._show_action])
        self._kind_menu = self.item_menu.addMenu(_("Kind"))
        for kind, kind_name in get_item_kind_names().items():
            add_menu_item(self._kind_menu, kind_name, partial(self._change_item_kind, kind))
        self.item_menu.addSeparator()
        self.item_menu.addActions([self._accept_all_action, self._dismiss_all_action, rewrite_all_action])

    def _create_side_panel(self) -> QFrame:
        self._accept_button = _create_action_button(self._accept_action, Style.PRIMARY_BUTTON)
        self._dismiss_button = _create_action_button(self._dismiss_action)
        self._accept_all_button = _create_action_button(self._accept_all_action)
        self._play_button = create_icon_button(_("Play the passage"), self._play_action.trigger, "play")
        size_policy = self._play_button.sizePolicy()
        size_policy.setRetainSizeWhenHidden(True)  # Otherwise the selection would change the width of the panel.
        self._play_button.setSizePolicy(size_policy)
        review_row = create_row(self.review_label, self._accept_all_button)
        review_row.setStretch(0, 1)
        more_button = create_icon_button(_("More"), self.item_menu, "ellipsis")
        layout = create_column(
            create_row(self._accept_button, self._dismiss_button, STRETCH, self._play_button, more_button, spacing=4),
            self.item_status_label,
            self.evidence_view,
            review_row,
            margins=12,
            spacing=10,
        )
        panel = create_frame(layout, Style.CARD)
        container = create_frame(create_row(panel, margins=(4, 8, 16, 12)))
        container.setMaximumWidth(MAX_SIDE_PANEL_WIDTH_PIXELS)
        return container

    @property
    def _selected_item(self) -> MinutesItem | None:
        return self.view.selected_row.item if self.view.selected_row else None

    def _show_minutes(self) -> None:
        document = self._document
        if not self.isVisible() or not document.is_open:
            return
        if document.is_editable and self._quoted_version_id != document.version.id:
            self._quoted_version_id = document.version.id
            if edit := build_mark_suggestions(document.minutes, document.version, document.meeting.marks):
                document.store_minutes_edit(edit)  # Not an undo step: the user has not made this edit.
        if self._index.segments is not document.segments:
            self._index = SegmentIndex(document.segments)
        self.view.show_minutes(self._index)
        self.draft_panel.refresh_status()
        self._show_review_progress()

    def _show_review_progress(self) -> None:
        minutes = self._document.minutes
        unreviewed_count = len(review.list_unreviewed_items(minutes))
        flagged_count = sum(map(self._index.needs_check, minutes.items))
        lines = [_("Not reviewed: {}").format(unreviewed_count)] if unreviewed_count else []
        if flagged_count:
            lines.append(_("To check again: {}").format(flagged_count))
        self.review_label.setText("\n".join(lines))
        for control in (self._accept_all_action, self._dismiss_all_action):
            control.setEnabled(unreviewed_count > 0)
        self._accept_all_button.setVisible(unreviewed_count > 0)

    def _show_selection(self) -> None:
        row = self.view.selected_row
        item = self._selected_item
        has_passage = item is not None and item.moment is not None
        for control in (self._accept_action, self._dismiss_action, self._dismiss_button, self._kind_menu):
            control.setEnabled(item is not None)
        self._accept_button.setEnabled(bool(row and (row.needs_check or row.item.status == ItemStatus.SUGGESTED)))
        self._merge_action.setEnabled(self._find_merge_target() is not None)
        self._rewrite_action.setEnabled(item is not None and item.is_drafted)
        self._show_action.setEnabled(has_passage)
        self._play_action.setEnabled(has_passage)
        self._play_button.setVisible(has_passage and bool(self._document.meeting.audio))
        self.item_status_label.setText(row.status_text if row else "")
        self.item_status_label.setVisible(row is not None)
        self.evidence_view.show_evidence(item, self._index)

    def _accept_item(self) -> None:
        if item := self._selected_item:
            edit = review.build_acceptance(item, self._index)
            if edit.apply_to(self._document.minutes).minutes != self._document.minutes:
                edit_minutes(self._document, edit)
            if next_row := self.view.find_adjacent_row(1):
                self.view.focus_item(next_row.item.id)

    def _dismiss_item(self) -> None:
        if item := self._selected_item:
            next_row = self.view.find_adjacent_row(1) or self.view.find_adjacent_row(-1)
            edit_minutes(self._document, UpdateItem(item.id, {"status": ItemStatus.DISMISSED}))
            if next_row:
                self.view.focus_item(next_row.item.id)

    def _review_all_items(self, status: ItemStatus) -> None:
        if items := review.list_unreviewed_items(self._document.minutes):
            edit_minutes(self._document, review.build_status_updates(items, status))

    def _find_merge_target(self) -> MinutesItem | None:
        """Return the previous topic for a topic, and else the item directly above if it is of the same kind."""
        item = self._selected_item
        offset = -1
        while item and (row := self.view.find_adjacent_row(offset)):
            if row.item.kind == item.kind:
                return row.item
            if item.kind != ItemKind.TOPIC:
                break
            offset -= 1
        return None

    def _merge_item(self) -> None:
        if (item := self._selected_item) and (target := self._find_merge_target()):
            edit_minutes(self._document, review.build_merge(target, item, self._index))
            self.view.focus_item(target.id)

    def _rewrite_item(self) -> None:
        if item := self._selected_item:
            edit_minutes(self._document, review.build_reopening(item))
            self.draft_panel.update_draft()

    def _change_item_kind(self, kind: ItemKind) -> None:
        self.commit_pending_edits()
        if (item := self._selected_item) and item.kind != kind:
            edit_minutes(self._document, UpdateItem(item.id, {"kind": kind, "status": ItemStatus.ACCEPTED}))
            self.view.focus_item(item.id)

    def _select_next_open_item(self) -> None:
        """Select the next item that is unreviewed or flagged, continuing at the top."""
        rows = list(self.view.rows_by_item_id.values())
        start_index = rows.index(self.view.selected_row) + 1 if self.view.selected_row else 0
        for row in rows[start_index:] + rows[:start_index]:
            if row.needs_check or row.item.status == ItemStatus.SUGGESTED:
                self.view.focus_item(row.item.id)
                return

    def _play_passage(self) -> None:
        if item := self._selected_item:
            self._player.play_from(item.moment or 0)

    def _show_in_transcript(self) -> None:
        if item := self._selected_item:
            self.transcript_requested.emit(item.moment or 0)

    def _add_empty_item(self, kind: ItemKind) -> None:
        """Add it after a selected item of its kind; else at the playback position; else at the end."""
        self.commit_pending_edits()
        items = self._document.minutes.items
        selected_item = self._selected_item
        preceding_kinds = {ItemKind.POINT: (ItemKind.TOPIC, ItemKind.POINT), ItemKind.TOPIC: ()}.get(kind, (kind,))
        position_seconds = round(self._player.position_seconds, 2)
        evidence = (TimeSpan(position_seconds, position_seconds),) if position_seconds else ()
        item = MinutesItem(kind, "", evidence)
        index = None
        if selected_item and selected_item.kind in preceding_kinds:
            index = [other.id for other in items].index(selected_item.id) + 1
        edit_minutes(self._document, AddItem(item, index))
        self.view.focus_item(item.id)


def _create_action_button(action: QAction, style: Style = Style.DEFAULT) -> QPushButton:
    button = create_button(action.text(), action.trigger, style)
    button.setToolTip(format_shortcut(action.shortcut().toString()))
    return button
