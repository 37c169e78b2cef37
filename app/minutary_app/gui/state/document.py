"""The open meeting, held in memory and written through to the library."""

from dataclasses import dataclass, replace

from PySide6.QtCore import QObject, Signal

from minutary_app.editing import TranscriptEdit
from minutary_app.gui.formatting import format_speaker_name, parse_speaker_number
from minutary_app.gui.state.context import AppContext
from minutary_app.gui.state.undo import StorageUndoStack
from minutary_app.library.errors import LibraryError
from minutary_app.library.meetings import Library
from minutary_app.library.records import Meeting, Request, TranscriptVersion
from minutary_app.minutes.document import Minutes
from minutary_app.minutes.edits import EditBatch, MinutesEdit
from minutary_app.minutes.quotations import build_quotation_updates
from minutary_app.minutes.storage import apply_minutes_edit, load_minutes
from minutary_engine.transcript import Segment, Transcript, format_speaker_label

UNSTORED_VERSION_ID = 0  # Of a transcript that is still being produced or loaded, and cannot be edited.
EMPTY_VERSION = TranscriptVersion(UNSTORED_VERSION_ID, Transcript((), 0), {})


@dataclass(frozen=True, slots=True)
class MeetingSnapshot:
    meeting: Meeting
    version: TranscriptVersion
    minutes: Minutes


def read_snapshot(library: Library, meeting: Meeting) -> MeetingSnapshot:
    version = library.get_current_version(meeting.id) if meeting.engine else EMPTY_VERSION
    return MeetingSnapshot(meeting, version, load_minutes(library, meeting.id))


class MeetingDocument(QObject):
    """The `store_` methods are for the commands on `undo_stack`. Other callers use the module `commands`."""

    meeting_changed = Signal()  # The meeting's record: its title, date, status and so on.
    transcript_changed = Signal()  # The segments, or the speakers' names.
    minutes_changed = Signal()
    passage_redacted = Signal()

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.context = context
        self.undo_stack = StorageUndoStack(self)
        self.version = EMPTY_VERSION
        self.minutes = Minutes()
        self.write_count = 0  # Shows whether a snapshot was read before the latest edit.
        self._meeting: Meeting | None = None

    @property
    def is_open(self) -> bool:
        return self._meeting is not None

    @property
    def meeting(self) -> Meeting:
        assert self._meeting is not None, "No meeting is open."
        return self._meeting

    @property
    def is_editable(self) -> bool:
        return self.version.id != UNSTORED_VERSION_ID

    @property
    def transcript(self) -> Transcript:
        """Its speakers are labels such as "Speaker 2", never names."""
        return self.version.labelled_transcript

    @property
    def segments(self) -> tuple[Segment, ...]:
        return self.transcript.segments

    @property
    def speaker_labels(self) -> list[str]:
        return sorted(self.transcript.speakers, key=parse_speaker_number)

    def get_speaker_display_name(self, speaker_label: str) -> str:
        return format_speaker_name(self.version.get_display_name(speaker_label))

    def find_unused_speaker_label(self) -> str:
        used_labels = [*self.speaker_labels, *self.version.names_by_label]
        highest_number = max(map(parse_speaker_number, used_labels), default=0)
        return format_speaker_label(highest_number)  # Labels count from 1, and speaker ids from 0.

    def reset(self, meeting: Meeting) -> None:
        """Switch to `meeting`, with no transcript, minutes or undo history."""
        self.undo_stack.clear()
        self._meeting = meeting
        self.version = EMPTY_VERSION
        self.minutes = Minutes()
        self.meeting_changed.emit()
        self.transcript_changed.emit()
        self.minutes_changed.emit()

    def set_snapshot(self, snapshot: MeetingSnapshot) -> None:
        """Adopt a newer state of the open meeting. Another version, or a redaction, clears the undo history."""
        has_new_redaction = snapshot.meeting.redactions != self.meeting.redactions
        if snapshot.version.id != self.version.id or has_new_redaction:
            self.undo_stack.clear()
        has_meeting_changed = snapshot.meeting != self._meeting
        has_transcript_changed = snapshot.version != self.version or snapshot.meeting.gaps != self.meeting.gaps
        have_minutes_changed = snapshot.minutes != self.minutes
        self._meeting = snapshot.meeting
        self.version = snapshot.version
        self.minutes = snapshot.minutes
        if has_meeting_changed:
            self.meeting_changed.emit()
        if has_new_redaction:
            self.passage_redacted.emit()
        if has_transcript_changed or has_new_redaction:
            self.transcript_changed.emit()
        if have_minutes_changed:
            self.minutes_changed.emit()

    def requeue_meeting(self, request: Request | None = None) -> None:
        """Queue a new transcription, by default with the previous request."""
        self.context.library.queue.requeue_meeting(self.meeting.id, request)
        self.context.notify_library_changed()

    def store_transcript_edit(self, edit: TranscriptEdit) -> None:
        """Also update the minutes items that quote the edited words. The inverse edit restores them."""
        try:
            self.context.library.replace_segments(self.version.id, edit.removed, edit.added)
        except LibraryError:
            self.context.notify_library_changed()  # Another process may have changed these segments.
            raise
        transcript = replace(self.transcript, segments=edit.apply_to(self.segments))
        old_version = self.version
        self.version = replace(old_version, labelled_transcript=transcript)
        if {segment.speaker for segment in edit.removed} != {segment.speaker for segment in edit.added}:
            self._reload_participants()
        self._record_write()
        self.transcript_changed.emit()
        items = load_minutes(self.context.library, self.meeting.id).items  # Suggestions may have just been stored.
        if updates := build_quotation_updates(items, edit, old_version, self.version):
            self.store_minutes_edit(EditBatch(updates))

    def store_speaker_name(self, speaker_label: str, name: str | None) -> None:
        library = self.context.library
        names_by_label = dict(self.version.names_by_label)
        if name:
            library.people.name_speaker(self.meeting.id, speaker_label, name)
            # The library keeps the spelling of a person who already exists.
            names_by_label[speaker_label] = library.people.get_speaker_name(self.meeting.id, speaker_label)
        else:
            library.people.unname_speaker(self.meeting.id, speaker_label)
            names_by_label.pop(speaker_label, None)
        self.version = replace(self.version, names_by_label=names_by_label)
        self.minutes = load_minutes(library, self.meeting.id)  # An action's owner may be this speaker.
        self._reload_participants()
        self._record_write()
        self.transcript_changed.emit()
        self.minutes_changed.emit()

    def store_minutes_edit(self, edit: MinutesEdit) -> MinutesEdit:
        """Return the edit that reverts `edit`."""
        applied_edit = apply_minutes_edit(self.context.library, self.meeting.id, edit)
        has_meeting_changed = _get_meeting_fields(applied_edit.minutes) != _get_meeting_fields(self.minutes)
        self.minutes = applied_edit.minutes
        self._record_write()
        if has_meeting_changed:
            self._meeting = self.context.library.meeting(self.meeting.id)
            self.meeting_changed.emit()
        self.minutes_changed.emit()
        return applied_edit.inverse

    def _reload_participants(self) -> None:
        self._meeting = replace(self.meeting, participants=self.context.library.meeting(self.meeting.id).participants)

    def _record_write(self) -> None:
        self.write_count += 1
        self.context.acknowledge_library_state()


def _get_meeting_fields(minutes: Minutes) -> tuple[object, ...]:
    """Return the fields of `minutes` that are stored in the meeting's record."""
    return minutes.title, minutes.date, minutes.attendees
