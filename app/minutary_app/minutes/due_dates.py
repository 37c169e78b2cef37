"""Converts a deadline in English, German or Mandarin to a date. One that has two readings gives None.

Date parsing libraries always choose a reading, such as for "next Friday" and "03/04", so the grammar is explicit here.
"""

import calendar
import re
import unicodedata
from collections.abc import Callable, Mapping
from datetime import date, timedelta
from functools import lru_cache, partial

MAX_DAYS_WITHOUT_YEAR = 300  # Beyond this, a date without a year may equally denote the recent past.


def _index_words(*spellings: str, start: int) -> dict[str, int]:
    """Map each word of each of `spellings` to the index of that argument, counted from `start`."""
    return {word: index for index, words in enumerate(spellings, start) for word in words.split()}


_WEEKDAYS = _index_words(
    "monday mon montag 周一",
    "tuesday tue tues dienstag 周二",
    "wednesday wed mittwoch 周三",
    "thursday thu thurs donnerstag 周四",
    "friday fri freitag 周五",
    "saturday sat samstag sonnabend 周六",
    "sunday sun sonntag 周日 周天",
    start=calendar.MONDAY,
)
_MONTHS = _index_words(
    *("january jan januar jänner", "february feb februar", "march mar märz", "april apr", "may mai", "june jun juni"),
    *("july jul juli", "august aug", "september sep sept", "october oct oktober", "november nov"),
    "december dec dezember",
    start=1,
)
_COUNTS = _index_words(
    *("a one einem einer", "two zwei", "three drei", "four vier", "five fünf", "six sechs", "seven sieben"),
    *("eight acht", "nine neun", "ten zehn"),
    start=1,
)
_DAY_OFFSETS = _index_words("today tonight eod heute 今天 今晚", "tomorrow morgen 明天", "übermorgen 后天", start=0)
_CHINESE_DIGITS = _index_words("一", "二 两", *"三四五六七八九", start=1)
_SIMPLIFIED_CHARACTERS = str.maketrans("週後這個號兩禮內", "周后这个号两礼内")

_PREFIX_PATTERN = re.compile(
    r"^(?:(?:by|on|due|before|until|no later than|the|bis|zum|zur|am|vor|spätestens) |最晚|在)+"
)
_SUFFIX_PATTERN = re.compile(
    r"(?:(?<!this) (?:morning|afternoon|evening|night|noon|at the latest|früh|(?:vor|nach)?mittag|abend)"
    r"|[上中下]午|[早晚]上|[之以]?前)+$"
)
_WEEKDAY = f"(?P<weekday>{'|'.join(_WEEKDAYS)})"
_MONTH = f"(?P<month>{'|'.join(_MONTHS)})"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?:,? (?P<year>\d{4}))?"
_NUMBER = r"\d{1,3}|[一二两三四五六七八九十]{1,3}"
_THIS = "(?:this |diese[nrm]? |本|这个?)"
_NEXT = "(?:next |nächste[nrm]? |下个?)"

type _Fields = Mapping[str, str]
type _Resolver = Callable[[_Fields, date], date | None]


def resolve_due_date(text: str, meeting_day: date) -> date | None:
    """Return the day that the whole of `text` denotes when it is said on `meeting_day`."""
    resolve = _parse_deadline(text)
    try:
        return resolve(meeting_day) if resolve else None
    except ValueError, OverflowError:  # Such as 30 February.
        return None


@lru_cache(maxsize=1024)  # Most meetings use the same few phrases.
def _parse_deadline(text: str) -> Callable[[date], date | None] | None:
    text = " ".join(unicodedata.normalize("NFKC", text).lower().translate(_SIMPLIFIED_CHARACTERS).split())
    text = re.sub("星期|礼拜", "周", text.rstrip(".,;!。"))
    text = _SUFFIX_PATTERN.sub("", _PREFIX_PATTERN.sub("", text))
    for pattern, resolve in _RULES:
        if match := pattern.fullmatch(text):
            return partial(resolve, match.groupdict(""))
    return None


def _parse_number(text: str) -> int:
    """Parse digits, a month's name, or a number word."""
    if "十" in text:
        tens, _separator, units = text.partition("十")
        return 10 * _parse_number(tens or "1") + _parse_number(units or "0")
    return _MONTHS.get(text) or _COUNTS.get(text) or _CHINESE_DIGITS.get(text) or int(text)


def _get_day_of_week(fields: _Fields, meeting_day: date) -> date:
    """Return that weekday of the meeting's week, which starts on Monday. The end of a week is its Friday."""
    weekday = _WEEKDAYS[fields["weekday"]] if "weekday" in fields else calendar.FRIDAY
    return meeting_day + timedelta(weekday - meeting_day.weekday())


