"""Finds the identifiers of a person's voice, in the library and in its backups."""

import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from minutary_app.library.connections import open_database
from minutary_app.library.erasure.rows import read_consents
from minutary_app.library.erasure.tombstones import Tombstone, TombstoneKind, hash_sample
from minutary_app.library.errors import STORAGE_ERRORS
from minutary_app.library.inventory import DATABASE_FILE_NAME


def create_voice_tombstones(home: Path, backup_directories: Iterable[Path], name_key: str) -> list[Tombstone]:
    """Return tombstones for the person who has `name_key` in the library, and for those who have it only in a backup.

    Someone who has that name in a backup, but another name in the library, is not included.
    """
    with open_database(home / DATABASE_FILE_NAME) as connection:
        known_consents = {consent for consents in read_consents(connection).values() for consent in consents}
        tombstones = _find_voice(connection, name_key)
    for backup_directory in backup_directories:
        with suppress(*STORAGE_ERRORS), open_database(backup_directory / DATABASE_FILE_NAME) as connection:
            for tombstone in _find_voice(connection, name_key):
                if known_consents.isdisjoint(tombstone.consents):
                    tombstones.append(tombstone)
    return tombstones


def _find_voice(connection: sqlite3.Connection, name_key: str) -> list[Tombstone]:
    """Return one tombstone, or none if nobody with `name_key` has consented."""
    query = "SELECT id FROM people WHERE key = ? AND consent IS NOT NULL"
    tombstones = []
    for (person_id,) in connection.execute(query, [name_key]).fetchall():
        sample_rows = connection.execute("SELECT sound FROM samples WHERE person_id = ?", [person_id])
        sample_hashes = tuple(hash_sample(audio) for (audio,) in sample_rows)
        consents = tuple(read_consents(connection)[person_id])
        tombstones.append(Tombstone(kind=TombstoneKind.VOICE, consents=consents, sample_hashes=sample_hashes))
    return tombstones
