"""The part of the recording page in which the user prepares a meeting and takes notes."""

from dataclasses import replace
from functools import partial
from typing import override

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QPushButton, QWidget

from minutary_app.gui.dialogs.meeting_plan import MeetingPlanDialog
from minutary_app.gui.state.autosave import MinutesAutosaver
from minutary_app.gui.state.context import AppContext
from minutary_app.gui.theme import Style
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.action_list import ActionListView
from minutary_app.gui.widgets.actions import Callback, add_action, format_shortcut
from minutary_app.gui.widgets.controls import create_button, create_label, create_line_edit
from minutary_app.gui.widgets.layouts import STRETCH, create_column, create_frame, create_row
from minutary_app.gui.widgets.notepad import Notepad
from minutary_app.minutes.document import HeaderField
from minutary_app.minutes.edits import MinutesEdit, SetHeaderField
from minutary_app.minutes.notes import SaveNote, assign_action
from minutary_app.minutes.planning import MeetingPlan, apply_plan, set_plan_attendees, split_names
from minutary_app.minutes.series import list_matters_arising, list_open_series_actions, list_series
from minutary_engine.summarization.items import ItemKind


class RecordingNotesPanel(QWidget):
    """The page places `matters_arising_frame` itself. `plan` is stored once the recorder has created the meeting."""

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self.plan = MeetingPlan()
        self.title_edit = create_line_edit(_("Title"), style=Style.TITLE)
        self.attendees_edit = create_line_edit(_("Present"))
        self.notepad = Notepad()
        self.matters_arising_view = ActionListView(context, _("Matters arising"))
        self.matters_arising_view.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # A typed space would check an action.
        heading = create_label(_("Matters arising"), Style.HEADING)
        self.matters_arising_frame = create_frame(create_column(heading, self.matters_arising_view))
        self.matters_arising_frame.hide()
        self._context = context
        self._autosaver: MinutesAutosaver | None = None
        self._initial_plan = (
            self.plan
        )  # The base of the apologies, so that typing a name has no lasting effect on them.
        self._plan_button = create_button(_("Series and agenda…"), self._open_plan_dialog)
        key_buttons = (
            self._create_key_button(
                _("Decision"), partial(self.notepad.toggle_kind, ItemKind.DECISION), "F5", "Ctrl+D"
            ),
            self._create_key_button(_("Action"), partial(self.notepad.toggle_kind, ItemKind.ACTION), "F6", "Ctrl+T"),
            self._create_key_button(_("Next item"), self.notepad.start_next_agenda_item, "F7", "Ctrl+N"),
        )
        self._key_bar = create_frame(create_row(*key_buttons, STRETCH, spacing=0))
        plan_row = create_row(self._plan_button, STRETCH)
        create_column(self.title_edit, self.attendees_edit, plan_row, self.notepad, self._key_bar, parent=self)

        self.title_edit.textEdited.connect(self._save_title)
        self.attendees_edit.textEdited.connect(self._save_attendees)
        self.notepad.note_changed.connect(self._save_note)
        self.matters_arising_view.open_meeting_on_click()
        self.matters_arising_view.actions_loaded.connect(
            lambda: self.matters_arising_frame.setVisible(bool(self.matters_arising_view.items))
        )
        context.library_changed.connect(self._reload_matters_arising)
        self._set_notes_enabled(False)

    def set_plan(self, plan: MeetingPlan) -> None:
        self.plan = plan
        self._initial_plan = plan
        self.title_edit.setText(plan.title)
        self.attendees_edit.setText(plan.attendees)
        self.notepad.set_agenda(plan.agenda)
        self._reload_matters_arising()

    def start_session(self) -> None:
        self._set_notes_enabled(True)
        self.notepad.start_notes()

    def attach_meeting(self, meeting_id: int) -> None:
        """The notepad stores the agenda, and the meeting's date is that of the recording."""
        self._autosaver = MinutesAutosaver(self._context, meeting_id)
        self.notepad.emit_all_notes()
        library = self._context.library
        series_by_name = {series.name: series for series in list_series(library)}  # It may have been deleted since.
        series = series_by_name.get(self.plan.series.name) if self.plan.series else None
        apply_plan(library, meeting_id, replace(self.plan, series=series, agenda=(), date=None))

    def end_session(self) -> None:
        """If no meeting was created, the plan and the notes remain for the next attempt."""
        self._set_notes_enabled(False)
        if self._autosaver:
            self._autosaver.flush_edits()
            self._autosaver = None
            self.notepad.clear_rows()
            self.set_plan(MeetingPlan())

    @override
    def showEvent(self, event: QShowEvent) -> None:
        self._reload_matters_arising()

    @override
    def hideEvent(self, event: QHideEvent) -> None:
        if self._autosaver:
            self._autosaver.flush_edits()

    def _create_key_button(self, text: str, callback: Callback, key: str, shortcut: str) -> QPushButton:
        action = add_action(self.notepad, text, callback, key, shortcut)  # Inactive while the notepad is disabled.
        button = create_button(f"{text} ({key})", action.trigger, Style.LINK_BUTTON)
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        button.setToolTip(format_shortcut(shortcut))
        return button

    def _set_notes_enabled(self, is_enabled: bool) -> None:
        self.notepad.setEnabled(is_enabled)
        self._key_bar.setVisible(is_enabled)
        self._plan_button.setVisible(not is_enabled)

    def _open_plan_dialog(self) -> None:
        MeetingPlanDialog(self, self._context, replace(self.plan, agenda=self.notepad.agenda), self.set_plan).open()

    def _reload_matters_arising(self) -> None:
        """Once the meeting exists, its own actions must not be listed."""
        library = self._context.library
        if self._autosaver:
            read_actions = partial(list_matters_arising, library, self._autosaver.meeting_id)
        else:
            read_actions = partial(list_open_series_actions, library, self.plan.series)
        self.matters_arising_view.load_actions(read_actions)

    def _save_title(self, title: str) -> None:
        self.plan = replace(self.plan, title=title)
        self._enqueue_edit(SetHeaderField(HeaderField.TITLE, title))

    def _save_attendees(self, attendees: str) -> None:
        apologies = set_plan_attendees(self._initial_plan, attendees).apologies
        self.plan = replace(self.plan, attendees=attendees, apologies=apologies)
        self._enqueue_edit(SetHeaderField(HeaderField.ATTENDEES, attendees))
        self._enqueue_edit(SetHeaderField(HeaderField.APOLOGIES, apologies))

    def _save_note(self, edit: SaveNote) -> None:
        known_names = [*split_names(self.plan.attendees), *split_names(self.plan.apologies)]
        self._enqueue_edit(replace(edit, note=assign_action(edit.note, known_names)))

    def _enqueue_edit(self, edit: MinutesEdit) -> None:
        if self._autosaver:
            self._autosaver.enqueue_edit(edit)
