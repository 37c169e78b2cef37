"""The audio directory. Each file in it belongs to a stored meeting, or has a marker file while it is in transition."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from minutary_app.library.connections import open_database
from minutary_app.library.errors import LibraryError, translate_storage_errors
from minutary_app.library.inventory import AUDIO_DIRECTORY_NAME, DATABASE_FILE_NAME, MARKER_SUFFIX
from minutary_app.library.locks import hold_file_lock


class TrackStore:
    def __init__(self, home: Path) -> None:
        self.directory = home / AUDIO_DIRECTORY_NAME
        self._home = home

    @contextmanager
    def create_track(self, suffix: str = ".flac") -> Iterator[Path]:
        """Yield an empty file, which is removed at the end unless a meeting has been stored with it."""
        with self._hold_marker(f"{uuid4().hex}{suffix}", timeout_seconds=None) as track_path:
            track_path.touch(0o600)
            yield track_path

    def mark_pending(self, file_name: str) -> None:
        """Have `remove_orphaned_tracks` remove the file, unless a meeting then refers to it."""
        self._get_marker_path(file_name).touch(0o600)

    def remove_orphaned_tracks(self) -> None:
        """A file without a marker is kept even if the database does not know it."""
        for marker_path in self.directory.glob(f"*{MARKER_SUFFIX}"):
            with suppress(LibraryError), self._hold_marker(marker_path.stem, timeout_seconds=0):
                pass

    def is_referenced(self, file_name: str) -> bool:
        with open_database(self._home / DATABASE_FILE_NAME) as connection:
            return bool(connection.execute("SELECT 1 FROM tracks WHERE file = ?", [file_name]).fetchall())

    @contextmanager
    def _hold_marker(self, file_name: str, timeout_seconds: float | None) -> Iterator[Path]:
        """Mark a track, and remove it afterwards if no meeting refers to it.

        The marker is also a lock. If the process is killed, the unlocked marker identifies the track as an orphan.
        """
        track_path = self.directory / file_name
        marker_path = self._get_marker_path(file_name)
        with translate_storage_errors(self._home), ExitStack() as lock_stack:
            lock_stack.enter_context(hold_file_lock(marker_path, timeout_seconds))
            try:
                yield track_path
            finally:
                if not self.is_referenced(file_name):
                    track_path.unlink(missing_ok=True)
                lock_stack.close()  # Windows cannot remove an open file.
                with suppress(OSError):
                    marker_path.unlink()

    def _get_marker_path(self, file_name: str) -> Path:
        return self.directory / f"{file_name}{MARKER_SUFFIX}"
