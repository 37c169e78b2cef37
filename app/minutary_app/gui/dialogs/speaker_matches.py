"""Searches stored meetings for an enrolled person's voice, and asks which matches to name."""

from functools import partial
from typing import override

from PySide6.QtWidgets import QCheckBox, QWidget

from minutary_app.gui.dialogs.form_dialog import FormDialog
from minutary_app.gui.formatting import format_duration, format_speaker_name
from minutary_app.gui.state.context import AppContext
from minutary_app.gui.state.notification import NotificationAction
from minutary_app.gui.state.player import Player
from minutary_app.gui.theme import Style
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.actions import escape_mnemonics
from minutary_app.gui.widgets.controls import create_button
from minutary_app.gui.widgets.layouts import STRETCH, create_column, create_frame, create_row, create_scroll_area
from minutary_app.jobs.definitions import FindPersonJob
from minutary_app.library.records import SearchHit


def offer_person_search(parent: QWidget, context: AppContext, name: str) -> None:
    """Offer to look for the newly enrolled `name`, and for everyone whose offer this one replaces."""
    enrolled_names = {person.name for person in context.library.people.all() if person.sample_count}
    earlier_names = [other for other in context.names_offered_for_search if other in enrolled_names and other != name]
    names = [*earlier_names, name]
    context.names_offered_for_search = names
    template = _("{} are enrolled.") if earlier_names else _("{} is enrolled.")
    action = NotificationAction(
        _("Look for them in past meetings"), partial(start_person_search, parent, context, *names)
    )
    context.show_message(template.format(", ".join(names)), action)


def start_person_search(parent: QWidget, context: AppContext, name: str, *next_names: str) -> None:
    """Look for one person after another, so that each search sees the names that the previous one gave."""

    def start_next_search() -> None:
        if next_names:
            start_person_search(parent, context, *next_names)

    def show_matches(hits: list[SearchHit]) -> None:
        context.names_offered_for_search = [other for other in context.names_offered_for_search if other != name]
        if hits:
            context.clear_message()
            dialog = SpeakerMatchesDialog(parent, context, name, hits)
            dialog.finished.connect(start_next_search)
            dialog.open()
        else:
            context.show_transient_message(_("{} was not found in other meetings.").format(name))
            start_next_search()

    def show_progress(description: str, done: float, total: float | None) -> None:
        text = _("Looking for {}…").format(name)
        if isinstance(total, int):  # An integer counts meetings.
            text += f" {int(done) + 1} / {total}"
        context.show_message(text, NotificationAction(_("Cancel"), worker.kill))

    worker = context.start_job(context, FindPersonJob(name), on_result=show_matches, on_progress=show_progress)
    show_progress("", 0, None)


class SpeakerMatchesDialog(FormDialog):
    def __init__(self, parent: QWidget, context: AppContext, name: str, hits: list[SearchHit]) -> None:
        super().__init__(parent, _("These speakers sound like {}").format(name), _("Name"))
        self._context = context
        self._name = name
        self._player = Player(context)
        self._hits_by_check_box: dict[QCheckBox, SearchHit] = {}
        rows = []
        for hit in hits:
            check_box = QCheckBox(escape_mnemonics(f"{hit.title}: {format_speaker_name(hit.segment.speaker)}"))
            check_box.setChecked(True)
            self._hits_by_check_box[check_box] = hit
            start_text = format_duration(hit.segment.start)
            play_button = create_button(start_text, partial(self._play_hit, hit), Style.LINK_BUTTON, "play")
            rows.append(create_row(check_box, STRETCH, play_button))
        self.set_content(create_scroll_area(create_frame(create_column(*rows, STRETCH))))
        self.finished.connect(self._player.pause_playback)

    @override
    def submit_form(self) -> None:
        for check_box, hit in self._hits_by_check_box.items():
            if check_box.isChecked():
                self._context.library.people.name_speaker(hit.meeting_id, hit.segment.speaker, self._name)
        self._context.notify_library_changed()
        self.accept()

    def _play_hit(self, hit: SearchHit) -> None:
        self._player.set_sources(self._context.library.meeting(hit.meeting_id).audio)
        self._player.play_from(hit.segment.start)
