import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings

import support
from minutary_app.editing import retype_segment
from minutary_app.library import schema
from minutary_app.library.errors import LibraryError
from minutary_app.library.meetings import Library
from minutary_app.minutes.document import HeaderField, MinutesItem, Owner
from minutary_app.minutes.edits import AddItem, EditBatch, SetHeaderField
from minutary_app.minutes.storage import apply_minutes_edit
from minutary_app.settings import Settings
from minutary_engine.summarization.items import ItemKind, TimeSpan
from minutary_engine.transcript import Segment, Word
from support.libraries import execute_sql, read_all_bytes
from support.transcripts import (
    GREETING_TRANSCRIPT,
    PLANNING_TRANSCRIPT,
    SHORT_FLAC_BYTES,
    TEXT_STRATEGY,
    TRANSCRIPT_STRATEGY,
    store_meeting,
)

STORE_MEETING_SCRIPT = """
from minutary_app.library.meetings import Library
from support.transcripts import store_meeting
store_meeting(Library())
"""
CRASH_DURING_IMPORT_SCRIPT = """
import os
from minutary_app.library.meetings import Library
with Library().tracks.create_track():
    os._exit(9)
"""


def count_rows(library):
    return sum(execute_sql(library.home, f"SELECT count(*) FROM {table}")[0][0] for table in schema.metadata.tables)


def run_script(script):
    return subprocess.call([sys.executable, "-c", script], cwd=Path(support.__file__).parents[1])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(title=TEXT_STRATEGY, transcript=TRANSCRIPT_STRATEGY)
def test_add_meeting_round_trips(library, title, transcript):
    meeting = store_meeting(library, transcript, title)
    reopened_library = Library(library.home)
    assert reopened_library.transcript(meeting.id) == transcript
    assert reopened_library.meetings()[-1] == meeting
    assert meeting.title == title


def test_add_meeting_stores_nothing_on_failure(library):
    invalid_segment = Segment("Speaker 1", (Word(None, 0, 1),))
    with pytest.raises(TypeError):
        store_meeting(library, replace(GREETING_TRANSCRIPT, segments=(*GREETING_TRANSCRIPT.segments, invalid_segment)))
    assert count_rows(library) == 0
    assert not list(library.tracks.directory.iterdir())


def test_delete_leaves_no_row_text_or_audio(library):
    meeting = store_meeting(library, title="Confidential")
    topic = MinutesItem(ItemKind.TOPIC, "Merger", (TimeSpan(0, 1),))
    action = MinutesItem(ItemKind.ACTION, "Acquire", (TimeSpan(1, 2),), Owner("Speaker 1"))
    edits = [AddItem(topic), AddItem(action), SetHeaderField(HeaderField.ATTENDEES, "Informant")]
    apply_minutes_edit(library, meeting.id, EditBatch(edits))
    library.delete(meeting.id)
    assert count_rows(library) == 0
    stored_bytes = read_all_bytes(library.home)
    for text in (b"Confidential", b"Hello", b"hello", b"Merger", b"Acquire", b"Informant"):
        assert text not in stored_bytes
    assert not meeting.audio[0].exists()


def test_deleted_meeting_id_is_not_reused(library):
    meeting = store_meeting(library)
    library.delete(meeting.id)
    assert store_meeting(library).id > meeting.id
    with pytest.raises(LibraryError, match="no meeting"):
        library.transcript(meeting.id)


def test_transcript_reports_id_beyond_sqlite_range_as_missing(library):
    with pytest.raises(LibraryError, match="no meeting"):
        library.transcript(10**30)


def test_replace_segments_updates_transcript_and_index(library):
    version = library.get_current_version(store_meeting(library, PLANNING_TRANSCRIPT).id)
    edit = retype_segment(PLANNING_TRANSCRIPT.segments[1], "The lease is high.")
    library.replace_segments(version.id, edit.removed, edit.added)
    assert library.transcript(1).segments == edit.apply_to(PLANNING_TRANSCRIPT.segments)
    assert len(library.search("lease")) == 1
    assert library.search("rent") == []


def test_replace_segments_rejects_stale_edit(library):
    version = library.get_current_version(store_meeting(library, PLANNING_TRANSCRIPT).id)
    edit = retype_segment(PLANNING_TRANSCRIPT.segments[1], "The lease is high.")
    library.replace_segments(version.id, edit.removed, edit.added)
    with pytest.raises(LibraryError, match="changed elsewhere"):
        library.replace_segments(version.id, edit.removed, ())


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX file modes")
def test_library_files_are_private_to_account(library):
    store_meeting(library)
    with library.database.open_transaction(write=True):  # The write-ahead log exists only meanwhile.
        paths = [library.home, *library.home.rglob("*")]
        assert [path for path in paths if path.stat().st_mode & 0o077] == []


def test_library_opens_after_move_to_path_with_url_characters(library, tmp_path):
    store_meeting(library)
    directory_name = "100% a?b#c" if os.name == "posix" else "100% ab#c"
    [meeting] = Library(library.home.rename(tmp_path / directory_name)).meetings()
    assert meeting.audio[0].read_bytes() == SHORT_FLAC_BYTES


def test_opening_removes_only_orphans_of_killed_imports(library):
    first_meeting = store_meeting(library)
    unknown_path = library.tracks.directory / "from-a-restored-backup.flac"
    unknown_path.touch()
    assert run_script(CRASH_DURING_IMPORT_SCRIPT) == 9
    assert len(list(library.tracks.directory.glob("*.flac"))) == 3
    with library.tracks.create_track() as pending_path:
        second_meeting = store_meeting(Library())
        expected_paths = {*first_meeting.audio, *second_meeting.audio, unknown_path, pending_path}
        assert set(library.tracks.directory.glob("*.flac")) == expected_paths


def test_concurrent_processes_create_and_fill_one_library():
    with ThreadPoolExecutor(4) as pool:
        exit_codes = list(pool.map(run_script, [STORE_MEETING_SCRIPT] * 4))
    assert exit_codes == [0] * 4
    assert [meeting.audio[0].read_bytes() for meeting in Library().meetings()] == [SHORT_FLAC_BYTES] * 4


def test_library_of_newer_format_is_rejected(library):
    execute_sql(library.home, "UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(LibraryError, match="newer Minutary"):
        Library()


def test_library_on_absent_drive_is_not_created_again(tmp_path):
    Settings(library=str(tmp_path / "drive" / "Minutary")).save()
    with pytest.raises(LibraryError, match="connect its drive"):
        Library()
    assert not (tmp_path / "drive").exists()


def test_corrupt_database_is_rejected_and_left_unchanged(library):
    content = b"not a database" * 100
    (library.home / "library.sqlite").write_bytes(content)
    with pytest.raises(LibraryError, match="not a database"):
        Library()
    assert (library.home / "library.sqlite").read_bytes() == content
