"""Selects meetings by series, tag and date."""

from dataclasses import dataclass
from datetime import date

from sqlalchemy import ColumnElement, func, select

from minutary_app.library.meeting_rows import MEETING_DATE
from minutary_app.library.names import make_name_key
from minutary_app.library.schema import meeting_tags, meetings, series, series_meetings


@dataclass(frozen=True, slots=True)
class MeetingFilter:
    """A field that is None matches every meeting. The days are inclusive, and in the local time zone."""

    series_name: str | None = None
    tag: str | None = None
    first_day: date | None = None
    last_day: date | None = None

    def build_condition(self) -> ColumnElement[bool]:
        """Return the condition on the `meetings` table. It also excludes the trash."""
        condition: ColumnElement[bool] = ~meetings.c.trashed
        if self.series_name is not None:
            is_series = series.c.key == make_name_key(self.series_name)
            condition &= meetings.c.id.in_(select(series_meetings.c.meeting_id).join(series).where(is_series))
        if self.tag is not None:
            is_tag = meeting_tags.c.tag == make_name_key(self.tag)
            condition &= meetings.c.id.in_(select(meeting_tags.c.meeting_id).where(is_tag))
        local_day = func.date(MEETING_DATE, "localtime")
        if self.first_day:
            condition &= local_day >= self.first_day.isoformat()
        if self.last_day:
            condition &= local_day <= self.last_day.isoformat()
        return condition


ALL_MEETINGS = MeetingFilter()
