"""The user's terms, and the corrections that are candidates for terms."""

import hashlib
from collections.abc import Iterable

from sqlalchemy import delete, func, select
from sqlalchemy.dialects.sqlite import insert

from minutary_app.library.database import Database
from minutary_app.library.errors import LibraryError
from minutary_app.library.names import normalize_text
from minutary_app.library.schema import corrections, terms
from minutary_engine.hints import MAX_TERM_COUNT

MAX_TERM_LENGTH = 60
MIN_CORRECTION_LENGTH = 2
MIN_CORRECTION_COUNT = 2  # A correction is offered as a term once it has been made this often.


class Glossary:
    def __init__(self, database: Database) -> None:
        self._database = database

    def list_terms(self) -> list[str]:
        with self._database.open_transaction() as connection:
            return sorted(connection.scalars(select(terms.c.text)), key=str.casefold)

    def add_terms(self, texts: Iterable[str]) -> None:
        with self._database.open_transaction(write=True) as connection:
            for text in _normalize_terms(texts):
                connection.execute(insert(terms).values(text=text).on_conflict_do_nothing())
            if connection.execute(select(func.count()).select_from(terms)).scalar_one() > MAX_TERM_COUNT:
                raise LibraryError(f"The glossary holds at most {MAX_TERM_COUNT} terms.")

    def remove_terms(self, texts: Iterable[str]) -> None:
        """Remove the terms, and never offer them again."""
        with self._database.open_transaction(write=True) as connection:
            for text in _normalize_terms(texts):
                connection.execute(delete(terms).where(terms.c.text == text))
                statement = insert(corrections).values(sha256=_hash_phrase(text), occurrence_count=0, is_declined=True)
                connection.execute(statement.on_conflict_do_update(set_={"is_declined": True}))

    def record_correction(self, text: str) -> bool:
        """Count that the user typed `text` over other words. Return whether it should now be offered as a term."""
        if not MIN_CORRECTION_LENGTH <= len(text) <= MAX_TERM_LENGTH:
            return False
        statement = insert(corrections).values(sha256=_hash_phrase(text), occurrence_count=1, is_declined=False)
        statement = statement.on_conflict_do_update(set_={"occurrence_count": corrections.c.occurrence_count + 1})
        with self._database.open_transaction(write=True) as connection:
            row = connection.execute(statement.returning(corrections)).one()
            is_listed = connection.scalar(select(terms.c.text).where(terms.c.text == text)) is not None
        return row.occurrence_count >= MIN_CORRECTION_COUNT and not row.is_declined and not is_listed


def _normalize_terms(texts: Iterable[str]) -> list[str]:
    """Return the non-empty `texts` as they are stored. Raise `LibraryError` if one cannot be a term."""
    normalized_texts = [text for text in map(normalize_text, texts) if text]
    if any(len(text) > MAX_TERM_LENGTH or not text.isprintable() for text in normalized_texts):
        raise LibraryError(f"A term has at most {MAX_TERM_LENGTH} characters, all printable.")
    return normalized_texts


def _hash_phrase(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
