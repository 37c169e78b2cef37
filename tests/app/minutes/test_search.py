import json
from datetime import UTC, date, datetime

import pytest
from typer.testing import CliRunner

from minutary_app.cli.main import app
from minutary_app.library import search
from minutary_app.library.filters import MeetingFilter
from minutary_app.library.inflections import list_inflections
from minutary_app.library.records import Series
from minutary_app.minutes.document import ItemStatus
from minutary_app.minutes.planning import MeetingPlan, apply_plan
from minutary_app.minutes.search import MinutesHit, search_library
from minutary_app.minutes.series import save_series
from support.actions import DRAFTED_ACTION_TEXT, store_meeting_with_actions
from support.minutes import update_item
from support.transcripts import make_transcript


@pytest.fixture
def battery_meetings(library):
    """Meeting 1 has the word in its title, agenda and transcript, and the later meeting 2 only in its transcript."""
    for title in ("Battery review", "Other"):
        library.add_meeting(title, [], make_transcript(("Speaker 1", "The batteries are flat.")))
    save_series(library, Series("Design"))
    meeting_time = datetime(2020, 3, 4, 12, tzinfo=UTC)
    agenda = ("Café batteries", "预算问题")
    apply_plan(library, 1, MeetingPlan(date=meeting_time, series=Series("Design"), agenda=agenda, tags=("Remote",)))


def find_texts(library, query, **options):
    hits = search_library(library, query, **options)
    return [hit.text if isinstance(hit, MinutesHit) else hit.meeting_id for hit in hits]


@pytest.mark.parametrize(
    "forms", ["battery batteries", "plan plans planned planning", "decide decided deciding", "box boxes"]
)
def test_each_form_expands_to_the_others(forms):
    for word in forms.split():
        assert set(forms.split()) <= {word, *list_inflections(word)}


@pytest.mark.parametrize(
    ("word", "other_word"), [("hop", "hoping"), ("new", "news"), ("car", "cares"), ("plan", "planes"), ("the", "thing")]
)
def test_different_words_are_not_conflated(word, other_word):
    assert other_word not in list_inflections(word)
    assert word not in list_inflections(other_word)


def test_search_covers_titles_minutes_and_speech(library, battery_meetings):
    assert find_texts(library, "battery") == ["Battery review", "Café batteries", 2, 1]
    assert find_texts(library, '"battery"') == ["Battery review"]
    assert find_texts(library, "battery cafe") == ["Café batteries"]
    assert find_texts(library, "預算") == ["预算问题"]
    assert find_texts(library, "view") == []
    assert find_texts(library, "battery", limit=2) == ["Battery review", 2]
    library.rename(1, "Power")
    assert find_texts(library, "power") == ["Power"]
    library.set_trashed(1, True)
    assert find_texts(library, "battery") == [2]


@pytest.mark.parametrize("max_speaker_count", [0, 200])
def test_filter_selects_same_meetings_in_search_and_list(library, battery_meetings, monkeypatch, max_speaker_count):
    monkeypatch.setattr(search, "MAX_FILTER_SPEAKER_COUNT", max_speaker_count)
    meeting_day = library.meeting(1).date.astimezone().date()
    expected_ids_by_filter = {
        MeetingFilter(series_name="design"): {1},
        MeetingFilter(tag="REMOTE"): {1},
        MeetingFilter(first_day=meeting_day, last_day=meeting_day): {1},
        MeetingFilter(first_day=date(2020, 3, 6)): {2},
        MeetingFilter(tag="remote", first_day=date(2020, 3, 6)): set(),
    }
    for meeting_filter, expected_ids in expected_ids_by_filter.items():
        hits = search_library(library, "battery", meeting_filter=meeting_filter)
        assert {hit.meeting_id for hit in hits} == expected_ids
        assert {meeting.id for meeting in library.select_meetings(library.meetings(), meeting_filter)} == expected_ids


def test_item_has_current_names_until_dismissed(library):
    store_meeting_with_actions(library)
    assert find_texts(library, "call owner") == [DRAFTED_ACTION_TEXT, 1]
    assert find_texts(library, "call owner", person="Bo") == [1]
    update_item(library, "call the owner", status=ItemStatus.DISMISSED)
    assert find_texts(library, "call owner") == [1]


def test_commands_take_filters(battery_meetings, monkeypatch):
    monkeypatch.setattr("minutary_app.cli.main.configure_logging", lambda: None)
    hits = json.loads(CliRunner().invoke(app, ["search", "battery", "--to", "2020-12-31", "--json"]).stdout)
    assert [(hit["kind"], hit["start"]) for hit in hits] == [("title", None), ("topic", None), ("speech", 0)]
    [meeting] = json.loads(CliRunner().invoke(app, ["meetings", "list", "--tag", "remote", "--json"]).stdout)
    assert (meeting["series"], meeting["tags"]) == ("Design", ["remote"])
