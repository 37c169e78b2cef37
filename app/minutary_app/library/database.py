"""Creates the SQLite file, runs transactions, and migrates older formats."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, NullPool, Table, create_engine, insert

from minutary_app.files import replace_durably
from minutary_app.library.connections import (
    REQUEST_COMPACTION_STATEMENT,
    connect_database,
    copy_database,
    read_revision,
    remove_database,
)
from minutary_app.library.errors import translate_storage_errors
from minutary_app.library.inventory import BACKUPS_DIRECTORY_NAME, DATABASE_FILE_NAME, DRAFT_SUFFIX
from minutary_app.library.locks import hold_file_lock
from minutary_app.library.schema import REVISION
from minutary_app.library.search_text import build_index_text


class Database:
    """Any number of threads and processes may use one file. No connection outlives its transaction."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._engine = _create_engine(path)
        with translate_storage_errors(path.parent):
            if self._read_revision() != REVISION:
                with hold_file_lock(path.with_suffix(".lock")):
                    self._create_or_upgrade()

    @contextmanager
    def open_transaction(self, *, write: bool = False) -> Iterator[Connection]:
        """Yield a connection with a consistent snapshot. Writes are committed atomically and durably at the end."""
        with translate_storage_errors(self._path.parent), self._engine.begin() as connection:
            if write:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")  # A copy, such as a backup, has another mode.
            connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
            yield connection

    def _read_revision(self) -> str | None:
        """Return None if the file does not exist."""
        if not self._path.exists():
            return None
        with closing(connect_database(self._path)) as connection:
            return read_revision(connection, self._path)

    def _create_or_upgrade(self) -> None:
        """A new file gets its name once it is complete, so an empty one is always a sign of damage."""
        revision = self._read_revision()  # Another process may have held the lock first.
        if revision is None:
            draft_path = self._path.with_suffix(DRAFT_SUFFIX)
            remove_database(self._path)  # A stale log would corrupt the new file.
            remove_database(draft_path)
            draft_path.touch(0o600)  # SQLite gives the write-ahead log the same mode.
            migrate_database(draft_path)
            replace_durably(draft_path, self._path)
        elif revision != REVISION:
            backup_path = self._path.parent / BACKUPS_DIRECTORY_NAME / f"format-{revision}" / DATABASE_FILE_NAME
            backup_path.parent.parent.mkdir(0o700, exist_ok=True)
            backup_path.parent.mkdir(0o700, exist_ok=True)
            draft_path = backup_path.with_suffix(DRAFT_SUFFIX)
            remove_database(draft_path)
            try:
                copy_database(self._path, draft_path)
                replace_durably(draft_path, backup_path)
            finally:
                remove_database(draft_path)
            migrate_database(self._path, needs_compaction=True)  # Older versions left deleted words in the file.


def migrate_database(path: Path, *, needs_compaction: bool = False) -> None:
    """Run all pending migrations in one transaction."""
    from alembic import command, config  # Slow to import, and rarely needed.

    alembic_config = config.Config()
    alembic_config.set_main_option("script_location", "minutary_app.library:migrations")
    # The index must suit this version's queries, so migrations get the current normalization and keep no copy.
    alembic_config.attributes["build_index_text"] = build_index_text
    with _create_engine(path).begin() as connection:
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        alembic_config.attributes["connection"] = connection
        command.upgrade(alembic_config, "head")
        if needs_compaction:
            request_compaction(connection)


def request_compaction(connection: Connection) -> None:
    """Have the file rewritten at the next start, because this transaction removes words or voice samples."""
    connection.exec_driver_sql(REQUEST_COMPACTION_STATEMENT)


def insert_rows(connection: Connection, table: Table, rows: list[dict[str, Any]]) -> list[int]:
    """Insert `rows`, and return their ids in the same order."""
    if not rows:
        return []
    statement = insert(table).returning(table.c.id, sort_by_parameter_order=True)
    return list(connection.scalars(statement, rows))


def _create_engine(path: Path) -> Engine:
    return create_engine("sqlite://", creator=partial(connect_database, path), poolclass=NullPool)
