"""Plain SQLite access to a library database of any format, on storage that may be full or read-only."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from minutary_app.library.errors import DamagedDatabaseError, LibraryError
from minutary_app.library.schema import REVISION
from minutary_engine.durability import sync_file

BUSY_TIMEOUT_SECONDS = 30
JOURNAL_SUFFIXES = ("-wal", "-journal")
SHARED_MEMORY_ERROR_NAMES = ("SQLITE_IOERR_SHMOPEN", "SQLITE_IOERR_SHMSIZE", "SQLITE_IOERR_SHMMAP")
# `user_version` is the flag that `compact_if_requested` reads. It is committed with the deletion that sets it.
REQUEST_COMPACTION_STATEMENT = "PRAGMA user_version = 1"
WRITER_PRAGMAS = (
    "foreign_keys = ON",
    "secure_delete = ON",
    "synchronous = FULL",
    "fullfsync = ON",  # On macOS, plain fsync leaves data in the drive's cache.
)


def connect_database(path: Path) -> sqlite3.Connection:
    """Open the existing file `path` in autocommit mode."""
    if not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)):
        journal_paths = [path.with_name(path.name + suffix) for suffix in JOURNAL_SUFFIXES]
        has_journal = any(journal.exists() and journal.stat().st_size for journal in journal_paths)
        # `immutable` needs no shared memory file, but would ignore a journal.
        return _connect(path, "mode=ro" if has_journal else "mode=ro&immutable=1", WRITER_PRAGMAS)
    try:
        return _connect(path, "mode=rw", WRITER_PRAGMAS)
    except sqlite3.Error as error:
        if error.sqlite_errorname not in SHARED_MEMORY_ERROR_NAMES:
            raise
    # The disk has no space for the shared memory file. An exclusive connection keeps that index on the heap.
    return _connect(path, "mode=rw", ("locking_mode = EXCLUSIVE", *WRITER_PRAGMAS))


@contextmanager
def open_database(path: Path) -> Iterator[sqlite3.Connection]:
    """Yield a connection to `path`, which must be a library of a supported format."""
    with closing(connect_database(path)) as connection:
        read_revision(connection, path)
        yield connection


def read_revision(connection: sqlite3.Connection, path: Path) -> str:
    """Return the format. Raise `LibraryError` if there is none, or if it is newer than `REVISION`."""
    revision = None
    if connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").fetchall():
        revision = connection.execute("SELECT max(version_num) FROM alembic_version").fetchall()[0][0]
    if not revision:
        raise DamagedDatabaseError(f"{path} is empty; restore a backup, or delete it to start a new library.")
    if revision > REVISION:
        raise LibraryError(f"The library in {path.parent} was made by a newer Minutary; update to open it.")
    return str(revision)


def check_integrity(path: Path) -> None:
    """Raise `DamagedDatabaseError` unless the pages, indexes and foreign keys of `path` are consistent."""
    with open_database(path) as connection:
        has_valid_pages = connection.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)]
        if not has_valid_pages or connection.execute("PRAGMA foreign_key_check").fetchall():
            raise DamagedDatabaseError(f"The database in {path.parent} is damaged.")


def copy_database(source_path: Path, target_path: Path) -> None:
    """Write a consistent copy without free pages. It is incomplete until this returns."""
    target_path.touch(0o600)
    os.truncate(target_path, 0)
    with open_database(source_path) as connection:
        connection.execute("VACUUM INTO CAST(? AS TEXT)", [os.fsencode(target_path)])
    with target_path.open("r+b") as file:
        sync_file(file)


def remove_database(path: Path) -> None:
    for suffix in (*JOURNAL_SUFFIXES, "-shm", ""):
        path.with_name(path.name + suffix).unlink(missing_ok=True)


def is_compaction_requested(connection: sqlite3.Connection) -> bool:
    return connection.execute("PRAGMA user_version").fetchall() != [(0,)]


def compact_if_requested(connection: sqlite3.Connection) -> None:
    """Rewrite the index, the file and its log. Despite `secure_delete`, each can retain copies of deleted rows."""
    if not is_compaction_requested(connection):
        return
    if connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'search'").fetchall():
        connection.execute("INSERT INTO search (search) VALUES ('optimize')")
    connection.execute("VACUUM")
    [(is_blocked, _log_pages, _copied_pages)] = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
    if is_blocked:
        raise LibraryError("Another program is reading the database, so its write-ahead log cannot be erased.")
    connection.execute("PRAGMA user_version = 0")


def _connect(path: Path, uri_parameters: str, pragmas: tuple[str, ...]) -> sqlite3.Connection:
    # `Path.as_uri` would break Windows' UNC paths.
    quoted_path = str(path).replace("%", "%25").replace("?", "%3F").replace("#", "%23")
    uri = f"file:{quoted_path}?{uri_parameters}"
    connection = sqlite3.connect(uri, timeout=BUSY_TIMEOUT_SECONDS, isolation_level=None, uri=True)
    try:
        for pragma in pragmas:
            connection.execute(f"PRAGMA {pragma}")
    except sqlite3.Error:
        connection.close()  # Windows cannot move a damaged file aside while it is open.
        raise
    return connection
