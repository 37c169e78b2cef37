"""The minutes of a meeting, as immutable records."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import StrEnum, auto
from uuid import uuid4

from minutary_app.library.records import Meeting
from minutary_engine.summarization.items import ItemKind, TimeSpan
from minutary_engine.transcript import Seconds

type ItemId = str
type CalendarDate = date  # For records that have a field called `date`.

# A name, and the separator after it. A separator in parentheses, as in "Bo (chair, acting)", belongs to the name.
_ATTENDEE_PATTERN = re.compile(
    r"((?:\([^()]*\)|.)+?)(\s*[,;\uff0c\uff1b\u3001][\s,;\uff0c\uff1b\u3001]*|\Z)", re.DOTALL
)


class ItemStatus(StrEnum):
    SUGGESTED = "suggested"
    ACCEPTED = "accepted"
    DISMISSED = "dismissed"  # Kept so that it is not suggested again.


class HeaderField(StrEnum):
    """The text fields of the minutes, apart from the items."""

    TITLE = auto()
    DATE = auto()
    LOCATION = auto()
    ATTENDEES = auto()
    APOLOGIES = auto()
    NEXT_MEETING = auto()


@dataclass(frozen=True, slots=True)
class Owner:
    """Who is to do an action. `name` is the text to show.

    Without `speaker_id`, storing links the owner to the speaker whose label is `name`, or else to the person of that
    name, if there is either. The loaded `name` then follows that speaker or person.
    """

    name: str
    speaker_id: int | None = None  # The speaker's id in the library, which is unique across transcript versions.

    @staticmethod
    def from_text(text: str) -> Owner | None:
        return Owner(text) if text else None


@dataclass(frozen=True, slots=True)
class Due:
    """A deadline. `text` is the text to show, and `date` is the day that it denotes, if that is known."""

    text: str
    date: CalendarDate | None = None

    @staticmethod
    def from_text(text: str) -> Due | None:
        return Due(text, parse_iso_date(text)) if text else None


@dataclass(frozen=True, slots=True)
class Attendee:
    """`separator` is what the user typed between this name and the next, so that the list is shown as it was typed."""

    name: str
    separator: str = ""


@dataclass(frozen=True, slots=True)
class MinutesItem:
    """`evidence` has the passages of the recording that support the item.

    `evidence_checksum` identifies their words at the time when a language model wrote the item, or when the user last
    checked it. It is None for the user's own items and for quotations.
    """

    kind: ItemKind
    text: str
    evidence: tuple[TimeSpan, ...] = ()
    owner: Owner | None = None
    due: Due | None = None
    status: ItemStatus = ItemStatus.ACCEPTED
    is_done: bool = False
    id: ItemId = field(default_factory=lambda: uuid4().hex)
    evidence_checksum: int | None = None

    @property
    def is_drafted(self) -> bool:
        """Whether a language model wrote the item. The user may have edited it since."""
        return self.evidence_checksum is not None

    @property
    def moment(self) -> Seconds | None:
        """The start of the first passage."""
        return self.evidence[0].start if self.evidence else None

    @property
    def owner_name(self) -> str:
        return self.owner.name if self.owner else ""

    @property
    def due_text(self) -> str:
        return self.due.text if self.due else ""


@dataclass(frozen=True, slots=True)
class DraftSource:
    """What the latest draft was written from. The field names are stored as JSON keys."""

    version_id: int
    transcript_digest: str
    named_labels: tuple[str, ...]
    """The labels of the speakers whose names the model was given."""
    language: str
    is_local: bool
    """False if the user's server wrote it."""


@dataclass(frozen=True, slots=True)
class Minutes:
    """`title`, `date`, `date_text` and `attendees` are the meeting's own, so editing them here changes the meeting."""

    title: str = ""
    custom_heading: str = ""
    """Shown instead of `title`. Only minutes from format 0002, which had a title of their own, can have one."""
    date: datetime | None = None
    """When the meeting took place, if that is known."""
    date_text: str = ""
    """The date as the user typed it."""
    attendees: tuple[Attendee, ...] = ()
    location: str = ""
    apologies: str = ""
    next_meeting: str = ""
    items: tuple[MinutesItem, ...] = ()
    """In document order. Each item belongs to the last topic before it."""
    has_suggestions: bool = False
    """Whether a draft has been written, or version 0.2 has suggested quotations, even if either found no item."""
    draft_source: DraftSource | None = None

    def find_item(self, item_id: ItemId) -> MinutesItem | None:
        return next((item for item in self.items if item.id == item_id), None)


def format_header(minutes: Minutes, meeting: Meeting) -> dict[HeaderField, str]:
    """Return the text of each field. Where the user typed nothing, the meeting's date and participants are used."""
    meeting_time = minutes.date or meeting.added
    attendee_text = "".join(attendee.name + attendee.separator for attendee in minutes.attendees)
    return {
        HeaderField.TITLE: minutes.custom_heading or minutes.title or meeting.title,
        HeaderField.DATE: minutes.date_text or f"{meeting_time.astimezone():%Y-%m-%d}",
        HeaderField.LOCATION: minutes.location,
        HeaderField.ATTENDEES: attendee_text or ", ".join(meeting.participants),
        HeaderField.APOLOGIES: minutes.apologies,
        HeaderField.NEXT_MEETING: minutes.next_meeting,
    }


def parse_attendees(text: str) -> tuple[Attendee, ...]:
    """Split `text` at commas and semicolons. Joining the names and separators gives `text` again."""
    return tuple(Attendee(name, separator) for name, separator in _ATTENDEE_PATTERN.findall(text))


def parse_iso_date(text: str) -> date | None:
    """Parse YYYY-MM-DD. Other forms, such as 03/04/2027, are ambiguous and give None."""
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text.strip()):
        with suppress(ValueError):
            return date.fromisoformat(text.strip())
    return None
