"""The library survives SIGKILL at any point."""

import multiprocessing
import random
import shutil
import signal
import sqlite3
import time
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import count

import pytest
import soundfile
from alembic import command, config
from sqlalchemy import Engine, create_engine, event

from minutary_app.editing import retype_segment
from minutary_app.jobs.importing import import_meeting
from minutary_app.library.meetings import Library
from support.libraries import (
    compute_exports,
    copy_released_library,
    execute_sql,
    is_database_intact,
    read_expected_exports,
)
from support.speech import MEETING_SCRIPT, simulate_meeting
from support.transcripts import PLANNING_TRANSCRIPT, store_meeting

pytestmark = pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork and SIGKILL")

FORMAT_0001_ROWS = [
    "meetings VALUES (1, 'Old', '2027-01-01 09:00:00', 5, 'done', NULL, NULL, 0, 0, "
    """'{"names": [null], "call": false, "levels": []}', '[]', '[]')""",
    "transcripts VALUES (1, 1, 1, '2027-01-01 09:00:00', 'fast', 'en', '{}', '[]')",
    "speakers VALUES (1, 1, 'Speaker 1', NULL, NULL)",
    """segments VALUES (1, 1, 0, 'Hello.', '[["Hello.", 1, 2, 0.5]]')""",
]


@contextmanager
def fork_and_kill(function):
    """Call `function(send)` in a fork, yield the receiving end of `send`, and then kill the fork."""
    receiver, sender = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=function, args=[sender.send])
    process.start()
    try:
        yield receiver
    finally:
        process.kill()
        process.join()
    assert process.exitcode in (0, -signal.SIGKILL)


def run_until_killed(function, seconds):
    """Return the messages that `function(send)` sent before it was killed."""
    with fork_and_kill(function) as receiver:
        time.sleep(seconds)
    messages = []
    with suppress(EOFError):
        while receiver.poll():
            messages.append(receiver.recv())
    return messages


def create_format_0001_library(home):
    home.mkdir()
    alembic_config = config.Config()
    alembic_config.set_main_option("script_location", "minutary_app.library:migrations")
    with create_engine(f"sqlite:///{home}/library.sqlite").begin() as connection:
        alembic_config.attributes["connection"] = connection
        command.upgrade(alembic_config, "0001")
        for row in FORMAT_0001_ROWS:
            connection.exec_driver_sql(f"INSERT INTO {row}")


def dump_database(home):
    with closing(sqlite3.connect(home / "library.sqlite")) as connection:
        return list(connection.iterdump())


@contextmanager
def observe_migration_writes(callback):
    """Call `callback(sqlite_connection, statement)` after each statement that changes the schema or a row."""

    def handle_statement(_connection, cursor, statement, *_details):
        if statement.split()[0] in ("CREATE", "ALTER", "DROP", "INSERT", "UPDATE"):
            callback(cursor.connection, statement)

    event.listen(Engine, "after_cursor_execute", handle_statement)
    try:
        yield
    finally:
        event.remove(Engine, "after_cursor_execute", handle_statement)


def migrate_and_pause(home, write_index, send):
    """Open the library, and block after the migration's write `write_index`, having sent its state."""
    write_indices = count()

    def pause_at_write(sqlite_connection, statement):
        sqlite_connection.execute("PRAGMA cache_spill = 1")  # Uncommitted pages reach the disk, as in a large library.
        sqlite_connection.execute("PRAGMA cache_size = 1")
        if next(write_indices) == write_index:
            send((statement, sqlite_connection.in_transaction))
            signal.pause()

    with observe_migration_writes(pause_at_write):
        Library(home)


def retype_first_segment(library, text):
    edit = retype_segment(library.transcript(1).segments[0], text)
    library.replace_segments(1, edit.removed, edit.added)


