"""Manages series, and finds the actions that carry over from one of their meetings to the next."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, delete, insert, literal, select

from minutary_app.export.formats import ExportFormat
from minutary_app.export.rendering import render_document
from minutary_app.library import schema
from minutary_app.library.meeting_rows import MEETING_DATE, read_meeting_row
from minutary_app.library.meetings import Library
from minutary_app.library.records import Series
from minutary_app.library.series import find_series_id, get_series_id, read_series, write_series
from minutary_app.minutes.actions import Action, read_actions
from minutary_engine.hints import Hints
from minutary_engine.summarization.items import ItemKind


def list_series(library: Library) -> list[Series]:
    with library.database.open_transaction() as connection:
        return list(read_series(connection).values())


def get_series(library: Library, name: str) -> Series:
    with library.database.open_transaction() as connection:
        return read_series(connection)[get_series_id(connection, name)]


def save_series(library: Library, series: Series, previous_name: str | None = None) -> None:
    """Replace the series `previous_name`, or add one if that is None. An unusable template or language raises."""
    if series.language:
        Hints(language=series.language)
    if series.template:
        series = replace(series, template=str(Path(series.template).expanduser().absolute()))
        render_document(ExportFormat.DOCX, [], series.template)
    with library.database.open_transaction(write=True) as connection:
        write_series(connection, series, None if previous_name is None else get_series_id(connection, previous_name))


def delete_series(library: Library, name: str) -> None:
    """Its meetings and their minutes remain."""
    with library.database.open_transaction(write=True) as connection:
        connection.execute(delete(schema.series).where(schema.series.c.id == get_series_id(connection, name)))


def list_open_series_actions(library: Library, series: Series | None) -> list[Action]:
    """Return the matters arising of a meeting of this series that starts now."""
    with library.database.open_transaction() as connection:
        series_id = find_series_id(connection, series.name) if series else None
        return read_actions(connection, _match_open_actions(series_id, datetime.now(UTC))) if series_id else []


def list_matters_arising(library: Library, meeting_id: int) -> list[Action]:
    """Return the earlier actions that were open when the meeting joined its series, in their current state."""
    links = schema.matters_arising.c
    with library.database.open_transaction() as connection:
        item_ids = connection.scalars(select(links.item_id).where(links.meeting_id == meeting_id)).all()
        return read_actions(connection, schema.minutes_items.c.id.in_(item_ids)) if item_ids else []


def link_matters_arising(connection: Connection, meeting_id: int, series_id: int | None) -> None:
    """Store references and not copies, so that deleting or redacting the earlier meeting reaches them."""
    connection.execute(delete(schema.matters_arising).where(schema.matters_arising.c.meeting_id == meeting_id))
    if series_id is not None:
        meeting_row = read_meeting_row(connection, meeting_id)
        condition = _match_open_actions(series_id, meeting_row.date or meeting_row.added)
        query = select(literal(meeting_id), schema.minutes_items.c.id).where(condition)
        connection.execute(insert(schema.matters_arising).from_select(["meeting_id", "item_id"], query))


def _match_open_actions(series_id: int, end_time: datetime) -> ColumnElement[bool]:
    """Return the condition for the open actions of the series' meetings before `end_time`, which is in UTC."""
    earlier_meeting_ids = (
        select(schema.meetings.c.id)
        .join(schema.series_meetings)
        .where(schema.series_meetings.c.series_id == series_id, end_time > MEETING_DATE)
    )
    item = schema.minutes_items.c
    return (item.kind == ItemKind.ACTION) & ~item.is_done & item.meeting_id.in_(earlier_meeting_ids)
