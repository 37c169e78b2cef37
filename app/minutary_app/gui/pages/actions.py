"""The actions of all meetings, with filters and exports."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import override

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QFileDialog, QMenu, QWidget

from minutary_app.files import save_file
from minutary_app.gui.background import BackgroundTask
from minutary_app.gui.formatting import format_speaker_name
from minutary_app.gui.state.context import AppContext
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.action_list import ActionListView
from minutary_app.gui.widgets.actions import add_menu_item
from minutary_app.gui.widgets.controls import create_button, create_combo_box, set_combo_box_items
from minutary_app.gui.widgets.layouts import (
    PAGE_HEADER_MARGINS,
    STRETCH,
    create_empty_state,
    create_page_layout,
    create_row,
)
from minutary_app.minutes.action_exports import render_actions_csv, render_actions_ics
from minutary_app.minutes.actions import Action, list_actions
from minutary_app.minutes.series import list_series


class ActionsPage(QWidget):
    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self.list_view = ActionListView(context, _("Actions"))
        self.owner_combo_box = create_combo_box(_("Owner"), {None: _("Anyone")})
        self.owner_combo_box.setFixedWidth(170)
        self.series_combo_box = create_combo_box(_("Series"), {})
        self.series_combo_box.setFixedWidth(170)
        self.done_check_box = QCheckBox(_("Include those that are done"))
        self.export_menu = QMenu(self)
        self._context = context
        hint = _("The actions of every meeting's minutes appear here.")
        self._empty_state = create_empty_state("check", _("No actions"), hint)
        self._empty_state.hide()

        add_menu_item(self.export_menu, _("Spreadsheet (CSV)…"), partial(self._export, ".csv", render_actions_csv))
        add_menu_item(self.export_menu, _("Calendar to-dos (ICS)…"), partial(self._export, ".ics", render_actions_ics))
        export_button = create_button(_("Export"), self.export_menu, icon_name="export")
        filter_row = create_row(
            self.owner_combo_box, self.series_combo_box, self.done_check_box, STRETCH, margins=PAGE_HEADER_MARGINS
        )
        layout = create_page_layout(self, _("Actions"), export_button, filter_row, self.list_view, self._empty_state)
        layout.setStretchFactor(self._empty_state, 1)
        self.list_view.open_meeting_on_click()
        self.list_view.actions_loaded.connect(self._update_controls)
        self.owner_combo_box.activated.connect(self._reload_actions)
        self.series_combo_box.activated.connect(self._reload_actions)
        self.done_check_box.toggled.connect(self._reload_actions)
        context.library_changed.connect(self._reload_actions)

    @override
    def showEvent(self, event: QShowEvent) -> None:
        self._reload_actions()

    def _reload_actions(self) -> None:
        if not self.isVisible():
            return
        library = self._context.library
        series_options = {None: _("Any series")} | {series.name: series.name for series in list_series(library)}
        set_combo_box_items(self.series_combo_box, series_options, self.series_combo_box.currentData())
        self.series_combo_box.setVisible(len(series_options) > 1)
        read_actions = partial(
            list_actions,
            library,
            open_only=not self.done_check_box.isChecked(),
            owner=self.owner_combo_box.currentData(),
            series_name=self.series_combo_box.currentData(),
        )
        self.list_view.load_actions(read_actions)

    def _update_controls(self) -> None:
        actions = self.list_view.items
        self.list_view.setVisible(bool(actions))
        self._empty_state.setVisible(not actions)
        if self.owner_combo_box.currentData() is None:  # Otherwise the list has only that owner's actions.
            owners = sorted({action.owner for action in actions} - {""})
            options = {None: _("Anyone")} | {owner: format_speaker_name(owner) for owner in owners}
            set_combo_box_items(self.owner_combo_box, options, None)

    def _export(self, suffix: str, render_actions: Callable[[Sequence[Action]], bytes]) -> None:
        """Write the listed actions. Only a file about which the dialog has asked is overwritten."""
        file_name, _filter = QFileDialog.getSaveFileName(self, _("Export"), _("Actions") + suffix, f"*{suffix}")
        if not file_name:
            return
        has_suffix = file_name.lower().endswith(suffix)
        output_path = Path(file_name if has_suffix else file_name + suffix)
        actions = self.list_view.items
        BackgroundTask(self).start(
            lambda: save_file(output_path, render_actions(actions), overwrite=has_suffix),
            lambda _result: self._context.show_message(_("Saved {}").format(output_path)),
        )
