"""Keeps a language model's results for one meeting in the library, so that a draft can be resumed and updated."""

import hashlib
from collections import UserDict
from collections.abc import Iterator, Set
from contextlib import contextmanager
from typing import override

from sqlalchemy import Connection, delete, insert, select

from minutary_app.library.meetings import Library
from minutary_app.library.records import TranscriptVersion
from minutary_app.library.schema import minutes_cache, segments, speakers, transcripts
from minutary_app.library.transcripts import read_current_version


class DraftCache(UserDict[str, str]):
    """The store of a `CachedLanguageModel`.

    A result is written to the library only while the transcript is as `read_version` returned it. A result that
    paraphrases words which the user has erased in the meantime therefore stays in memory.
    """

    def __init__(self, library: Library, meeting_id: int) -> None:
        super().__init__()
        self._library = library
        self._meeting_id = meeting_id
        self._is_of_meeting = minutes_cache.c.meeting_id == meeting_id
        self._transcript_digest = b""
        with library.database.open_transaction() as connection:
            rows = connection.execute(select(minutes_cache).where(self._is_of_meeting))
            self.data.update({row.key: row.value for row in rows})

    def read_version(self) -> TranscriptVersion:
        with self._library.database.open_transaction() as connection:
            self._transcript_digest = self._compute_transcript_digest(connection)
            return read_current_version(connection, self._meeting_id)

    @contextmanager
    def open_transaction_if_current(self) -> Iterator[Connection | None]:
        """Yield a connection for writing, or None if the transcript's segments have changed since `read_version`."""
        with self._library.database.open_transaction(write=True) as connection:
            is_current = self._compute_transcript_digest(connection) == self._transcript_digest
            yield connection if is_current else None

    @override
    def __setitem__(self, key: str, value: str) -> None:
        self.data[key] = value
        with self.open_transaction_if_current() as connection:
            if connection:
                self._insert_rows(connection, {key})

    def keep_only(self, connection: Connection, keys: Set[str]) -> None:
        """Make `keys` the meeting's only entries in the library."""
        connection.execute(delete(minutes_cache).where(self._is_of_meeting))
        self._insert_rows(connection, keys)

    def _insert_rows(self, connection: Connection, keys: Set[str]) -> None:
        if rows := [{"meeting_id": self._meeting_id, "key": key, "value": self.data[key]} for key in keys]:
            connection.execute(insert(minutes_cache).prefix_with("OR REPLACE"), rows)

    def _compute_transcript_digest(self, connection: Connection) -> bytes:
        """Hash the rows as they are stored, which is much faster than parsing their words."""
        query = (
            select(segments.c.speaker_id, segments.c.words)
            .select_from(segments.join(speakers).join(transcripts))
            .where(transcripts.c.meeting_id == self._meeting_id, transcripts.c.current)
            .order_by(segments.c.id)
        )
        digest = hashlib.sha256()
        for speaker_id, words_json in connection.execute(query):
            digest.update(f"{speaker_id}{words_json}".encode())
        return digest.digest()
