"""The libraries in `tests/libraries` were written by the versions that released their formats.

`0002-minutes` has every kind of value that minutes could hold, and `0003` is that library with one more meeting.
"""

import ast
import json
import re
import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from minutary_app.library import migrations, schema
from minutary_app.library.meetings import Library
from minutary_app.library.records import Request
from minutary_app.minutes.document import Due, HeaderField, MinutesItem, Owner, format_header
from minutary_app.minutes.edits import SetHeaderField
from minutary_app.minutes.storage import apply_minutes_edit, load_minutes
from minutary_engine.summarization.items import ItemKind, TimeSpan
from support.libraries import (
    RELEASED_LIBRARIES_DIRECTORY,
    compute_exports,
    copy_released_library,
    execute_sql,
    is_database_intact,
    read_all_bytes,
    read_expected_exports,
)
from support.transcripts import PLANNING_TRANSCRIPT

RICH_LIBRARY_NAMES = ["0002-minutes", "0003"]


@pytest.fixture(params=RICH_LIBRARY_NAMES)
def rich_library(request, tmp_path):
    return Library(copy_released_library(request.param, tmp_path / "copy"))


def find_item_by_text(library, meeting_id, text):
    [item] = [item for item in load_minutes(library, meeting_id).items if item.text == text]
    return item


def convert_to_format_0002(minutes):
    """Return `minutes` as the JSON object of format 0002, without the title and the owners."""
    items = [
        {"kind": item.kind, "text": item.text, "moment": item.moment, "due": item.due_text, "state": item.status}
        for item in minutes.items
    ]
    return {
        "date": minutes.date_text,
        "place": minutes.location,
        "present": "".join(attendee.name + attendee.separator for attendee in minutes.attendees),
        "apologies": minutes.apologies,
        "next_meeting": minutes.next_meeting,
        "items": items,
        "suggested": minutes.has_suggestions,
    }


def is_compared_name(name, _type, _parent_names):
    """The full-text index and its shadow tables are not in the schema's metadata."""
    return not re.fullmatch("search(_.*)?", str(name))


def test_migrations_produce_schema(library):
    with library.database.open_transaction() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": is_compared_name})
        assert compare_metadata(context, schema.metadata) == []
        assert context.get_current_revision() == schema.REVISION


