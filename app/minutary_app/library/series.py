"""Series of meetings, and the tags of meetings. The functions work within the caller's transaction."""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import Connection, delete, insert, select, update

from minutary_app.library import schema
from minutary_app.library.database import insert_rows
from minutary_app.library.errors import LibraryError
from minutary_app.library.names import make_name_key, normalize_name, normalize_text
from minutary_app.library.records import Series
from minutary_engine.text import replace_surrogates


def read_series(connection: Connection) -> dict[int, Series]:
    """Return every series by id, in order of name."""
    members_by_series = defaultdict(list)
    for row in connection.execute(select(schema.series_members).order_by(schema.series_members.c.id)):
        members_by_series[row.series_id].append(row.name)
    return {
        row.id: Series(
            row.name, tuple(dict.fromkeys(members_by_series[row.id])), row.location, row.language, row.template
        )
        for row in connection.execute(select(schema.series).order_by(schema.series.c.key))
    }


def find_series_id(connection: Connection, name: str) -> int | None:
    return connection.scalar(select(schema.series.c.id).where(schema.series.c.key == make_name_key(name)))


def get_series_id(connection: Connection, name: str) -> int:
    series_id = find_series_id(connection, name)
    if series_id is None:
        raise LibraryError(f"There is no series called {name}.")
    return series_id


def write_series(connection: Connection, series: Series, series_id: int | None) -> None:
    """Replace the series `series_id`, or add one if that is None."""
    name = normalize_text(replace_surrogates(series.name))
    if not name:
        raise LibraryError("A series needs a name.")
    if find_series_id(connection, name) not in (None, series_id):
        raise LibraryError(f"There is a series called {name} already.")
    row = {
        "name": name,
        "key": make_name_key(name),
        "location": replace_surrogates(series.location),
        "language": series.language,
        "template": series.template,
    }
    if series_id is None:
        [series_id] = insert_rows(connection, schema.series, [row])
    else:
        connection.execute(update(schema.series).where(schema.series.c.id == series_id), row)
    connection.execute(delete(schema.series_members).where(schema.series_members.c.series_id == series_id))
    person_ids = {person.key: person.id for person in connection.execute(select(schema.people))}
    member_rows = [
        {"series_id": series_id, "name": normalize_name(member), "person_id": person_ids.get(make_name_key(member))}
        for member in series.members
    ]
    insert_rows(connection, schema.series_members, member_rows)


def write_meeting_series(connection: Connection, meeting_id: int, series_id: int | None) -> None:
    connection.execute(delete(schema.series_meetings).where(schema.series_meetings.c.meeting_id == meeting_id))
    if series_id is not None:
        connection.execute(insert(schema.series_meetings), {"meeting_id": meeting_id, "series_id": series_id})


def write_meeting_tags(connection: Connection, meeting_id: int, tags: Iterable[str]) -> None:
    """Tags are stored as their name keys, so "Budget" and "budget" are one tag."""
    connection.execute(delete(schema.meeting_tags).where(schema.meeting_tags.c.meeting_id == meeting_id))
    for tag in set(map(make_name_key, tags)) - {""}:
        connection.execute(insert(schema.meeting_tags), {"meeting_id": meeting_id, "tag": tag})
