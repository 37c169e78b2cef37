"""Reads a calendar invitation in iCalendar format."""

import html
import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Any

from minutary_app.importers.agendas import extract_agenda
from minutary_app.importers.text_files import decode_text, read_file_bytes
from minutary_app.library.names import normalize_text
from minutary_engine.errors import MinutaryError

MAX_INVITATION_MEGABYTES = 20  # An invitation can embed attachments.
NON_PERSON_USER_TYPES = ("ROOM", "RESOURCE")
_HTML_LINE_BREAK_PATTERN = re.compile(r"<(?:br|/p|/div|/[ou]l)\b[^<>]*>", re.IGNORECASE)


class InvitationError(MinutaryError):
    """A file is not an invitation to one meeting."""


@dataclass(frozen=True, slots=True)
class Invitation:
    title: str
    start_time: datetime | None
    """None for a recurring event, whose start is that of its first occurrence only."""
    location: str
    attendees: tuple[str, ...]
    declined_attendees: tuple[str, ...]
    agenda: tuple[str, ...]


def read_invitation(path: Path) -> Invitation:
    from icalendar import Calendar  # Slow to import.

    try:
        events = Calendar.from_ical(_read_content(path)).walk("VEVENT")
        event_count = len({str(event.get("uid", index)) for index, event in enumerate(events)})
        if event_count != 1:
            raise InvitationError(f"{path} must have one event, but has {event_count}.")
        # The other components of the same UID are changed occurrences.
        return _convert_event(min(events, key=lambda event: "recurrence-id" in event))
    except (ValueError, OverflowError, AttributeError, TypeError, LookupError) as error:  # The parser raises all.
        reason = normalize_text(str(error))[:200].removesuffix(".")
        raise InvitationError(f"{path} is not a valid calendar invitation: {reason}.") from error


def _read_content(path: Path) -> str:
    content = read_file_bytes(path, MAX_INVITATION_MEGABYTES, "an invitation")
    # A line may be folded within a multi-byte character, so it is unfolded before it is decoded.
    lines = re.split("[\r\n]+", decode_text(re.sub(rb"(?:\r?\n|\r)[ \t]", b"", content), path).strip())
    text = "\r\n".join(line.rstrip() if line.startswith(("BEGIN", "END", "DT")) else line for line in lines)
    if not text.upper().startswith("BEGIN:VCALENDAR"):
        raise ValueError("it does not start with BEGIN:VCALENDAR")
    if "END:VCALENDAR" not in text.upper():
        raise ValueError("it is truncated before END:VCALENDAR")
    return text


def _convert_event(event: Any) -> Invitation:
    for property_name, message in event.errors:
        if property_name == "DTSTART":
            raise ValueError(f"DTSTART is malformed ({message})")
    names_by_address: dict[str, str] = {}
    declined_addresses = set()
    for participant in [*_list_values(event, "organizer"), *_list_values(event, "attendee")]:
        address = re.sub("^mailto:", "", str(participant), flags=re.IGNORECASE)
        if str(participant.params.get("CUTYPE", "")).upper() in NON_PERSON_USER_TYPES:
            continue
        name = participant.params.get("CN") or names_by_address.get(address.lower(), address)
        # An unquoted comma makes the parser return a list.
        names_by_address[address.lower()] = normalize_text(name if isinstance(name, str) else ", ".join(name))
        if str(participant.params.get("PARTSTAT", "")).upper() == "DECLINED":
            declined_addresses.add(address.lower())
    has_single_start = "dtstart" in event and "rrule" not in event
    return Invitation(
        title=normalize_text(_get_text(event, "summary")),
        start_time=_convert_to_utc(event["dtstart"].dt) if has_single_start else None,
        location=normalize_text(_get_text(event, "location")),
        attendees=tuple(name for address, name in names_by_address.items() if address not in declined_addresses),
        declined_attendees=tuple(name for address, name in names_by_address.items() if address in declined_addresses),
        agenda=extract_agenda(_remove_html_markup(_get_text(event, "description"))),
    )


def _list_values(event: Any, property_name: str) -> list[Any]:
    values = event.get(property_name, [])
    return values if isinstance(values, list) else [values]


def _get_text(event: Any, property_name: str) -> str:
    return "\n".join(map(str, _list_values(event, property_name)))


def _convert_to_utc(start: date | datetime) -> datetime:
    """An all-day event gets local noon, and a time without a zone is local."""
    return (start if isinstance(start, datetime) else datetime.combine(start, time(12))).astimezone(UTC)


def _remove_html_markup(description: str) -> str:
    """Google Calendar writes HTML in the description."""
    if not _HTML_LINE_BREAK_PATTERN.search(description):
        return description
    text = re.sub(r"<li\b[^<>]*>", "\n- ", _HTML_LINE_BREAK_PATTERN.sub("\n", description))
    return html.unescape(re.sub("<[^<>]*>", "", text))