def test_migrations_import_nothing_from_application():
    imported_modules = set()
    for path in Path(migrations.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported_modules.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                imported_modules.add("minutary_app" if node.level else node.module)
    assert "alembic" in imported_modules
    assert [name for name in imported_modules if name.startswith("minutary")] == []


def test_every_released_library_is_tested_and_includes_current_format():
    names = {path.name for path in RELEASED_LIBRARIES_DIRECTORY.iterdir()}
    assert names == {"0002", *RICH_LIBRARY_NAMES}
    assert schema.REVISION in names


def test_minimal_0002_library_opens_whole(tmp_path):
    library = Library(copy_released_library("0002", tmp_path / "copy"))
    [meeting] = library.meetings()
    expected_texts = [segment.text for segment in PLANNING_TRANSCRIPT.segments]
    assert [segment.text for segment in library.transcript(1).segments] == expected_texts
    assert meeting.speakers == ("Speaker 1", "张伟")
    assert meeting.audio[0].read_bytes() == b"sound"
    [item] = load_minutes(library, 1).items
    assert item == MinutesItem(ItemKind.DECISION, "Take it", (TimeSpan(20, 26),), id=item.id)
    assert library.people.find_person("张伟").sample_count == 1
    assert library.glossary.list_terms() == ["Zentryx"]
    assert len(library.search("预算")) == 1


@pytest.mark.parametrize("name", RICH_LIBRARY_NAMES)
def test_released_library_exports_as_before(name, tmp_path):
    library = Library(copy_released_library(name, tmp_path / "copy"))
    expected_exports = read_expected_exports(name)
    assert compute_exports(library, expected_exports) == expected_exports
    assert is_database_intact(library.home)


def test_migration_keeps_values_that_exports_omit(tmp_path):
    home = copy_released_library("0002-minutes", tmp_path / "copy")
    old_rows = execute_sql(home, "SELECT meeting_id, page FROM minutes")
    library = Library(home)
    assert len(old_rows) == 5
    for meeting_id, page_json in old_rows:
        page = json.loads(page_json)
        del page["title"]
        has_owners = [bool(item.pop("owner")) for item in page["items"]]
        minutes = load_minutes(library, meeting_id)
        assert convert_to_format_0002(minutes) == page
        assert [bool(item.owner) for item in minutes.items] == has_owners


def test_migration_replaces_lone_surrogate(tmp_path):
    home = copy_released_library("0002", tmp_path / "copy")
    execute_sql(home, r"UPDATE minutes SET page = replace(page, 'Take it', 'Take \ud83d it')")
    assert [item.text for item in load_minutes(Library(home), 1).items] == ["Take ? it"]


def test_failed_migration_leaves_old_format(tmp_path):
    home = copy_released_library("0002-minutes", tmp_path / "copy")
    execute_sql(home, "UPDATE minutes SET page = 'not JSON' WHERE meeting_id = 6")
    with closing(sqlite3.connect(home / "library.sqlite")) as connection:
        query = "SELECT sql FROM sqlite_master"
        old_schema = connection.execute(query).fetchall()
        with pytest.raises(json.JSONDecodeError):
            Library(home)
        assert connection.execute(query).fetchall() == old_schema


def test_deleted_meeting_leaves_no_text_in_migrated_database_or_its_backup(tmp_path):
    library = Library(copy_released_library("0002-minutes", tmp_path / "copy"))
    assert b"when the paint is dry" in read_all_bytes(library.home / "backups")
    (library.home / "expected_exports.json").unlink()
    library.delete(1)
    assert b"when the paint is dry" not in read_all_bytes(library.home)


def test_differing_titles_both_survive(rich_library):
    assert rich_library.meeting(1).title == "rec_0012"
    assert load_minutes(rich_library, 1).custom_heading == "14th meeting of the board"


def test_clearing_custom_heading_leaves_meeting_title(rich_library):
    minutes = apply_minutes_edit(rich_library, 1, SetHeaderField(HeaderField.TITLE, "")).minutes
    assert format_header(minutes, rich_library.meeting(1))[HeaderField.TITLE] == "rec_0012"


def test_equal_titles_become_one(rich_library):
    assert load_minutes(rich_library, 2).custom_heading == ""


def test_only_iso_date_becomes_meeting_date(rich_library):
    assert rich_library.meeting(2).date.astimezone().date() == date(2026, 11, 30)
    assert rich_library.meeting(1).date == rich_library.meeting(1).added


def test_attendee_text_becomes_names(rich_library):
    assert rich_library.meeting(1).attendees == ("Ann Lee (chair, acting)", "张伟", "Bo and Cy")


def test_only_iso_due_text_becomes_date(rich_library):
    due_dates = {item.due.text: item.due.date for item in load_minutes(rich_library, 1).items if item.due}
    assert due_dates.pop("2027-03-15") == date(2027, 3, 15)
    assert set(due_dates.values()) == {None}


def test_owners_and_attendees_follow_renaming(rich_library):
    rich_library.people.name_speaker(1, "Speaker 1", "Eve")
    rich_library.people.rename("Ann Lee", "Ann Park")
    assert find_item_by_text(rich_library, 1, "Draft the budget").owner_name == "Eve"
    assert find_item_by_text(rich_library, 1, "Sign the lease").owner_name == "Ann Park"
    assert rich_library.meeting(2).attendees == ("Ann Park", "Bo")


def test_items_are_stored_under_preceding_topic(rich_library):
    query = """
        SELECT item.text FROM minutes_items AS item JOIN minutes_items AS topic ON topic.id = item.topic_id
        WHERE topic.text = '预算' ORDER BY item.position"""
    assert execute_sql(rich_library.home, query) == [("Who pays?\nAnd when?",), ("Has no moment",)]


def test_queued_meeting_keeps_request(rich_library):
    assert rich_library.meeting(6).request == Request(
        sources=["/recordings/waiting.m4a"], speakers=3, attendees=["Ann Lee", "Bo"], language="de", engine="fast"
    )


def test_0003_library_keeps_values_new_in_that_format(tmp_path):
    library = Library(copy_released_library("0003", tmp_path / "copy"))
    assert library.meeting(7).request == Request(speakers=2, attendees=["Ann Lee"], language="en")
    assert find_item_by_text(library, 7, "Call the owner") == MinutesItem(
        ItemKind.ACTION,
        "Call the owner",
        evidence=(TimeSpan(30, 36), TimeSpan(10, 16)),
        owner=Owner("Ann Lee"),
        due=Due("Friday", date(2027, 1, 8)),
        is_done=True,
        id="0" * 32,
    )
