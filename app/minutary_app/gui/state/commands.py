"""The undoable changes to a meeting."""

from typing import override

from minutary_app.editing import TranscriptEdit
from minutary_app.gui.state.document import MeetingDocument
from minutary_app.gui.state.undo import StorageCommand
from minutary_app.minutes.edits import MinutesEdit


def edit_transcript(document: MeetingDocument, edit: TranscriptEdit) -> None:
    """Store `edit` as one undo step, unless it changes nothing."""
    if edit:
        document.undo_stack.execute_command(EditTranscriptCommand(document, edit))


def edit_minutes(document: MeetingDocument, edit: MinutesEdit) -> None:
    """Store `edit` as one undo step."""
    document.undo_stack.execute_command(EditMinutesCommand(document, edit))


class EditTranscriptCommand(StorageCommand):
    """Replaces segments. This covers typing, splitting, merging and a change of speaker."""

    def __init__(self, document: MeetingDocument, edit: TranscriptEdit) -> None:
        super().__init__()
        self._document = document
        self._edit = edit

    @override
    def apply_change(self) -> None:
        self._document.store_transcript_edit(self._edit)

    @override
    def revert_change(self) -> None:
        self._document.store_transcript_edit(self._edit.inverse)


class EditMinutesCommand(StorageCommand):
    def __init__(self, document: MeetingDocument, edit: MinutesEdit) -> None:
        super().__init__()
        self._document = document
        self._next_edit = edit  # Alternates between the edit and its inverse.

    @override
    def apply_change(self) -> None:
        self._next_edit = self._document.store_minutes_edit(self._next_edit)

    @override
    def revert_change(self) -> None:
        self.apply_change()


class NameSpeakerCommand(StorageCommand):
    """Gives a speaker a name, or removes it if `name` is None.

    `is_enrolled` means that an enrollment job has already stored the name, with a voice sample. Undo deletes that
    sample, and redo restores only the name.
    """

    def __init__(
        self,
        document: MeetingDocument,
        speaker_label: str,
        name: str | None,
        previous_name: str | None,
        *,
        is_enrolled: bool = False,
    ) -> None:
        super().__init__(is_applied=is_enrolled)
        self._document = document
        self._speaker_label = speaker_label
        self._name = name
        self._previous_name = previous_name
        self._is_enrolled = is_enrolled

    @override
    def apply_change(self) -> None:
        self._document.store_speaker_name(self._speaker_label, self._name)

    @override
    def revert_change(self) -> None:
        if self._is_enrolled and self._previous_name:
            # Storing a name keeps that person's sample, and the previous name may be the same person's.
            self._document.store_speaker_name(self._speaker_label, None)
        self._document.store_speaker_name(self._speaker_label, self._previous_name)
