"""The people in the library, with their voice samples, open actions and meetings."""

from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import override

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QWidget

from minutary_app.gui.background import LatestTaskRunner
from minutary_app.gui.dialogs.confirmation import request_confirmation
from minutary_app.gui.dialogs.enrollment import EnrollPersonDialog
from minutary_app.gui.dialogs.form_dialog import CallbackDialog
from minutary_app.gui.dialogs.speaker_matches import start_person_search
from minutary_app.gui.formatting import format_date_time, format_duration
from minutary_app.gui.state.context import AppContext
from minutary_app.gui.state.erasure import start_erasure
from minutary_app.gui.state.player import Player
from minutary_app.gui.state.queue_runner import QueueRunner
from minutary_app.gui.theme import Style
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.action_list import ActionListView
from minutary_app.gui.widgets.actions import Callback, add_action
from minutary_app.gui.widgets.controls import create_button, create_combo_box, create_label, create_line_edit
from minutary_app.gui.widgets.layouts import (
    STRETCH,
    create_column,
    create_empty_state,
    create_frame,
    create_page_layout,
    create_row,
)
from minutary_app.gui.widgets.list_view import ItemListView, RowContent, format_meeting_row
from minutary_app.library.records import Person
from minutary_app.minutes.actions import list_actions

SAMPLE_SEPARATOR = bytes(16000)  # Half a second of silence, as 16-bit PCM at 16 kHz.


