"""Asks how to transcribe: the attendees, the language, the speaker count, the engine, and whether to join files."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import override

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QListWidget, QListWidgetItem, QWidget

from minutary_app.gui.dialogs.form_dialog import FormDialog
from minutary_app.gui.state.context import AppContext
from minutary_app.gui.theme import Style
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.controls import create_combo_box, create_label
from minutary_app.gui.widgets.layouts import LayoutItem, create_form
from minutary_app.gui.widgets.setting_selectors import get_engine_options, get_language_options
from minutary_app.library.names import make_name_key
from minutary_app.library.records import Request
from minutary_app.settings import EngineName

MAX_LISTED_SPEAKER_COUNT = 20
MAX_LISTED_PART_COUNT = 8
MAX_VISIBLE_ATTENDEE_COUNT = 6.5  # The partial row shows that the list scrolls.


class TranscriptionOptionsDialog(FormDialog):
    """Starts from `initial_request`, and from the settings for what that leaves open.

    `part_names` are the files that may be joined into one meeting, in order.
    """

    def __init__(
        self,
        parent: QWidget,
        context: AppContext,
        title: str,
        initial_request: Request,
        on_submit: Callable[[Request], object],
        part_names: Sequence[str] = (),
    ) -> None:
        super().__init__(parent, title, _("Transcribe"))
        self._initial_request = initial_request
        self._on_submit = on_submit
        language = initial_request.language or context.settings.language
        default_engine = EngineName.JOINT if initial_request.joint_model else context.settings.engine
        engine = str(initial_request.engine or default_engine)
        speaker_counts = _get_speaker_count_options(initial_request.speakers)
        self.language_combo_box = create_combo_box(_("Language"), get_language_options(), language)
        self.speaker_count_combo_box = create_combo_box(_("Speakers"), speaker_counts, initial_request.speakers)
        self.engine_combo_box = create_combo_box(_("Engine"), get_engine_options(), engine)
        self.attendee_list = QListWidget()
        self.attendee_list.setAccessibleName(_("Who attended"))
        self._attendee_items = self._add_attendee_items(context)
        visible_row_count = min(len(self._attendee_items), MAX_VISIBLE_ATTENDEE_COUNT)
        self.attendee_list.ensurePolished()  # The style sheet determines the height of a row.
        self.attendee_list.setFixedHeight(int(visible_row_count * self.attendee_list.sizeHintForRow(0)))
        self.anonymous_check_box = QCheckBox(_("Name nobody"))
        self.anonymous_check_box.toggled.connect(self.attendee_list.setDisabled)
        self.anonymous_check_box.setChecked(initial_request.anonymous)
        self.parts_check_box = QCheckBox(_("These files are consecutive parts of one meeting"))

        form = create_form(
            {
                _("Language"): self.language_combo_box,
                _("Speakers"): self.speaker_count_combo_box,
                _("Engine"): self.engine_combo_box,
            }
        )
        items: list[LayoutItem] = []
        if part_names:
            order_label = create_label(_format_part_order(part_names), Style.SECONDARY_TEXT)
            order_label.hide()
            self.parts_check_box.toggled.connect(order_label.setVisible)
            items += [self.parts_check_box, order_label]
        if self._attendee_items:
            hint = _("Tick who attended, if you know. Otherwise anyone enrolled may be named.")
            items += [create_label(hint, Style.SECONDARY_TEXT), self.attendee_list]
        self.set_content(*items, self.anonymous_check_box, form)

    @override
    def submit_form(self) -> None:
        is_anonymous = self.anonymous_check_box.isChecked()
        attendees = [item.text() for item in self._attendee_items if item.checkState() == Qt.CheckState.Checked]
        engine = self.engine_combo_box.currentData()
        request = replace(
            self._initial_request,
            speakers=self.speaker_count_combo_box.currentData(),
            attendees=attendees if attendees and not is_anonymous else None,
            anonymous=is_anonymous,
            parts=self.parts_check_box.isChecked(),
            language=self.language_combo_box.currentData() or "auto",
            engine=engine,
            joint_model=self._initial_request.joint_model if engine == EngineName.JOINT else None,
        )
        self._on_submit(request)
        self.accept()

    def _add_attendee_items(self, context: AppContext) -> list[QListWidgetItem]:
        """List the enrolled people, and the request's other attendees, who would otherwise be lost from it."""
        attendees_by_key = {make_name_key(name): name for name in self._initial_request.attendees or ()}
        people = context.library.people.all()
        names_by_key = {make_name_key(person.name): person.name for person in people if person.sample_count}
        for key, name in attendees_by_key.items():
            names_by_key.setdefault(key, name)
        items = []
        for key, name in names_by_key.items():
            item = QListWidgetItem(name, self.attendee_list)
            item.setCheckState(Qt.CheckState.Checked if key in attendees_by_key else Qt.CheckState.Unchecked)
            items.append(item)
        return items


def _format_part_order(part_names: Sequence[str]) -> str:
    lines = [f"{number}. {name}" for number, name in enumerate(part_names, start=1)]
    if len(lines) > MAX_LISTED_PART_COUNT:
        lines[MAX_LISTED_PART_COUNT - 2 : -1] = ["…"]
    return "\n".join(lines)


def _get_speaker_count_options(initial_count: int | None) -> dict[int | None, str]:
    options: dict[int | None, str] = {None: _("Find out")}
    for count in range(1, max(MAX_LISTED_SPEAKER_COUNT, initial_count or 0) + 1):
        options[count] = str(count)
    return options
