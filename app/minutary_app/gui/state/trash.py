"""Moves meetings into and out of the trash."""

from collections.abc import Sequence
from functools import partial

from minutary_app.gui.state.context import AppContext
from minutary_app.gui.state.notification import NotificationAction
from minutary_app.gui.state.queue_runner import QueueRunner
from minutary_app.gui.translation import _
from minutary_app.library.records import Meeting, MeetingStatus


def move_to_trash(context: AppContext, queue_runner: QueueRunner, meetings: Sequence[Meeting]) -> None:
    if not meetings:
        return
    for meeting in meetings:
        if meeting.status == MeetingStatus.QUEUED:
            queue_runner.cancel_transcription(meeting.id)
        context.library.set_trashed(meeting.id, trashed=True)
    context.notify_library_changed()
    undo_action = NotificationAction(_("Undo"), partial(restore_from_trash, context, meetings))
    context.show_message(_("Moved to the trash."), undo_action)


def restore_from_trash(context: AppContext, meetings: Sequence[Meeting]) -> None:
    for meeting in meetings:
        context.library.set_trashed(meeting.id, trashed=False)
    context.notify_library_changed()
