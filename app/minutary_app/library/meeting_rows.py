"""Reads and writes the rows behind `Meeting` records, within the caller's transaction."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, exists, false, func, select, update

from minutary_app.library.database import insert_rows
from minutary_app.library.errors import LibraryError
from minutary_app.library.names import make_name_key
from minutary_app.library.records import Meeting, MeetingStatus, Request, Series
from minutary_app.library.schema import (
    attendees,
    meeting_tags,
    meetings,
    segments,
    series_meetings,
    speakers,
    tracks,
    transcripts,
)
from minutary_app.library.search_text import build_index_text
from minutary_app.library.series import read_series
from minutary_engine.text import replace_surrogates
from minutary_engine.tracks.layout import MONO_LAYOUT, TrackLayout
from minutary_engine.transcript import Seconds

MAX_SQLITE_INTEGER = 2**63 - 1
SPEAKER_DISPLAY_NAME = func.coalesce(speakers.c.name, speakers.c.label)
MEETING_DATE = func.coalesce(meetings.c.date, meetings.c.added)
_IS_CURRENT_TRANSCRIPT = (transcripts.c.meeting_id == meetings.c.id) & transcripts.c.current


class MissingMeetingError(LibraryError):
    """No meeting has the requested id."""

    @classmethod
    def for_id(cls, meeting_id: int) -> MissingMeetingError:
        return cls(f"There is no meeting {meeting_id}.")


def insert_meeting(
    connection: Connection,
    title: str,
    status: MeetingStatus,
    *,
    duration: Seconds = 0,
    layout: TrackLayout = MONO_LAYOUT,
    damaged: bool = False,
    pending_request: Request | None = None,
    date: datetime | None = None,
) -> int:
    """Return the new meeting's id. `date` is when it took place, if that is known."""
    row = {
        "title": replace_surrogates(title),
        "searchable": build_index_text(replace_surrogates(title)),
        "added": datetime.now(UTC),
        "date": date.astimezone(UTC) if date else None,
        "duration": duration,
        "status": status,
        "request": asdict(pending_request) if pending_request else None,
        "damaged": damaged,
        "trashed": False,
        "layout": asdict(layout),
        "marks": [],
        "gaps": [],
    }
    [meeting_id] = insert_rows(connection, meetings, [row])
    return meeting_id


def insert_tracks(connection: Connection, meeting_id: int, track_paths: Sequence[Path]) -> None:
    insert_rows(connection, tracks, [{"meeting_id": meeting_id, "file": path.name} for path in track_paths])


def update_meeting(connection: Connection, meeting_id: int, **column_values: Any) -> None:
    if "title" in column_values:
        column_values["searchable"] = build_index_text(column_values["title"])
    result = connection.execute(update(meetings).where(match_meeting_id(meeting_id)), column_values)
    if not result.rowcount:
        raise MissingMeetingError.for_id(meeting_id)


def read_meeting_row(connection: Connection, meeting_id: int) -> Row[Any]:
    """Return the row of the `meetings` table alone, which is cheaper than `read_meeting`."""
    row = connection.execute(select(meetings).where(match_meeting_id(meeting_id))).first()
    if row is None:
        raise MissingMeetingError.for_id(meeting_id)
    return row


def read_meeting(connection: Connection, audio_directory: Path, meeting_id: int) -> Meeting:
    matches = read_meetings(connection, audio_directory, match_meeting_id(meeting_id))
    if not matches:
        raise MissingMeetingError.for_id(meeting_id)
    return matches[0]


