import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minutary_app.importers.dates import MIN_DATE, find_meeting_date
from support.audio import write_media_file

SILENCE = np.zeros(4000, np.float32)


@pytest.fixture(autouse=True)
def non_utc_time_zone(monkeypatch):
    """Make local time differ from UTC, where the platform allows that."""
    if sys.platform == "win32":
        yield
        return
    with monkeypatch.context() as environment:
        environment.setenv("TZ", "EST5")
        time.tzset()
        yield
    time.tzset()


def parse_expected(text):
    """A time without an offset is local."""
    return datetime.fromisoformat(text).astimezone(UTC) if text else None


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("GMT20260312-140005_Recording_1920x1080.mp4", "2026-03-12 14:00:05Z"),
        ("Weekly sync-20260312_140005-Meeting Recording.mp4", "2026-03-12 14:00:05"),
        ("Weekly sync-20260312_140005UTC-Meeting Recording.mp4", "2026-03-12 14:00:05Z"),
        ("abc-defg-hij (2026-03-12 14_00 GMT+5_30).mp4", "2026-03-12 14:00+05:30"),
        ("abc-defg-hij (2026-03-12 at 06_00 GMT-8).mp4", "2026-03-12 06:00-08:00"),
        ("2026-03-12 14.00.05 Board/audio1234567890.m4a", "2026-03-12 14:00:05"),
        ("2026-03-12 14.00.05 Board/Audio Record/audioAnnLee21234567890.m4a", "2026-03-12 14:00:05"),
        ("Screen Recording 2026-03-12 at 2.30.05\u202fPM.mov", "2026-03-12 14:30:05"),
        ("2026-03-12 14-00-05.mkv", "2026-03-12 14:00:05"),
        ("REC20260312140005.wav", "2026-03-12 14:00:05"),
        ("PXL_20260312_140005123.mp4", "2026-03-12 14:00:05"),
        ("2026年3月12日 周会.m4a", "2026-03-12 12:00"),
        ("AUD-20260312-WA0001.opus", "2026-03-12 12:00"),
        ("2026-03-12 part 2.wav", "2026-03-12 12:00"),
        ("2026-03-12 9959.wav", "2026-03-12 12:00"),
        ("Backup 2026-03-12/interview.wav", None),
        ("Board 03-04-2026.wav", None),
        ("Budget 2026.wav", None),
        ("Budget 2025-2026 1.wav", None),
        ("Board 2026-02-30.wav", None),
        ("Plan for 2099-01-01.wav", None),
        ("call 2026031214.wav", None),
        ("audio2026031214.m4a", None),
    ],
)
def test_find_meeting_date_reads_file_name(name, expected):
    assert find_meeting_date([], Path(name)) == parse_expected(expected)


@pytest.mark.parametrize(
    ("name", "tags", "expected"),
    [
        ("a.m4a", {"creation_time": "2026-03-12T09:30:00Z"}, "2026-03-12 09:30Z"),
        ("a.mka", {"creation_time": "2026-03-12T09:30:00Z"}, "2026-03-12 09:30Z"),
        ("a.flac", {"DATE": "2026-03-12"}, "2026-03-12 12:00"),
        ("a.flac", {"date": "2026-03-12", "creation_time": "09:30:00"}, "2026-03-12 09:30"),
        ("a.mp3", {"date": "2026-03-12T09:30"}, "2026-03-12 09:30"),
        ("a.ogg", {"date": "2026-03-12"}, "2026-03-12 12:00"),
        ("a.m4a", {"date": "2019", "creation_time": "2026-03-12T09:30:00Z"}, "2026-03-12 09:30Z"),
        ("2026-03-12.m4a", {"creation_time": "2026-03-12T12:30:00Z"}, "2026-03-12 12:30Z"),
        ("2026-03-12.m4a", {"creation_time": "2026-05-01T09:30:00Z"}, "2026-03-12 12:00"),
        ("a.m4a", {"creation_time": "2000-01-01T00:03:00Z"}, None),
        ("a.flac", {"date": "0001-01-01"}, None),
        ("a.flac", {"date": "last Tuesday"}, None),
    ],
)
def test_find_meeting_date_reads_tags(tmp_path, name, tags, expected):
    codec = {".m4a": "aac", ".mp3": "libmp3lame", ".ogg": "libopus"}.get(Path(name).suffix, "flac")
    path = write_media_file(tmp_path / name, codec, [SILENCE], tags=tags)
    assert find_meeting_date([path]) == parse_expected(expected)


@given(st.datetimes(datetime(2002, 1, 1), datetime(2026, 1, 1)), st.text("0123456789-_. GMT+Z"))
def test_find_meeting_date_survives_any_suffix(moment, suffix):
    assert find_meeting_date([], Path(f"{moment:%Y-%m-%d} {suffix}.wav")) > MIN_DATE
