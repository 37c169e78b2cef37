"""Asks for a meeting's series, attendance, agenda and tags, which a calendar invitation can fill in."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import override

from PySide6.QtWidgets import QFileDialog, QPlainTextEdit, QWidget

from minutary_app.gui.background import BackgroundTask
from minutary_app.gui.dialogs.form_dialog import FormDialog
from minutary_app.gui.dialogs.series import SeriesDialog
from minutary_app.gui.formatting import format_date_time
from minutary_app.gui.state.context import AppContext
from minutary_app.gui.theme import Style
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.controls import (
    create_button,
    create_combo_box,
    create_label,
    create_line_edit,
    set_combo_box_items,
)
from minutary_app.gui.widgets.layouts import create_form, create_row
from minutary_app.importers.agendas import parse_agenda
from minutary_app.importers.invitations import Invitation, read_invitation
from minutary_app.library.records import Series
from minutary_app.minutes import planning
from minutary_app.minutes.planning import MeetingPlan
from minutary_app.minutes.series import get_series, list_series


def edit_meeting_plan(parent: QWidget, context: AppContext, meeting_id: int) -> None:
    """Open the dialog for a stored meeting."""

    def store_plan(plan: MeetingPlan) -> None:
        planning.apply_plan(context.library, meeting_id, plan)
        context.notify_library_changed()

    MeetingPlanDialog(parent, context, planning.load_plan(context.library, meeting_id), store_plan).open()


class MeetingPlanDialog(FormDialog):
    def __init__(
        self, parent: QWidget, context: AppContext, plan: MeetingPlan, on_submit: Callable[[MeetingPlan], object]
    ) -> None:
        super().__init__(parent, _("Series and agenda"), _("Save"))
        self.setMinimumWidth(600)
        self.series_combo_box = create_combo_box(_("Series"), {})
        self.title_edit = create_line_edit(_("Title"), placeholder="")
        self.location_edit = create_line_edit(_("Place"), placeholder="")
        self.attendees_edit = create_line_edit(_("Names, separated by commas"))
        self.apologies_edit = create_line_edit(_("Absent members appear here"))
        self.tags_edit = create_line_edit(_("Tags"), placeholder="")
        self.agenda_edit = QPlainTextEdit(placeholderText=_("Paste or type items to add, one on each line"))
        self.agenda_edit.setTabChangesFocus(True)
        self._context = context
        self._plan = plan
        self._on_submit = on_submit
        self._date_label = create_label(style=Style.SECONDARY_TEXT)
        self._edit_series_button = create_button(_("Edit…"), lambda: self._open_series_dialog(self._plan.series))

        new_series_button = create_button(_("New…"), partial(self._open_series_dialog, None))
        series_row = create_row(self.series_combo_box, self._edit_series_button, new_series_button)
        series_row.setStretch(0, 1)
        invitation_button = create_button(_("Open an invitation…"), self._choose_invitation, icon_name="import")
        invitation_row = create_row(invitation_button, self._date_label)
        invitation_row.setStretch(1, 1)
        fields = {
            _("Title"): self.title_edit,
            _("Place"): self.location_edit,
            _("Present"): self.attendees_edit,
            _("Apologies"): self.apologies_edit,
            _("Tags"): self.tags_edit,
        }
        self.set_content(
            invitation_row, create_form({_("Series"): series_row, **fields, _("Agenda"): self.agenda_edit})
        )
        self.series_combo_box.activated.connect(self._select_listed_series)
        self.attendees_edit.editingFinished.connect(self._update_apologies)
        self._show_plan(plan)

    @override
    def submit_form(self) -> None:
        self._update_apologies()
        self._on_submit(self._read_plan())
        self.accept()

    def _read_plan(self) -> MeetingPlan:
        return replace(
            self._plan,
            title=self.title_edit.text().strip(),
            location=self.location_edit.text().strip(),
            attendees=self.attendees_edit.text().strip(),
            apologies=self.apologies_edit.text().strip(),
            tags=tuple(planning.split_names(self.tags_edit.text())),
            agenda=parse_agenda(self.agenda_edit.toPlainText()),
        )

    def _show_plan(self, plan: MeetingPlan) -> None:
        self._plan = plan
        options = {None: _("No series")} | {series.name: series.name for series in list_series(self._context.library)}
        set_combo_box_items(self.series_combo_box, options, plan.series.name if plan.series else None)
        self._edit_series_button.setEnabled(plan.series is not None)
        self._date_label.setText(format_date_time(plan.date) if plan.date else "")
        self.title_edit.setText(plan.title)
        self.location_edit.setText(plan.location)
        self.attendees_edit.setText(plan.attendees)
        self.apologies_edit.setText(plan.apologies)
        self.tags_edit.setText(planning.join_names(plan.tags))
        self.agenda_edit.setPlainText("\n".join(plan.agenda))

    def _update_apologies(self) -> None:
        if self.attendees_edit.isModified():
            self.attendees_edit.setModified(False)
            plan = self._read_plan()
            self.apologies_edit.setText(planning.set_plan_attendees(plan, plan.attendees).apologies)

    def _select_listed_series(self) -> None:
        with self.show_raised_errors():
            name = self.series_combo_box.currentData()
            self._select_series(get_series(self._context.library, name) if name else None)

    def _select_series(self, series: Series | None) -> None:
        """Propose the series' name and members, unless the user has typed a title and a list."""
        plan = self._read_plan()
        previous_series = plan.series or Series("")
        if series and plan.title in ("", previous_series.name):
            plan = replace(plan, title=series.name)
        if series and plan.attendees in ("", planning.join_names(previous_series.members)):
            plan = replace(plan, attendees=planning.join_names(series.members))
        self._show_plan(planning.set_plan_series(plan, series))

    def _open_series_dialog(self, series: Series | None) -> None:
        dialog = SeriesDialog(self, self._context, series)
        dialog.series_stored.connect(self._select_series)
        dialog.open()

    def _choose_invitation(self) -> None:
        file_name, _filter = QFileDialog.getOpenFileName(self, _("Open an invitation…"), "", "*.ics;;*")
        if file_name:
            read_file = partial(read_invitation, Path(file_name))
            BackgroundTask(self).start(
                read_file, self._merge_invitation, lambda error: self.error_banner.show_error(str(error))
            )

    def _merge_invitation(self, invitation: Invitation) -> None:
        self.error_banner.hide()
        self._show_plan(planning.merge_invitation(self._read_plan(), invitation))