class PeoplePage(QWidget):
    def __init__(self, context: AppContext, queue_runner: QueueRunner) -> None:
        super().__init__()
        self.player = Player(context)
        self.list_view = ItemListView(_("People"), _format_person_row, attrgetter("name"))
        self.list_view.setFixedWidth(190)
        self.meeting_list_view = ItemListView(_("Meetings"), format_meeting_row)
        self.action_list_view = ActionListView(context, _("Open actions"))
        self._action_heading = create_label(_("Open actions"), Style.HEADING)
        self._context = context
        self._queue_runner = queue_runner
        self._loader = LatestTaskRunner(self)
        self._name_label = create_label(style=Style.HEADING)
        self._consent_label = create_label(style=Style.SECONDARY_TEXT)
        self._play_button = create_button(_("Listen"), self._bind_selection(self._toggle_samples), icon_name="play")
        find_person = self._bind_selection(partial(start_person_search, self, context))
        self._find_button = create_button(_("Find in past meetings"), find_person)

        details = create_column(
            self._create_person_card(),
            self._action_heading,
            self.action_list_view,
            create_label(_("Meetings"), Style.HEADING),
            self.meeting_list_view,
        )
        self._content = create_frame(create_row(self.list_view, details, spacing=16))
        hint = _("Enroll a colleague once, and their name appears in every meeting.")
        self._empty_state = create_empty_state("users", _("Nobody is enrolled yet"), hint)
        add_action(self, _("Enroll a person"), self._open_enrollment_dialog, "Ctrl+N")
        enroll_button = create_button(_("Enroll a person"), self._open_enrollment_dialog, icon_name="plus")
        layout = create_page_layout(self, _("People"), enroll_button, self._content, self._empty_state)
        layout.setStretchFactor(self._empty_state, 1)
        self.list_view.selectionModel().selectionChanged.connect(self._show_selected_person)
        self.meeting_list_view.item_opened.connect(lambda meeting: context.request_meeting(meeting.id))
        self.action_list_view.open_meeting_on_click()
        self.action_list_view.actions_loaded.connect(self._update_action_visibility)
        self._update_action_visibility()
        queue_runner.meetings_reloaded.connect(self._reload_people)
        self._show_people([])

    @override
    def showEvent(self, event: QShowEvent) -> None:
        self._reload_people()

    def _bind_selection(self, function: Callable[[str], object]) -> Callback:
        """Return a callback that passes the selected person's name to `function`, if a person is selected."""

        def call_with_selected_name() -> None:
            for person in self.list_view.selected_items:
                function(person.name)

        return call_with_selected_name

    def _create_person_card(self) -> QFrame:
        link_buttons = []
        for text, function, shortcut in (
            (_("Rename…"), self._open_rename_dialog, "F2"),
            (_("Merge…"), self._open_merge_dialog, "Ctrl+J"),
            (_("Forget…"), self._confirm_forgetting, "Ctrl+Shift+Del"),
        ):
            action = add_action(self, text, self._bind_selection(function), shortcut)
            link_buttons.append(create_button(text, action.trigger, Style.LINK_BUTTON))
        add_sample_button = create_button(_("Add a sample…"), self._bind_selection(self._open_enrollment_dialog))
        layout = create_column(
            self._name_label,
            self._consent_label,
            create_row(self._play_button, add_sample_button, STRETCH),
            create_row(self._find_button, STRETCH),
            create_row(*link_buttons, STRETCH, spacing=0),
            margins=16,
        )
        return create_frame(layout, Style.CARD)

    def _reload_people(self) -> None:
        if self.isVisible():
            self._loader.start(self._context.library.people.all, self._show_people)

    def _show_people(self, people: list[Person]) -> None:
        self.list_view.set_items(people)
        self._content.setVisible(bool(people))
        self._empty_state.setVisible(not people)
        if people and not self.list_view.selected_items:
            self.list_view.setCurrentIndex(self.list_view.model().index(0, 0))
        self._show_selected_person()

    def _show_selected_person(self) -> None:
        if not self.list_view.selected_items:
            return
        person = self.list_view.selected_items[0]
        if person.consent_time:
            consent_text = _("Consented to a voiceprint on {}.").format(format_date_time(person.consent_time))
        else:
            consent_text = _("Has a name in meetings, but is not recognized by voice.")
        self._name_label.setText(person.name)
        self._consent_label.setText(consent_text)
        self._play_button.setEnabled(person.sample_count > 0)
        self._find_button.setEnabled(person.sample_count > 0)
        meetings = [meeting for meeting in reversed(self._queue_runner.meetings) if meeting.id in person.meeting_ids]
        self.meeting_list_view.set_items(meetings)
        read_actions = partial(list_actions, self._context.library, open_only=True, owner=person.name)
        self.action_list_view.load_actions(read_actions)

    def _update_action_visibility(self) -> None:
        for widget in (self._action_heading, self.action_list_view):
            widget.setVisible(bool(self.action_list_view.items))

    def _toggle_samples(self, name: str) -> None:
        """Play the person's voice samples one after another, or pause."""
        if not self.player.is_playing:
            self.player.set_sources([SAMPLE_SEPARATOR.join(self._context.library.people.read_sample_audio(name))])
        self.player.toggle_playback()

    def _open_enrollment_dialog(self, name: str = "") -> None:
        EnrollPersonDialog(self, self._context, name).open()

    def _open_rename_dialog(self, name: str) -> None:
        name_edit = create_line_edit(_("Name"), name)

        def rename_person() -> None:
            self._context.library.people.rename(name, name_edit.text())
            self._context.notify_library_changed()

        CallbackDialog(self, _("Rename {}").format(name), _("Rename"), name_edit, rename_person).open()

    def _open_merge_dialog(self, name: str) -> None:
        other_names = {person.name: person.name for person in self.list_view.items if person.name != name}
        combo_box = create_combo_box(_("Person"), other_names)

        def merge_people() -> None:
            # With nobody else to choose, the library's error explains that a merge takes two people.
            self._context.library.people.merge(name, combo_box.currentText() or name)
            self._context.notify_library_changed()

        CallbackDialog(self, _("{} is the same person as").format(name), _("Merge"), combo_box, merge_people).open()

    def _confirm_forgetting(self, name: str) -> None:
        question = _(
            "Erase the samples and voiceprints of {} for good, also from backups? "
            "The meetings' own recordings and transcripts stay."
        )
        request_confirmation(self, question.format(name), _("Forget"), partial(self._forget_person, name))

    def _forget_person(self, name: str) -> None:
        self.player.set_sources(())  # It may hold this person's samples.
        start_erasure(self._context, partial(self._context.library.people.forget, name))


def _format_person_row(person: Person) -> RowContent:
    if person.sample_count:
        return RowContent(person.name, _("{} of speech").format(format_duration(person.speech_seconds)))
    return RowContent(person.name, _("No voiceprint"))
