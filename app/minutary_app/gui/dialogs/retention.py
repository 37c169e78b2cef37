"""Chooses the retention period for audio, and confirms a choice that deletes audio at once."""

from functools import partial

from PySide6.QtWidgets import QComboBox

from minutary_app.gui.dialogs.confirmation import request_confirmation
from minutary_app.gui.state.context import AppContext
from minutary_app.gui.state.erasure import start_erasure
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.controls import create_combo_box, set_combo_box_items

OFFERED_PERIOD_DAYS = (7, 30, 90, 365)


def create_retention_selector(context: AppContext) -> QComboBox:
    eraser = context.library.eraser
    combo_box = create_combo_box("", {})

    def show_stored_period() -> None:
        stored_days = eraser.get_retention_days() or 0  # The command line can set any period.
        options = {days: _("For {} days").format(days) for days in sorted({*OFFERED_PERIOD_DAYS, stored_days})}
        options.pop(0, None)
        set_combo_box_items(combo_box, {0: _("Until I delete it")} | options, stored_days)

    def apply_chosen_period() -> None:
        days = combo_box.currentData() or None
        apply_period = partial(start_erasure, context, partial(eraser.set_retention_days, days))
        if days and (meeting_count := eraser.count_expiring_meetings(days)):
            show_stored_period()  # Until the user confirms.
            question = _("Delete the audio of the older meetings ({}) now, for good? Transcripts and minutes stay.")
            request_confirmation(combo_box, question.format(meeting_count), _("Delete"), apply_period)
        else:
            apply_period()

    show_stored_period()
    combo_box.activated.connect(apply_chosen_period)
    context.library_changed.connect(show_stored_period)
    return combo_box
