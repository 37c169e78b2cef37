"""Forces written data onto the storage medium."""

import os
import sys
from typing import IO


def sync_file(file: IO[bytes]) -> None:
    """Return once what was written to `file` would survive a power failure."""
    file.flush()
    if sys.platform == "darwin":
        import fcntl

        # On macOS, fsync leaves the data in the drive's own cache.
        try:
            fcntl.fcntl(file.fileno(), fcntl.F_FULLFSYNC)
        except OSError:  # Some file systems, such as SMB shares, support only fsync.
            os.fsync(file.fileno())
    else:
        os.fsync(file.fileno())
