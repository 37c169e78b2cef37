"""Interprocess file locks. The operating system releases them when their process ends, even if it is killed."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from minutary_app.library.errors import BusyError


@contextmanager
def hold_file_lock(
    path: Path, timeout_seconds: float | None = None, busy_message: str = "Another Minutary is working on this meeting."
) -> Iterator[None]:
    """Hold the lock `path`, or raise `BusyError` after `timeout_seconds`. None waits without limit."""
    from filelock import FileLock, Timeout  # Imports asyncio, which would slow the start of simple commands.

    lock = FileLock(path, timeout=-1 if timeout_seconds is None else timeout_seconds, mode=0o600)
    try:
        lock.acquire()
    except Timeout:
        raise BusyError(busy_message) from None
    try:
        yield
    finally:
        lock.release()
