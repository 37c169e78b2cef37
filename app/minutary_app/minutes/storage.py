"""Loads a meeting's minutes from the library, and applies edits to them there."""

from dataclasses import asdict, replace
from datetime import UTC

from sqlalchemy import Connection, delete, insert, select

from minutary_app.library import schema
from minutary_app.library.meeting_rows import read_meeting_row, update_meeting
from minutary_app.library.meetings import Library
from minutary_app.library.people import find_person_id
from minutary_app.minutes.document import Attendee, DraftSource, Minutes
from minutary_app.minutes.edits import AppliedEdit, MinutesEdit
from minutary_app.minutes.item_rows import read_items, write_items
from minutary_engine.text import replace_surrogates

# The columns of the `minutes` table that hold the `Minutes` field of the same name.
_TEXT_COLUMN_NAMES = ("custom_heading", "location", "apologies", "next_meeting")


def load_minutes(library: Library, meeting_id: int) -> Minutes:
    with library.database.open_transaction() as connection:
        return _read_minutes(connection, meeting_id)


def apply_minutes_edit(library: Library, meeting_id: int, edit: MinutesEdit) -> AppliedEdit:
    """Apply `edit` atomically to the minutes as they are stored at this instant."""
    with library.database.open_transaction(write=True) as connection:
        return apply_edit_in_transaction(connection, meeting_id, edit)


def apply_edit_in_transaction(connection: Connection, meeting_id: int, edit: MinutesEdit) -> AppliedEdit:
    old_minutes = _read_minutes(connection, meeting_id)
    applied = edit.apply_to(old_minutes)
    new_minutes = applied.minutes
    _write_header(connection, meeting_id, new_minutes)
    if new_minutes.attendees != old_minutes.attendees:
        _write_attendees(connection, meeting_id, new_minutes.attendees)
    write_items(connection, meeting_id, old_minutes.items, new_minutes.items)
    return replace(applied, minutes=_read_minutes(connection, meeting_id))  # With the owners now linked.


def _read_minutes(connection: Connection, meeting_id: int) -> Minutes:
    meeting_row = read_meeting_row(connection, meeting_id)
    header_query = select(*schema.minutes.c[*_TEXT_COLUMN_NAMES, "has_suggestions", "draft_source"])
    header_row = connection.execute(header_query.where(schema.minutes.c.meeting_id == meeting_id)).first()
    header_fields = header_row._asdict() if header_row else {}
    if source_fields := header_fields.get("draft_source"):
        header_fields["draft_source"] = DraftSource(
            **source_fields | {"named_labels": tuple(source_fields["named_labels"])}
        )
    attendee_query = select(schema.attendees).where(schema.attendees.c.meeting_id == meeting_id)
    attendee_rows = connection.execute(attendee_query.order_by(schema.attendees.c.position)).all()
    return Minutes(
        title=meeting_row.title,
        date=meeting_row.date.replace(tzinfo=UTC) if meeting_row.date else None,
        date_text=meeting_row.date_text,
        attendees=tuple(Attendee(row.name, row.separator) for row in attendee_rows),
        items=read_items(connection, meeting_id),
        **header_fields,
    )


def _write_header(connection: Connection, meeting_id: int, minutes: Minutes) -> None:
    update_meeting(
        connection,
        meeting_id,
        title=replace_surrogates(minutes.title),
        date=minutes.date.astimezone(UTC) if minutes.date else None,
        date_text=replace_surrogates(minutes.date_text),
    )
    texts = {name: replace_surrogates(getattr(minutes, name)) for name in _TEXT_COLUMN_NAMES}
    statement = insert(schema.minutes).prefix_with("OR REPLACE")
    draft_source = asdict(minutes.draft_source) if minutes.draft_source else None
    row = {"meeting_id": meeting_id, "has_suggestions": minutes.has_suggestions, "draft_source": draft_source, **texts}
    connection.execute(statement, row)


def _write_attendees(connection: Connection, meeting_id: int, attendees: tuple[Attendee, ...]) -> None:
    connection.execute(delete(schema.attendees).where(schema.attendees.c.meeting_id == meeting_id))
    for position, attendee in enumerate(attendees):
        row = {
            "meeting_id": meeting_id,
            "position": position,
            "name": replace_surrogates(attendee.name),
            "separator": attendee.separator,
            "person_id": find_person_id(connection, attendee.name),
        }
        connection.execute(insert(schema.attendees), row)
