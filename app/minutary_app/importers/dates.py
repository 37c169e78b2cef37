"""Finds when a meeting took place, from its files' names and tags.

Only dates that start with a four-digit year are read from names, because forms such as 03-04-26 are ambiguous.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from pathlib import Path

from minutary_engine.errors import AudioError
from minutary_engine.tracks.zoom import PARTICIPANT_DIRECTORY_NAME

# A device whose clock was never set writes an epoch: 1904, 1970, 1980 or 2000.
MIN_DATE = datetime(2001, 2, 1, tzinfo=UTC)
MAX_CLOCK_LEAD = timedelta(days=1)  # A name may be in another time zone, and so appear to be in the future.
# In order of preference. Apple's tag survives an export, while `creation_time` does not.
DATE_TAG_NAMES = ("com.apple.quicktime.creationdate", "date_recorded", "date", "creation_time")

_NAME_PATTERN = re.compile(
    r"(?P<utc_prefix>GMT)?(?<!\d)(?P<year>20\d\d)"
    r"(?:[-_. 年](?P<month>\d\d?)[-_. 月](?P<day>\d\d?)(?!\d)日?|(?P<month_day>\d{4})(?=(?:\d{6})?(?!\d)))"
    r"(?:(?:[-_ T]{0,3}|,? (?:at|um|à) )"
    r"(?P<hour>\d(?=[-_.:h时])|\d\d)[-_.:h时]?(?P<minute>[0-5]\d)(?:[-_.:m分]?(?P<second>[0-5]\d))?(?:\d{3})?(?!\d)"
    r"(?:\s?(?P<meridiem>[AaPp])[Mm]\b)?"
    r"(?P<utc_suffix>[ _]?(?:Z\b|UTC|GMT)(?:(?P<offset_hours>[+-]\d\d?)(?:[:_]?(?P<offset_minutes>\d\d))?(?!\d))?)?)?"
)
# Zoom names these files by an id or a constant, and their directory by the date.
_ZOOM_STEM_PATTERN = re.compile(r"(?:audio|video).*\d{10}|zoom_\d+|audio_only|closed_caption")


def find_meeting_date(recording_paths: Sequence[Path], transcript_path: Path | None = None) -> datetime | None:
    """Return the start of the meeting, from the first file whose name or tags give one.

    A name outranks the tags, which converting a file can overwrite. Without a time of day, the result is local noon.
    """
    named_paths = [*recording_paths, transcript_path] if transcript_path else recording_paths
    candidates = [moment for path in named_paths for moment in _parse_name(path)]
    candidates += [moment for path in recording_paths for moment in _parse_tags(path)]
    candidates = [moment for moment in candidates if _is_plausible(moment)]
    if not candidates:
        return None
    preferred = candidates[0]
    if not isinstance(preferred, datetime):
        for moment in candidates:
            if isinstance(moment, datetime) and moment.astimezone().date() == preferred:
                return convert_to_utc(moment)
    return convert_to_utc(preferred)


def convert_to_utc(moment: date) -> datetime:
    """A naive time is local. A day without a time becomes local noon, the same day in nearly every time zone."""
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, time(12))
    return moment.astimezone(UTC)


def _is_plausible(moment: date) -> bool:
    latest = datetime.now(UTC) + MAX_CLOCK_LEAD
    # The year is compared first, because the platform cannot convert every year to UTC.
    return MIN_DATE.year <= moment.year <= latest.year and MIN_DATE <= convert_to_utc(moment) <= latest


def _parse_name(path: Path) -> Iterator[date]:
    name = path.stem
    if _ZOOM_STEM_PATTERN.fullmatch(name):
        directory = path.absolute().parent
        name = (directory.parent if directory.name == PARTICIPANT_DIRECTORY_NAME else directory).name
    for match in _NAME_PATTERN.finditer(name):
        month, day = divmod(int(match["month_day"]), 100) if match["month_day"] else match.group("month", "day")
        with suppress(ValueError):
            yield _add_time_of_day(date(int(match["year"]), int(month), int(day)), match)


def _add_time_of_day(day: date, match: re.Match[str]) -> date:
    """Return a `datetime` if `match` has a valid time, and else `day`."""
    if not match["hour"]:
        return day
    hour = int(match["hour"])
    if match["meridiem"]:
        hour = hour % 12 + (12 if match["meridiem"] in "Pp" else 0)
    try:
        return datetime.combine(day, time(hour, int(match["minute"]), int(match["second"] or 0)), _parse_zone(match))
    except ValueError:
        return day


def _parse_zone(match: re.Match[str]) -> tzinfo | None:
    if match["offset_hours"]:
        offset = timedelta(hours=abs(int(match["offset_hours"])), minutes=int(match["offset_minutes"] or 0))
        return timezone(-offset if match["offset_hours"].startswith("-") else offset)
    return UTC if match["utc_prefix"] or match["utc_suffix"] else None


def _parse_tags(path: Path) -> Iterator[date]:
    from minutary_engine.audio.decoding import AudioFile  # Slow to import.

    try:
        tags = AudioFile(path).tags
    except AudioError:  # Transcribing the file reports this error.
        return
    # A Broadcast Wave file has the day in `date`, and only the time of day in `creation_time`.
    texts = [f"{tags.get('date')} {tags.get('creation_time')}", *(tags.get(name, "") for name in DATE_TAG_NAMES)]
    for text in map(str.strip, texts):
        with suppress(ValueError):
            yield date.fromisoformat(text) if len(text) <= len("YYYY-MM-DD") else datetime.fromisoformat(text)
