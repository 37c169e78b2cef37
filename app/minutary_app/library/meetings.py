"""The library: the entry point through which the window, the command line and Python programs access meetings."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import insert, select

from minutary_app.library import meeting_rows, schema, transcripts
from minutary_app.library.arguments import (
    validate_meeting_id,
    validate_path,
    validate_positive_integer,
    validate_seconds,
    validate_strings,
)
from minutary_app.library.database import Database
from minutary_app.library.disk_reserve import release_reserve_if_needed
from minutary_app.library.erasure.eraser import Eraser
from minutary_app.library.errors import (
    STORAGE_ERRORS,
    BusyError,
    LibraryError,
    MissingLibraryError,
    translate_storage_errors,
)
from minutary_app.library.filters import ALL_MEETINGS, MeetingFilter
from minutary_app.library.glossary import Glossary
from minutary_app.library.inventory import AUDIO_DIRECTORY_NAME, DATABASE_FILE_NAME, create_directories, is_track_name
from minutary_app.library.people import People
from minutary_app.library.queue import TranscriptionQueue
from minutary_app.library.records import Meeting, MeetingStatus, Request, SearchHit, TranscriptVersion
from minutary_app.library.search import search_segments
from minutary_app.library.tracks import TrackStore
from minutary_app.settings import EngineName, Settings, get_settings_path
from minutary_engine.text import replace_surrogates
from minutary_engine.tracks.layout import MONO_LAYOUT, TrackLayout
from minutary_engine.transcript import Seconds, Segment, Transcript


class Library:
    """Opens or creates the library in the directory `home`, which by default comes from the settings.

    Opening runs `eraser.run_cleanup`, unless the caller must start quickly and passes `cleanup=False`.
    """

    def __init__(self, home: str | Path | None = None, *, create: bool = True, cleanup: bool = True) -> None:
        self.home = resolve_home(home)
        with translate_storage_errors(self.home):
            if not (self.home / DATABASE_FILE_NAME).exists():
                # The window creates a library before it stores its directory in the settings.
                _check_library_is_new(self.home, must_exist=not create or (not home and bool(Settings.load().library)))
                create_directories(self.home)
            self.database = Database(self.home / DATABASE_FILE_NAME)
        self.tracks = TrackStore(self.home)
        self.queue = TranscriptionQueue(self.database, self.home)
        self.eraser = Eraser(self.home)
        self.glossary = Glossary(self.database)
        self.people = People(self.database, self.eraser)
        with suppress(*STORAGE_ERRORS):  # A library on a full or read-only disk can still be read.
            create_directories(self.home)
            self.queue.recover_recordings()
        if cleanup:
            self.eraser.run_cleanup()

    def add_meeting(
        self,
        title: str,
        track_paths: Sequence[Path],
        transcript: Transcript,
        *,
        engine: str = EngineName.FAST,
        layout: TrackLayout = MONO_LAYOUT,
        damaged: bool = False,
        request: Request | None = None,
        date: datetime | None = None,
    ) -> Meeting:
        """Store a transcribed meeting atomically. `track_paths` come from `tracks.create_track`."""
        with self.database.open_transaction(write=True) as connection:
            meeting_id = meeting_rows.insert_meeting(
                connection,
                title,
                MeetingStatus.DONE,
                duration=transcript.duration,
                layout=layout,
                damaged=damaged,
                date=date,
            )
            meeting_rows.insert_tracks(connection, meeting_id, track_paths)
            transcripts.insert_version(connection, meeting_id, engine, transcript, request)
            return meeting_rows.read_meeting(connection, self.tracks.directory, meeting_id)

    def meetings(self, *, trashed: bool = False) -> list[Meeting]:
        """Return the meetings outside the trash, or those in it, in the order in which they were added."""
        with self.database.open_transaction() as connection:
            return meeting_rows.read_meetings(connection, self.tracks.directory, schema.meetings.c.trashed == trashed)

    def select_meetings(self, meetings: Iterable[Meeting], meeting_filter: MeetingFilter) -> list[Meeting]:
        """Return those of `meetings` that match `meeting_filter`."""
        if meeting_filter == ALL_MEETINGS:
            return list(meetings)
        with self.database.open_transaction() as connection:
            meeting_ids = set(connection.scalars(select(schema.meetings.c.id).where(meeting_filter.build_condition())))
        return [meeting for meeting in meetings if meeting.id in meeting_ids]

    def meeting(self, id: int) -> Meeting:
        meeting_id = validate_meeting_id(id)
        with self.database.open_transaction() as connection:
            return meeting_rows.read_meeting(connection, self.tracks.directory, meeting_id)

    def transcript(self, id: int) -> Transcript:
        """Return the current transcript of meeting `id`, with the speakers' names."""
        return self.get_current_version(validate_meeting_id(id)).named_transcript

    def get_current_version(self, meeting_id: int) -> TranscriptVersion:
        with self.database.open_transaction() as connection:
            return transcripts.read_current_version(connection, meeting_id)

    def list_versions(self, meeting_id: int) -> dict[int, datetime]:
        """Return the creation time of each version of the transcript, by version id."""
        columns = schema.transcripts.c
        query = select(columns.id, columns.made).where(columns.meeting_id == meeting_id).order_by(columns.id)
        with self.database.open_transaction() as connection:
            return {row.id: row.made.replace(tzinfo=UTC) for row in connection.execute(query)}

    def select_version(self, meeting_id: int, version_id: int) -> None:
        """Make `version_id` the meeting's current transcript."""
        with self.database.open_transaction(write=True) as connection:
            transcripts.set_current_version(connection, meeting_id, version_id)

    def replace_segments(self, version_id: int, removed: Sequence[Segment], added: Sequence[Segment]) -> None:
        """Replace segments of a version's `labelled_transcript` atomically."""
        with self.database.open_transaction(write=True) as connection:
            transcripts.replace_segments(connection, version_id, removed, added)

    def search(
        self, words: str, person: str | None = None, limit: int = 200, meeting_filter: MeetingFilter = ALL_MEETINGS
    ) -> list[SearchHit]:
        """Return the segments that contain all `words`, optionally only those that `person` spoke."""
        validate_strings(words=words)
        if person is not None:
            validate_strings(person=person)
        limit = min(validate_positive_integer("limit", limit), meeting_rows.MAX_SQLITE_INTEGER)
        with self.database.open_transaction() as connection:
            return search_segments(connection, words, person, limit, meeting_filter)

    def get_waveform_peaks(self, meeting_id: int, compute_peaks: Callable[[], bytes]) -> bytes:
        """Return the stored peaks of the meeting's waveform. The first call computes and stores them."""
        query = select(schema.outlines.c.levels).where(schema.outlines.c.meeting_id == meeting_id)
        with self.database.open_transaction() as connection:
            peaks = connection.scalar(query)
        if peaks is None:
            previous_state = self._read_audio_state(meeting_id)
            peaks = compute_peaks()
            statement = insert(schema.outlines).prefix_with("OR REPLACE").values(meeting_id=meeting_id, levels=peaks)
            with self.database.open_transaction(write=True) as connection:
                if self._read_audio_state(meeting_id) == previous_state:  # Otherwise the peaks show erased audio.
                    connection.execute(statement)
        return bytes(peaks)

    def rename(self, id: int, title: str) -> None:
        meeting_id = validate_meeting_id(id)
        validate_strings(title=title)
        if not title.strip():
            raise LibraryError("A meeting needs a title.")
        with self.database.open_transaction(write=True) as connection:
            meeting_rows.update_meeting(connection, meeting_id, title=replace_surrogates(title.strip()))

    def set_trashed(self, meeting_id: int, trashed: bool) -> None:
        """Move a meeting to the trash, or out of it. It stays there until it is deleted."""
        release_reserve_if_needed(self.home)  # In the window, this is the first step to freeing a full disk.
        with self.database.open_transaction(write=True) as connection:
            meeting_rows.update_meeting(connection, meeting_id, trashed=trashed)

    def delete(self, id: int) -> list[Path]:
        """Permanently delete meeting `id`, as `delete_meetings` does."""
        return self.delete_meetings([id])

    def delete_meetings(self, meeting_ids: Iterable[int]) -> list[Path]:
        """Permanently delete the meetings, but no imported file. Return the directories that may still hold them."""
        return self.eraser.delete_meetings([self._get_recorded_meeting(id).id for id in dict.fromkeys(meeting_ids)])

    def redact_passage(self, id: int, start: Seconds, end: Seconds) -> list[Path]:
        """Permanently erase the audio from `start` to `end`, and every word that overlaps it, also from backups.

        Return the directories that may still hold the passage, such as a backup on a drive that is not connected.
        """
        start, end = self.validate_passage(id, start, end)
        return self.eraser.redact_passage(validate_meeting_id(id), start, end)

    def validate_passage(self, meeting_id: int, start: Seconds, end: Seconds) -> tuple[Seconds, Seconds]:
        """Return the passage, cut off at the end of the meeting. Raise `MinutaryError` if it cannot be redacted."""
        start = validate_seconds("start", start)
        end = validate_seconds("end", end)
        meeting = self._get_recorded_meeting(meeting_id)
        if not meeting.engine and not meeting.audio:
            raise LibraryError(f"Meeting {meeting.id} has not been transcribed, so there is nothing to redact yet.")
        if start >= end:
            raise LibraryError(f"The passage must end after it starts, but is from {start:g} s to {end:g} s.")
        if start >= meeting.duration:
            raise LibraryError(
                f"The passage starts at {start:g} s, but meeting {meeting.id} lasts {meeting.duration:g} s."
            )
        return start, min(end, meeting.duration)

    def _get_recorded_meeting(self, meeting_id: int) -> Meeting:
        meeting = self.meeting(meeting_id)
        if meeting.status == MeetingStatus.RECORDING:
            raise BusyError(f"Meeting {meeting.id} is still being recorded.")
        return meeting

    def _read_audio_state(self, meeting_id: int) -> tuple[object, ...]:
        meeting = self.meeting(meeting_id)
        return meeting.audio, meeting.redactions


def resolve_home(home: str | Path | None = None) -> Path:
    directory = "" if home is None else validate_path("home", home)
    return Path(directory or Settings.load().home).expanduser().absolute()


def _check_library_is_new(home: Path, *, must_exist: bool) -> None:
    """Raise `LibraryError` if the directory, which has no database, should have one."""
    if must_exist:
        raise MissingLibraryError(
            f"The library in {home} is missing; connect its drive, restore a backup, "
            f'or remove "library" from {get_settings_path()}.'
        )
    has_audio = any(is_track_name(path.name) for path in (home / AUDIO_DIRECTORY_NAME).glob("*"))
    if has_audio and not (home / DATABASE_FILE_NAME).exists():  # Another process may just have created both.
        raise LibraryError(f"The library in {home} has audio but no database; restore a backup.")
