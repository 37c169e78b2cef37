"""Runs an erasure in the background, and reports where it could not be completed."""

from collections.abc import Callable
from pathlib import Path

from minutary_app.gui.background import BackgroundTask
from minutary_app.gui.errors import report_error
from minutary_app.gui.state.context import AppContext
from minutary_app.gui.state.player import Player
from minutary_app.gui.translation import _
from minutary_engine.errors import MinutaryError


def start_erasure(context: AppContext, erase: Callable[[], list[Path]]) -> None:
    """`erase` returns the directories that may still hold what it erased."""

    def show_result(failed_directories: list[Path]) -> None:
        if failed_directories:
            template = _("A copy may remain in {}. It is erased once that folder can be written, unless it is damaged.")
            context.show_error(template.format(", ".join(map(str, failed_directories))))
        else:
            context.clear_message()
        context.notify_library_changed()

    def show_failure(error: MinutaryError) -> None:
        context.notify_library_changed()  # The erasure may be partly done.
        report_error(error)

    for player in context.findChildren(Player):
        player.pause_playback()  # Windows cannot replace or remove an open file.
    context.show_message(_("Deleting…"))
    BackgroundTask(context).start(erase, show_result, show_failure)
