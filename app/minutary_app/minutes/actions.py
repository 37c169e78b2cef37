"""The action items of all meetings, as one list."""

from datetime import UTC, date
from itertools import chain
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, select, true

from minutary_app.library.meeting_rows import MEETING_DATE
from minutary_app.library.meetings import Library
from minutary_app.library.names import make_name_key
from minutary_app.library.schema import meetings, minutes_items, series_meetings
from minutary_app.library.series import get_series_id
from minutary_app.minutes.document import ItemId, ItemStatus
from minutary_app.minutes.due_dates import resolve_due_date
from minutary_app.minutes.edits import ItemChanges, UpdateItem
from minutary_app.minutes.speaker_names import MENTIONS_JSON, SpeakerNameCache
from minutary_app.minutes.storage import apply_minutes_edit, load_minutes
from minutary_engine.summarization.items import ItemKind
from minutary_engine.transcript import Seconds


class ActionMeeting(NamedTuple):
    id: int
    title: str
    day: date  # In the local time zone.
    is_day_known: bool  # False if the user typed a date that could not be parsed, and there is no other.


class Action(NamedTuple):
    """A tuple, because a frozen dataclass is slower to construct, and a library may have 10,000 actions."""

    id: ItemId
    meeting: ActionMeeting
    text: str
    owner: str
    due_text: str
    due_date: date | None
    is_done: bool
    is_reviewed: bool


def list_actions(
    library: Library, *, open_only: bool = False, owner: str | None = None, series_name: str | None = None
) -> list[Action]:
    """Return the actions of the meetings outside the trash, as `read_actions` orders them."""
    with library.database.open_transaction() as connection:
        condition: ColumnElement[bool] = ~minutes_items.c.is_done if open_only else true()
        if series_name is not None:
            is_in_series = series_meetings.c.series_id == get_series_id(connection, series_name)
            condition &= minutes_items.c.meeting_id.in_(select(series_meetings.c.meeting_id).where(is_in_series))
        actions = read_actions(connection, condition)
    if owner is None:
        return actions
    owner_names = {name for name in {action.owner for action in actions} if make_name_key(name) == make_name_key(owner)}
    return [action for action in actions if action.owner in owner_names]


def find_action_moment(library: Library, action: Action) -> Seconds | None:
    """This is not a field of `Action`, because reading it for every action would slow the list."""
    item = load_minutes(library, action.meeting.id).find_item(action.id)
    return item.moment if item else None


def set_action_done(library: Library, action: Action, is_done: bool) -> None:
    """This also accepts the action, because the next draft replaces unreviewed items."""
    changes = ItemChanges(is_done=is_done, status=ItemStatus.ACCEPTED)
    apply_minutes_edit(library, action.meeting.id, UpdateItem(action.id, changes))


def read_actions(connection: Connection, condition: ColumnElement[bool]) -> list[Action]:
    """Return the actions that satisfy `condition`: by due date, and then those without one, latest meeting first.

    A relative deadline is resolved on reading, so that it follows a correction of the meeting's date.
    """
    item = minutes_items.c
    query = (
        select(*item["id", "meeting_id", "text", "owner_name", "owner_speaker_id", "due_text", "due_date", "is_done"])
        .add_columns(item.status, MENTIONS_JSON)
        .where(item.kind == ItemKind.ACTION, item.status != ItemStatus.DISMISSED, item.text != "", condition)
    )
    rows = connection.execute(query).all()
    meetings_by_id = _read_action_meetings(connection)
    speaker_names = SpeakerNameCache(connection)
    actions_by_meeting: dict[int, list[Action]] = {meeting_id: [] for meeting_id in meetings_by_id}
    for id, meeting_id, text, owner, speaker_id, due_text, due_date, is_done, status, mentions_json in rows:
        meeting = meetings_by_id.get(meeting_id)
        if meeting is None:
            continue
        text = speaker_names.update_mentions(meeting_id, text, mentions_json)
        if speaker_id:
            owner = speaker_names.get_name(meeting_id, speaker_id)
        if due_text and not due_date and meeting.is_day_known:
            due_date = resolve_due_date(due_text, meeting.day)
        is_reviewed = status == ItemStatus.ACCEPTED
        actions_by_meeting[meeting_id].append(
            Action(id, meeting, text, owner or "", due_text or "", due_date, is_done, is_reviewed)
        )
    return sorted(chain.from_iterable(actions_by_meeting.values()), key=lambda action: action.due_date or date.max)


def _read_action_meetings(connection: Connection) -> dict[int, ActionMeeting]:
    """Return the meetings outside the trash by id, latest first."""
    is_day_known = meetings.c.date.is_not(None) | (meetings.c.date_text == "")
    query = select(meetings.c.id, meetings.c.title, MEETING_DATE, is_day_known).where(~meetings.c.trashed)
    query = query.order_by(MEETING_DATE.desc(), meetings.c.id.desc())
    return {
        meeting_id: ActionMeeting(meeting_id, title, time.replace(tzinfo=UTC).astimezone().date(), is_known)
        for meeting_id, title, time, is_known in connection.execute(query).all()
    }
