"""The library's exceptions."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from minutary_engine.errors import MinutaryError


class LibraryError(MinutaryError):
    """An operation failed. The library is unchanged, unless the message says otherwise."""


class DamagedDatabaseError(LibraryError):
    """A database is empty, or fails its integrity check."""


class MissingLibraryError(LibraryError):
    """A directory that should have a library has none, most likely because its drive is not connected."""


class BusyError(LibraryError):
    """Another process is working on the meeting."""


class SampleError(LibraryError):
    """A voice sample would give a poor or wrong voiceprint. Nothing has been stored."""


class SuspectSampleError(SampleError):
    """A voice sample seems to be of another person. The user may override this."""


STORAGE_ERRORS = (OSError, DBAPIError, sqlite3.Error, MinutaryError)  # All that accessing a library can raise.


@contextmanager
def translate_storage_errors(library_directory: Path) -> Iterator[None]:
    """Convert file system and database errors to a `LibraryError` that names `library_directory`."""
    try:
        yield
    except (OSError, DBAPIError, sqlite3.Error) as error:
        reason = describe_storage_error(error)
        raise LibraryError(f"The library in {library_directory} cannot be used: {reason}.") from error


def describe_storage_error(error: BaseException) -> str:
    """Return the reason that the operating system or SQLite gave."""
    cause = _find_root_cause(error)
    return str(getattr(cause, "strerror", None) or cause).removesuffix(".")


def is_corruption_error(error: BaseException) -> bool:
    """Return whether `error` was caused by a corrupt database file."""
    cause = _find_root_cause(error)
    error_name = getattr(cause, "sqlite_errorname", "")
    return isinstance(cause, DamagedDatabaseError) or error_name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def _find_root_cause(error: BaseException) -> BaseException:
    return error if error.__cause__ is None else _find_root_cause(error.__cause__)