def test_kill_during_editing_keeps_acknowledged_edits(library):
    def edit_forever(acknowledge):
        for counter in count(int(library.transcript(1).segments[0].text) + 1):
            retype_first_segment(library, str(counter))
            acknowledge(counter)

    store_meeting(library, PLANNING_TRANSCRIPT)
    retype_first_segment(library, "0")
    rng = random.Random(0)
    last_acknowledged = 0
    for _ in range(40):
        last_acknowledged = max([last_acknowledged, *run_until_killed(edit_forever, rng.uniform(0.02, 0.15))])
        assert is_database_intact(library.home)
        stored_text = library.transcript(1).segments[0].text
        assert int(stored_text) >= last_acknowledged
        assert library.search(f'"{stored_text}"')
    assert last_acknowledged > 0


def test_kill_inside_migration_rolls_back_and_next_start_completes_it(tmp_path):
    statements = []
    reference_home = copy_released_library("0002-minutes", tmp_path / "reference")
    original_dump = dump_database(reference_home)
    with observe_migration_writes(lambda _connection, statement: statements.append(statement)):
        Library(reference_home)
    assert "alembic_version" in statements[-1]
    expected_exports = read_expected_exports("0002-minutes")
    last_index = len(statements) - 1
    for write_index in [*range(0, last_index, last_index // 10), last_index]:
        home = copy_released_library("0002-minutes", tmp_path / str(write_index))
        with fork_and_kill(partial(migrate_and_pause, home, write_index)) as receiver:
            assert receiver.poll(60)
            statement, is_in_transaction = receiver.recv()
        assert statement == statements[write_index]
        assert is_in_transaction
        if write_index > 0:
            assert (home / "library.sqlite-wal").stat().st_size > 0
        assert dump_database(home) == original_dump
        assert dump_database(home / "backups" / "format-0002") == original_dump
        assert compute_exports(Library(home), expected_exports) == expected_exports
        assert is_database_intact(home)


def test_kill_at_random_time_of_upgrade_from_first_format_loses_nothing(tmp_path):
    """This also reaches the backup before the migration, and the commit after it."""
    create_format_0001_library(tmp_path / "original")
    shutil.copytree(tmp_path / "original", tmp_path / "reference")
    start_time = time.monotonic()
    Library(tmp_path / "reference")
    upgrade_seconds = time.monotonic() - start_time
    rng = random.Random(0)
    revisions_after_kill = set()
    for index in range(30):
        home = shutil.copytree(tmp_path / "original", tmp_path / str(index))
        run_until_killed(lambda _send, home=home: Library(home), rng.uniform(0, 1.5 * upgrade_seconds))
        assert is_database_intact(home)
        revisions_after_kill.update(execute_sql(home, "SELECT version_num FROM alembic_version")[0])
        assert [hit.segment.text for hit in Library(home).search("hello")] == ["Hello."]
        assert is_database_intact(home / "backups" / "format-0001")
    assert "0001" in revisions_after_kill
    assert "0002" not in revisions_after_kill  # All migrations are one transaction.


def test_kill_during_import_keeps_acknowledged_meetings_and_no_orphan(library, builtin_engine, tmp_path):
    def import_forever(acknowledge):
        while True:
            acknowledge(import_meeting(audio_path, library, builtin_engine).id)

    audio_path = simulate_meeting(MEETING_SCRIPT[3:4]).save(tmp_path / "a.wav")
    builtin_engine.load()
    start_time = time.monotonic()
    expected_transcript = library.transcript(import_meeting(audio_path, library, builtin_engine).id)
    import_seconds = time.monotonic() - start_time
    rng = random.Random(0)
    acknowledged_ids = set()
    for _ in range(30):
        acknowledged_ids.update(run_until_killed(import_forever, rng.uniform(0, 3 * import_seconds)))
        assert is_database_intact(library.home)
    meetings = Library().meetings()  # Opening cleans up after the kills.
    assert acknowledged_ids <= {meeting.id for meeting in meetings}
    for meeting in meetings:
        assert library.transcript(meeting.id) == expected_transcript
        assert soundfile.info(meeting.audio[0]).duration > 1
    assert set(library.tracks.directory.iterdir()) == {meeting.audio[0] for meeting in meetings}
