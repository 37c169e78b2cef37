"""Confirms and starts the redaction of a passage."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from minutary_app.gui.dialogs.confirmation import request_confirmation
from minutary_app.gui.formatting import format_duration
from minutary_app.gui.state.document import MeetingDocument
from minutary_app.gui.state.erasure import start_erasure
from minutary_app.gui.translation import _
from minutary_app.jobs.transcript_import import IMPORTED_ENGINE_NAME
from minutary_app.library.passages import find_covering_passage, format_excerpt, select_passage_words
from minutary_engine.transcript import Word


def confirm_redaction(parent: QWidget, document: MeetingDocument, selected_words: Sequence[Word]) -> None:
    """The dialog quotes all that would be removed, which includes what others say at the same time."""
    context = document.context
    start, end = find_covering_passage(selected_words, document.segments)
    paragraphs = [
        _("Redact {} to {}? This cannot be undone.").format(format_duration(start), format_duration(end)),
        f"“{format_excerpt(select_passage_words(document.segments, (start, end)))}”",
        _(
            "The audio becomes silence. The words are erased from every version and backup, with the minutes items "
            "and voice samples that come from them. The file that you imported, and your exports, are unchanged."
        ),
    ]
    if document.meeting.engine == IMPORTED_ENGINE_NAME and document.meeting.audio:
        paragraphs.append(
            _("The times of imported words are estimates. Select whole lines to be sure that all their audio goes.")
        )
    redact = partial(context.library.redact_passage, document.meeting.id, start, end)
    request_confirmation(parent, "\n\n".join(paragraphs), _("Redact"), partial(start_erasure, context, redact))
