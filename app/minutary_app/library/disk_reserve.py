"""A file that holds disk space in reserve, because recording a deletion needs space before the deletion frees any."""

import shutil
from contextlib import suppress
from pathlib import Path

from minutary_app.library.inventory import RESERVE_PATH

RESERVE_BYTES = 4_000_000  # The write-ahead log for deleting the text of a meeting of about four hours.
MIN_FREE_BYTES = 4 * RESERVE_BYTES


def create_reserve(home: Path) -> None:
    """Create the file if it is missing and the disk has ample space."""
    path = home / RESERVE_PATH
    with suppress(OSError):
        if not (path.exists() and path.stat().st_size == RESERVE_BYTES) and _has_ample_space(home):
            path.touch(0o600)
            path.write_bytes(bytes(RESERVE_BYTES))


def release_reserve_if_needed(home: Path) -> None:
    with suppress(OSError):
        if not _has_ample_space(home):
            (home / RESERVE_PATH).unlink()


def _has_ample_space(home: Path) -> bool:
    return shutil.disk_usage(home).free >= MIN_FREE_BYTES
