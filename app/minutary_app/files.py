"""Atomic file writes, and the removal of the temporary files that a killed write leaves behind."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from platformdirs import user_data_path

from minutary_engine.durability import sync_file
from minutary_engine.errors import MinutaryError

if sys.platform != "win32":
    import fcntl

DRAFT_RECORDS_DIRECTORY_NAME = "drafts"  # Has a file for each write in progress, which names its directory.


class FileWriteError(MinutaryError):
    """A file cannot be written."""


def get_data_directory() -> Path:
    """Return the directory of the settings and, by default, of the library."""
    return Path(os.environ.get("MINUTARY_HOME") or user_data_path("minutary", appauthor=False)).expanduser()


def check_writable(path: Path, *, overwrite: bool) -> None:
    """Create the parent directory, and fail if `path` exists unless `overwrite`. Call this before long work."""
    with _translate_write_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and not overwrite:
            raise FileWriteError(f"{path} exists already; add --overwrite to replace it.")


@contextmanager
def write_atomically(path: Path, *, overwrite: bool) -> Iterator[Path]:
    """Yield a temporary path, which is renamed to `path` if the block succeeds and removed if it fails."""
    check_writable(path, overwrite=overwrite)
    draft_id = uuid4().hex
    temporary_path = _format_draft_path(path.parent, draft_id)
    with _record_draft(path.parent, draft_id), _translate_write_errors(path):
        try:
            yield temporary_path
            replace_durably(temporary_path, path)
        finally:
            temporary_path.unlink(missing_ok=True)


def save_file(path: Path, content: bytes, *, overwrite: bool = False, mode: int = 0o666) -> None:
    """Write `content` to `path` atomically and durably. The umask applies to `mode`."""
    with write_atomically(path, overwrite=overwrite) as temporary_path:
        temporary_path.touch(mode)
        with temporary_path.open("wb") as file:
            file.write(content)
            sync_file(file)


def replace_durably(source_path: Path, target_path: Path) -> None:
    source_path.replace(target_path)
    sync_directory(target_path.parent)


def sync_directory(directory: Path) -> None:
    """Make renames and removals in `directory` survive a power failure, where the system supports that."""
    with suppress(OSError):
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def remove_abandoned_drafts() -> None:
    """Remove the temporary file of each `write_atomically` whose process was killed, if its directory is in reach."""
    for record_path in (get_data_directory() / DRAFT_RECORDS_DIRECTORY_NAME).glob("*"):
        with suppress(OSError):  # Such as the lock of a write that is still in progress.
            if sys.platform == "win32":
                record_path.rename(record_path)  # Fails while the file is open.
            with record_path.open("rb") as file:
                _lock_file(file.fileno())
                directory = Path(os.fsdecode(file.read()))
            if directory.is_dir():
                _format_draft_path(directory, record_path.name).unlink(missing_ok=True)
                record_path.unlink()


def _format_draft_path(directory: Path, draft_id: str) -> Path:
    return directory / f".{draft_id}.draft"


@contextmanager
def _record_draft(directory: Path, draft_id: str) -> Iterator[None]:
    """Keep a locked record for `remove_abandoned_drafts`. The write goes ahead even if that is impossible."""
    record_path = get_data_directory() / DRAFT_RECORDS_DIRECTORY_NAME / draft_id
    try:
        with ExitStack() as resources:
            with suppress(OSError):
                record_path.parent.parent.mkdir(0o700, parents=True, exist_ok=True)
                record_path.parent.mkdir(0o700, exist_ok=True)
                file = resources.enter_context(record_path.open("wb", buffering=0))
                _lock_file(file.fileno())
                file.write(os.fsencode(directory.absolute()))
            yield
    finally:
        with suppress(OSError):
            record_path.unlink()


def _lock_file(descriptor: int) -> None:
    """Importing `filelock` for this would add 80 ms to every export."""
    if sys.platform != "win32":
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def _translate_write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileWriteError(f"{path} cannot be written: {error.strerror}.") from error
