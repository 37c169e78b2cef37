"""Writes actions as CSV, and as iCalendar to-dos."""

from collections.abc import Sequence
from datetime import UTC, datetime

from minutary_app.export.csv import render_csv_rows
from minutary_app.minutes.actions import Action
from minutary_engine.text import replace_control_characters

FIELD_NAMES = ("id", "meeting", "title", "date", "text", "owner", "due", "due_text", "done", "reviewed")


def serialize_action(action: Action) -> dict[str, object]:
    """Return the fields that JSON and CSV have."""
    values = (
        *(action.id, action.meeting.id, action.meeting.title, action.meeting.day.isoformat()),
        *(action.text, action.owner or None, action.due_date.isoformat() if action.due_date else None),
        *(action.due_text or None, action.is_done, action.is_reviewed),
    )
    return dict(zip(FIELD_NAMES, values, strict=True))


def render_actions_csv(actions: Sequence[Action]) -> bytes:
    rows = [["" if value is None else str(value) for value in serialize_action(action).values()] for action in actions]
    return render_csv_rows([FIELD_NAMES, *rows]).encode()


def render_actions_ics(actions: Sequence[Action]) -> bytes:
    """The UID is the action's id, so that a calendar updates a to-do that it has imported before.

    The owner is in the summary, because a calendar may send mail to an ATTENDEE.
    """
    from icalendar import Calendar, Todo  # Slow to import.

    calendar = Calendar(version="2.0", prodid="-//Minutary//Actions//EN")
    for action in actions:
        summary = action.text if action.owner in action.text else f"{action.text} ({action.owner})"
        details = [action.meeting.title, action.meeting.day.isoformat(), action.due_text]
        todo = Todo()
        todo.add("uid", f"{action.id}@minutary")
        todo.add("dtstamp", datetime.now(UTC))
        todo.add("summary", replace_control_characters(summary))
        todo.add("description", replace_control_characters(", ".join(filter(None, details))))
        todo.add("status", "COMPLETED" if action.is_done else "NEEDS-ACTION")
        if action.due_date:
            todo.add("due", action.due_date)
        calendar.add_component(todo)
    return calendar.to_ical()
