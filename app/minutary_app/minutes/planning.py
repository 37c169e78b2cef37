"""What is known about a meeting apart from its recording: its series, attendance and agenda."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from minutary_app.importers.invitations import Invitation
from minutary_app.library.meeting_rows import read_meeting, update_meeting
from minutary_app.library.meetings import Library
from minutary_app.library.names import make_name_key
from minutary_app.library.records import Series
from minutary_app.library.series import get_series_id, write_meeting_series, write_meeting_tags
from minutary_app.minutes.document import HeaderField, ItemStatus, Minutes, MinutesItem, parse_attendees
from minutary_app.minutes.edits import AddItem, AppliedEdit, EditBatch, MinutesEdit, SetHeaderField
from minutary_app.minutes.series import link_matters_arising
from minutary_app.minutes.storage import apply_edit_in_transaction, load_minutes
from minutary_engine.summarization.items import ItemKind


@dataclass(frozen=True, slots=True, kw_only=True)
class MeetingPlan:
    """`attendees` and `apologies` are names separated by commas, as the user types them."""

    title: str = ""
    """If empty, the meeting keeps its title."""
    date: datetime | None = None
    """If None, the meeting keeps its date."""
    series: Series | None = None
    location: str = ""
    attendees: str = ""
    apologies: str = ""
    agenda: tuple[str, ...] = ()
    """Items to add to the minutes as topics, unless they have them already."""
    tags: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class _ApplyPlan:
    plan: MeetingPlan

    def apply_to(self, minutes: Minutes) -> AppliedEdit:
        plan = self.plan
        edits: list[MinutesEdit] = [
            SetHeaderField(HeaderField.LOCATION, plan.location),
            SetHeaderField(HeaderField.ATTENDEES, plan.attendees),
            SetHeaderField(HeaderField.APOLOGIES, plan.apologies),
        ]
        topics = [item for item in minutes.items if item.kind == ItemKind.TOPIC and item.status == ItemStatus.ACCEPTED]
        topic_counts = Counter(topic.text for topic in topics)
        end_index = len(minutes.items)
        for text in plan.agenda:
            topic_counts[text] -= 1
            if topic_counts[text] < 0:
                edits.append(AddItem(MinutesItem(ItemKind.TOPIC, text), end_index))
                end_index += 1
        return EditBatch(edits).apply_to(replace(minutes, title=plan.title.strip() or minutes.title))


def load_plan(library: Library, meeting_id: int) -> MeetingPlan:
    """Return the plan that changes nothing when it is applied to the meeting."""
    meeting = library.meeting(meeting_id)
    minutes = load_minutes(library, meeting_id)
    return MeetingPlan(
        title=meeting.title,
        series=meeting.series,
        location=minutes.location,
        attendees="".join(attendee.name + attendee.separator for attendee in minutes.attendees),
        apologies=minutes.apologies,
        tags=meeting.tags,
    )


def apply_plan(library: Library, meeting_id: int, plan: MeetingPlan) -> None:
    """Store `plan` atomically. A new series or date also determines the matters arising again."""
    with library.database.open_transaction(write=True) as connection:
        meeting = read_meeting(connection, library.tracks.directory, meeting_id)
        apply_edit_in_transaction(connection, meeting_id, _ApplyPlan(plan))
        if plan.date:
            update_meeting(connection, meeting_id, date=plan.date.astimezone(UTC), date_text="")
        series_id = get_series_id(connection, plan.series.name) if plan.series else None
        previous_series_id = get_series_id(connection, meeting.series.name) if meeting.series else None
        if series_id != previous_series_id or plan.date not in (None, meeting.date):
            write_meeting_series(connection, meeting_id, series_id)
            link_matters_arising(connection, meeting_id, series_id)
        write_meeting_tags(connection, meeting_id, plan.tags)


def set_plan_series(plan: MeetingPlan, series: Series | None) -> MeetingPlan:
    """Replace what came from the previous series, and keep what the user typed."""
    previous_series = plan.series or Series("")
    has_own_location = plan.location not in ("", previous_series.location)
    location = plan.location if has_own_location else (series or Series("")).location
    apologies = join_names(_subtract_names(split_names(plan.apologies), previous_series.members))
    return set_plan_attendees(replace(plan, series=series, location=location, apologies=apologies), plan.attendees)


def set_plan_attendees(plan: MeetingPlan, attendees: str) -> MeetingPlan:
    """Also update the apologies with the absent members. Without a list, nobody is known to be absent."""
    present_names = split_names(attendees)
    members = plan.series.members if plan.series and present_names else ()
    listed_names = split_names(plan.apologies)
    absent_names = _subtract_names([*listed_names, *_subtract_names(members, listed_names)], present_names)
    apologies = plan.apologies if absent_names == listed_names else join_names(absent_names)
    return replace(plan, attendees=attendees, apologies=apologies)


def merge_invitation(plan: MeetingPlan, invitation: Invitation) -> MeetingPlan:
    """Return `plan` with the values that `invitation` has. Those who declined it become apologies."""
    listed_names = split_names(plan.apologies)
    plan = replace(
        plan,
        title=invitation.title or plan.title,
        date=invitation.start_time or plan.date,
        location=invitation.location or plan.location,
        apologies=join_names([*listed_names, *_subtract_names(invitation.declined_attendees, listed_names)]),
        agenda=(*plan.agenda, *(text for text in invitation.agenda if text not in plan.agenda)),
    )
    return set_plan_attendees(plan, join_names(invitation.attendees) or plan.attendees)


def split_names(text: str) -> list[str]:
    return [attendee.name.strip() for attendee in parse_attendees(text) if attendee.name.strip(" ,;")]


def join_names(names: Iterable[str]) -> str:
    return ", ".join(names)


def _subtract_names(names: Sequence[str], excluded_names: Sequence[str]) -> list[str]:
    """A role in parentheses is ignored, so "Ann (chair)" is "Ann"."""
    excluded_keys = {make_name_key(name.partition("(")[0]) for name in excluded_names}
    return [name for name in names if make_name_key(name.partition("(")[0]) not in excluded_keys]