def read_meetings(connection: Connection, audio_directory: Path, condition: ColumnElement[bool]) -> list[Meeting]:
    """Return the meetings that satisfy `condition`, in order of id."""
    track_query = select(tracks.c.meeting_id, tracks.c.file).join(meetings).where(condition).order_by(tracks.c.id)
    attendee_query = (
        select(attendees.c.meeting_id, attendees.c.name).join(meetings).where(condition).order_by(attendees.c.position)
    )
    speaker_query = (
        select(meetings.c.id, SPEAKER_DISPLAY_NAME, exists().where(segments.c.speaker_id == speakers.c.id))
        .select_from(meetings.join(transcripts, _IS_CURRENT_TRANSCRIPT).join(speakers))
        .where(condition, ~speakers.c.is_merged)
        .order_by(speakers.c.id)
    )
    meeting_query = (
        select(meetings, *transcripts.c["engine", "models", "language"], transcripts.c.request.label("last_request"))
        .add_columns(series_meetings.c.series_id)
        .select_from(meetings.outerjoin(transcripts, _IS_CURRENT_TRANSCRIPT).outerjoin(series_meetings))
        .where(condition)
        .order_by(meetings.c.id)
    )
    track_names = _group_by_meeting(connection.execute(track_query).all())
    attendee_names = _group_by_meeting(connection.execute(attendee_query).all())
    tag_query = select(meeting_tags).join(meetings).where(condition).order_by(meeting_tags.c.tag)
    tags = _group_by_meeting(connection.execute(tag_query).all())
    speaker_rows = connection.execute(speaker_query).all()
    participant_names = _group_by_meeting((meeting_id, name) for meeting_id, name, _has_segments in speaker_rows)
    speaker_names = _group_by_meeting(
        (meeting_id, name) for meeting_id, name, has_segments in speaker_rows if has_segments
    )
    series_by_id = read_series(connection)
    records = []
    for row in connection.execute(meeting_query):
        track_paths = [audio_directory / name for name in track_names[row.id]]
        names = (speaker_names[row.id], attendee_names[row.id], participant_names[row.id])
        records.append(_build_meeting(row, track_paths, *names, series_by_id.get(row.series_id), tags[row.id]))
    return records


def match_meeting_id(meeting_id: int) -> ColumnElement[bool]:
    """Return the condition that selects the meeting. An id that SQLite cannot represent selects nothing."""
    if not 0 < meeting_id <= MAX_SQLITE_INTEGER:
        return false()
    return meetings.c.id == meeting_id


def _group_by_meeting(rows: Iterable[tuple[int, str] | Row[int, str]]) -> defaultdict[int, list[str]]:
    """Group (meeting id, value) rows by their first column."""
    values_by_meeting = defaultdict(list)
    for meeting_id, value in rows:
        values_by_meeting[meeting_id].append(value)
    return values_by_meeting


def _build_meeting(
    row: Row[Any],
    track_paths: Sequence[Path],
    speaker_names: Sequence[str],
    attendee_names: Sequence[str],
    participant_names: Sequence[str],
    series: Series | None,
    tags: Sequence[str],
) -> Meeting:
    layout = row.layout
    request = Request(**(row.request or row.last_request or {}))
    if request.attendees:
        speaker_keys = set(map(make_name_key, participant_names))
        silent_names = [name for name in request.attendees if make_name_key(name) not in speaker_keys]
        participant_names = [*participant_names, *silent_names]
    return Meeting(
        id=row.id,
        title=row.title,
        date=(row.date or row.added).replace(tzinfo=UTC),
        added=row.added.replace(tzinfo=UTC),
        duration=row.duration,
        status=MeetingStatus(row.status),
        engine=row.engine,
        audio=tuple(track_paths),
        models=row.models or {},
        language=row.language,
        speakers=tuple(dict.fromkeys(speaker_names)),
        attendees=tuple(attendee_names),
        damaged=row.damaged,
        trashed=row.trashed,
        error=row.error,
        marks=row.marks,
        gaps=row.gaps,
        redactions=row.redactions,
        layout=TrackLayout(tuple(layout["names"]), layout["call"], tuple(layout["levels"])),
        request=request,
        participants=tuple(dict.fromkeys(participant_names)),
        series=series,
        tags=tuple(tags),
    )
