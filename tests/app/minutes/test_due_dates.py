from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minutary_app.minutes.due_dates import resolve_due_date

WEDNESDAY = date(2027, 1, 6)
TEXTS_BY_EXPECTED_DATE = {
    "2027-01-06": ["today", "this afternoon", "end of the day", "heute Abend", "今天下午", "this Wednesday"],
    "2027-01-07": ["by tomorrow morning", "bis morgen", "明天之前"],
    "2027-01-08": ["By Friday.", "this Friday", "end of the week", "bis zum Freitag", "übermorgen", "週五", "星期五前"],
    "2027-01-11": ["Monday", "next Monday", "nächsten Montag", "下周一"],
    "2027-01-15": ["Friday next week", "nächste Woche Freitag", "下个星期五", "end of next week", "15.1.2027"],
    "2027-01-20": ["in two weeks", "in 14 Tagen", "两周内", "January 20th", "the 20th of January", "一月二十号"],
    "2027-01-31": ["end of the month", "Ende des Monats", "月底", "Ende Januar"],
    "2027-02-28": ["end of next month", "下个月底", "end of February", "28. Februar", "2月28日"],
    "2027-12-31": ["end of the year", "年底", "2027-12-31", "December 31, 2027"],
    None: [
        *("Wednesday", "next Friday", "nächsten Freitag", "this Monday", "next week", "下周", "next meeting", "soon"),
        *("03/04", "30 February", "January 4", "Friday or Monday", "not Friday", "last Friday", "十十月底", ""),
    ],
}


@pytest.mark.parametrize(("expected_date", "texts"), TEXTS_BY_EXPECTED_DATE.items())
def test_deadline_is_counted_from_meeting_day(expected_date, texts):
    expected = expected_date and date.fromisoformat(expected_date)
    assert {text: resolve_due_date(text, WEDNESDAY) for text in texts} == dict.fromkeys(texts, expected)


def test_deadline_crosses_end_of_year():
    assert resolve_due_date("January 5", date(2026, 12, 20)) == date(2027, 1, 5)
    assert resolve_due_date("end of next month", date(2026, 12, 20)) == date(2027, 1, 31)


@settings(derandomize=True, deadline=None)
@given(st.sampled_from([text for texts in TEXTS_BY_EXPECTED_DATE.values() for text in texts]), st.dates())
def test_deadline_without_year_is_never_before_meeting(text, meeting_day):
    due_date = resolve_due_date(text, meeting_day)
    assert due_date is None or "2027" in text or due_date >= meeting_day
