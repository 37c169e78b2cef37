"""Adds, changes or deletes a series."""

from typing import override

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from minutary_app.gui.dialogs.confirmation import request_confirmation
from minutary_app.gui.dialogs.form_dialog import FormDialog
from minutary_app.gui.state.context import AppContext
from minutary_app.gui.theme import Style
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.controls import create_button, create_combo_box, create_line_edit
from minutary_app.gui.widgets.layouts import STRETCH, create_form, create_row
from minutary_app.gui.widgets.setting_selectors import get_language_options
from minutary_app.library.records import Series
from minutary_app.minutes.planning import join_names, split_names
from minutary_app.minutes.series import delete_series, get_series, save_series


class SeriesDialog(FormDialog):
    """With None for `series`, it adds one."""

    series_stored = Signal(object)  # The series, or None if it was deleted.

    def __init__(self, parent: QWidget, context: AppContext, series: Series | None) -> None:
        super().__init__(parent, _("Series") if series else _("New series"), _("Save"))
        self._context = context
        self._previous_name = series.name if series else None
        series = series or Series("")
        self.name_edit = create_line_edit(_("Name"), series.name)
        self.members_edit = create_line_edit(_("Names, separated by commas"), join_names(series.members))
        self.location_edit = create_line_edit(_("Place"), series.location)
        language_options = get_language_options() | {"": _("As in Settings")}
        self.language_combo_box = create_combo_box(_("Language"), language_options, series.language)
        self.template_edit = create_line_edit(_("Word template"), series.template, placeholder=_("As in Settings"))
        form = create_form(
            {
                _("Name"): self.name_edit,
                _("Members"): self.members_edit,
                _("Place"): self.location_edit,
                _("Language"): self.language_combo_box,
                _("Word template"): create_row(self.template_edit, create_button(_("Choose…"), self._choose_template)),
            }
        )
        delete_button = create_button(_("Delete the series…"), self._confirm_deletion, Style.LINK_BUTTON)
        self.set_content(form, create_row(delete_button, STRETCH))
        delete_button.setVisible(self._previous_name is not None)

    @override
    def submit_form(self) -> None:
        series = Series(
            self.name_edit.text(),
            tuple(split_names(self.members_edit.text())),
            self.location_edit.text().strip(),
            self.language_combo_box.currentData(),
            self.template_edit.text().strip(),
        )
        save_series(self._context.library, series, self._previous_name)
        self._finish(get_series(self._context.library, series.name))

    def _choose_template(self) -> None:
        file_name, _filter = QFileDialog.getOpenFileName(self, _("Word template"), "", "*.docx *.dotx")
        if file_name:
            self.template_edit.setText(file_name)

    def _confirm_deletion(self) -> None:
        def delete_stored_series() -> None:
            delete_series(self._context.library, self._previous_name or "")
            self._finish(None)

        question = _("Delete the series {}? Its meetings remain.").format(self._previous_name)
        request_confirmation(self, question, _("Delete"), delete_stored_series)

    def _finish(self, series: Series | None) -> None:
        self._context.notify_library_changed()
        self.series_stored.emit(series)
        self.accept()