def _resolve_this_week(fields: _Fields, meeting_day: date) -> date | None:
    day = _get_day_of_week(fields, meeting_day)
    return day if day >= meeting_day else None


def _resolve_next_week(fields: _Fields, meeting_day: date) -> date:
    return _get_day_of_week(fields, meeting_day) + timedelta(weeks=1)


def _resolve_weekday(fields: _Fields, meeting_day: date) -> date | None:
    """On a Friday, "by Friday" may be that day or a week later."""
    day_count = (_WEEKDAYS[fields["weekday"]] - meeting_day.weekday()) % 7
    return meeting_day + timedelta(day_count) if day_count else None


def _resolve_next_weekday(fields: _Fields, meeting_day: date) -> date | None:
    """Before Friday, "next Friday" may be in this week or in the next."""
    return None if _get_day_of_week(fields, meeting_day) > meeting_day else _resolve_next_week(fields, meeting_day)


def _resolve_interval(fields: _Fields, meeting_day: date) -> date:
    unit_days = 7 if fields["unit"].startswith(("w", "周")) else 1
    return meeting_day + timedelta(unit_days * _parse_number(fields["count"]))


def _resolve_calendar_date(fields: _Fields, meeting_day: date) -> date | None:
    """Without a `day` field, return the last day of the month."""
    month = _parse_number(fields["month"])
    for year in [int(fields["year"])] if fields.get("year") else [meeting_day.year, meeting_day.year + 1]:
        day_number = _parse_number(fields["day"]) if "day" in fields else calendar.monthrange(year, month)[1]
        day = date(year, month, day_number)
        if fields.get("year") or 0 <= (day - meeting_day).days <= MAX_DAYS_WITHOUT_YEAR:
            return day
    return None


def _resolve_month_end(fields: _Fields, meeting_day: date) -> date | None:
    month = meeting_day.month % 12 + 1 if fields["next"] else meeting_day.month
    return _resolve_calendar_date({"month": str(month)}, meeting_day)


_RESOLVERS_BY_PATTERN: dict[str, _Resolver] = {
    f"(?P<name>{'|'.join(_DAY_OFFSETS)})": lambda fields, day: day + timedelta(_DAY_OFFSETS[fields["name"]]),
    "this (?:morning|afternoon|evening)|end of (?:the )?day": lambda _fields, day: day,
    "day after tomorrow": lambda _fields, day: day + timedelta(2),
    _WEEKDAY: _resolve_weekday,
    f"{_THIS}{_WEEKDAY}": _resolve_this_week,
    f"{_WEEKDAY} {_THIS}(?:week|woche)": _resolve_this_week,
    f"(?:end of|ende) (?:the |der |{_THIS})?(?:week|woche)": _resolve_this_week,
    f"(?:next|nächste[nr]?) {_WEEKDAY}": _resolve_next_weekday,
    f"(?:{_NEXT}(?:week|woche) (?:on |am )?|下个?){_WEEKDAY}": _resolve_next_week,
    f"{_WEEKDAY} (?:of )?{_NEXT}(?:week|woche)": _resolve_next_week,
    f"(?:end of|ende) {_NEXT}(?:week|woche)": _resolve_next_week,
    rf"(?:in|within) (?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}) (?P<unit>days?|weeks?|tag(?:en)?|wochen?)": (
        _resolve_interval
    ),
    f"(?P<count>{_NUMBER})个?(?P<unit>[天周])[之以]?[内后]": _resolve_interval,
    f"(?:end of|ende) (?:the |des |dieses |this |(?P<next>{_NEXT}))?(?:month|monats?)": _resolve_month_end,
    f"(?:{_THIS}|(?P<next>下个?))?月[底末]": _resolve_month_end,
    "end of (?:the |this )?year|ende des jahres|jahresende|今?年底": lambda _fields, day: date(day.year, 12, 31),
    f"(?:end of|ende) {_MONTH}{_YEAR}": _resolve_calendar_date,
    f"(?P<month>{_NUMBER})月底": _resolve_calendar_date,
    f"{_DAY} (?:of )?{_MONTH}{_YEAR}": _resolve_calendar_date,
    f"{_MONTH} (?:the )?{_DAY}{_YEAR}": _resolve_calendar_date,
    rf"(?:(?P<year>\d{{4}})年)?(?P<month>{_NUMBER})月(?P<day>{_NUMBER})[日号]": _resolve_calendar_date,
    r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)": _resolve_calendar_date,
    r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})": _resolve_calendar_date,
}
_RULES = [(re.compile(pattern), resolve) for pattern, resolve in _RESOLVERS_BY_PATTERN.items()]
