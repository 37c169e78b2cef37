import csv
import json
from datetime import date

import pytest
from icalendar import Calendar
from typer.testing import CliRunner

from minutary_app.cli.main import app
from minutary_app.minutes.document import HeaderField, ItemStatus
from minutary_app.minutes.edits import SetHeaderField
from minutary_app.minutes.storage import apply_minutes_edit
from support.actions import DRAFTED_ACTION_TEXT, TYPED_ACTION_TEXT, store_meeting_with_actions
from support.minutes import update_item, write_scripted_draft


@pytest.fixture(autouse=True)
def meeting_id(library, monkeypatch):
    monkeypatch.setattr("minutary_app.cli.main.configure_logging", lambda: None)
    return store_meeting_with_actions(library)


def run_actions(*arguments):
    return CliRunner().invoke(app, ["actions", *arguments])


def list_field(field_name, *arguments):
    return [row[field_name] for row in json.loads(run_actions("--json", *arguments).stdout)]


def test_json_has_current_names_and_resolved_dates():
    rows = json.loads(run_actions("--json").stdout)
    assert [[row[name] for name in ("meeting", "text", "owner", "due", "done", "reviewed")] for row in rows] == [
        [1, DRAFTED_ACTION_TEXT, "Bo", "2020-03-06", False, False],
        [1, TYPED_ACTION_TEXT, "Ann", None, False, True],
    ]
    assert list_field("owner", "--owner", "ann") == ["Ann"]


@pytest.mark.parametrize(("date_text", "expected_due"), [("2020-03-09", "2020-03-13"), ("last spring", None)])
def test_due_date_follows_meeting_date(library, date_text, expected_due):
    apply_minutes_edit(library, 1, SetHeaderField(HeaderField.DATE, date_text))
    assert list_field("due", "--owner", "Bo") == [expected_due]


def test_done_state_survives_new_draft_and_can_be_undone(library):
    short_id = run_actions().stdout.split()[0]
    assert list_field("owner", "--open", "--done", short_id) == ["Ann"]
    write_scripted_draft(library)
    assert list_field("done") == [True, False]
    assert list_field("done", "--reopen", short_id) == [False, False]


def test_unknown_id_changes_nothing():
    result = run_actions("--done", list_field("id")[0], "--done", "xyz")
    assert (result.exit_code, result.stderr) == (1, "The ID 'xyz' must match one action, but matches 0.\n")
    assert list_field("done") == [False, False]


def test_dismissed_and_trashed_actions_are_omitted(library):
    update_item(library, "call the owner", status=ItemStatus.DISMISSED)
    assert list_field("owner") == ["Ann"]
    library.set_trashed(1, True)
    assert list_field("owner") == []


def test_csv_escapes_formulas():
    rows = csv.DictReader(run_actions("--format", "csv").stdout.splitlines())
    assert [(row["text"], row["due"]) for row in rows] == [
        (DRAFTED_ACTION_TEXT, "2020-03-06"),
        (f"'{TYPED_ACTION_TEXT}", ""),
    ]


def test_calendar_has_todo_for_each_action(library):
    update_item(library, "lease", is_done=True)
    todos = Calendar.from_ical(run_actions("--format", "ics").stdout_bytes).todos
    assert [(todo["summary"], todo.DUE, todo["status"]) for todo in todos] == [
        (DRAFTED_ACTION_TEXT, date(2020, 3, 6), "NEEDS-ACTION"),
        (f"{TYPED_ACTION_TEXT} (Ann)", None, "COMPLETED"),
    ]
