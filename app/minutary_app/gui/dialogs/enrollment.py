"""The dialogs that store a voice sample: enrolling a person, and naming a speaker of a meeting."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import override

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QCompleter, QFileDialog, QWidget

from minutary_app.gui.dialogs.form_dialog import FormDialog
from minutary_app.gui.dialogs.speaker_matches import offer_person_search
from minutary_app.gui.formatting import format_speaker_name
from minutary_app.gui.state.commands import NameSpeakerCommand
from minutary_app.gui.state.context import AppContext
from minutary_app.gui.state.document import MeetingDocument
from minutary_app.gui.state.notification import NotificationAction
from minutary_app.gui.theme import Style
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.controls import create_button, create_label, create_line_edit
from minutary_app.gui.widgets.layouts import STRETCH, create_column, create_frame, create_row
from minutary_app.gui.widgets.progress_bars import LevelMeter, ProgressBar
from minutary_app.jobs.definitions import EnrollFilesJob, EnrollRecordingJob, EnrollSpeakerJob, RecordVoiceSampleJob
from minutary_app.jobs.protocol import Job
from minutary_app.library.errors import SuspectSampleError
from minutary_app.library.names import normalize_name
from minutary_engine.errors import MinutaryError
from minutary_engine.transcript import Seconds

type EnrollmentJob = EnrollFilesJob | EnrollRecordingJob | EnrollSpeakerJob


@dataclass(frozen=True, slots=True)
class EnrollmentDialogConfig:
    recording_seconds: Seconds = 22  # About the time that it takes to read the prompt.
    suggested_name_count: int = 4


ENROLLMENT_DIALOG_CONFIG = EnrollmentDialogConfig()


class EnrollmentDialog(FormDialog):
    """Runs enrollment jobs, and shows their progress and errors. Cancelling the dialog cancels the job."""

    def __init__(self, parent: QWidget, context: AppContext, title: str, submit_text: str) -> None:
        super().__init__(parent, title, submit_text)
        self._page = parent
        self._context = context
        self._progress_bar = ProgressBar(_("Progress"))
        self._progress_bar.hide()

    def _start_enrollment(self, job: EnrollmentJob) -> None:
        retry_action = NotificationAction(
            _("Enroll anyway"), partial(self._start_enrollment, replace(job, allow_mismatch=True))
        )
        self._start_job(job, lambda result: self._finish_enrollment(job.name), suspect_sample_action=retry_action)

    def _finish_enrollment(self, name: str) -> None:
        self.accept()
        self._context.notify_library_changed()
        if self._context.library.meetings():
            offer_person_search(self._page, self._context, name)
        else:
            self._context.show_transient_message(_("{} is enrolled.").format(name))

    def _start_job[Result, Event](
        self,
        job: Job[Result, Event],
        on_result: Callable[[Result], object],
        *,
        on_event: Callable[[Event], object] | None = None,
        suspect_sample_action: NotificationAction | None = None,
    ) -> None:
        def show_error(error: MinutaryError) -> None:
            self._set_busy(False)
            action = suspect_sample_action if isinstance(error, SuspectSampleError) else None
            self.error_banner.show_error(str(error), action)

        self._set_busy(True)
        self.error_banner.hide()
        worker = self._context.start_job(
            self, job, on_result=on_result, on_error=show_error, on_progress=self._show_progress, on_event=on_event
        )
        self.rejected.connect(worker.kill)

    def _show_progress(self, description: str, done: float, total: float | None) -> None:
        self._progress_bar.set_progress(done, total if done else None)

    def _set_busy(self, is_busy: bool) -> None:
        self._progress_bar.setVisible(is_busy)
        self._progress_bar.set_progress(0, None)
        self.submit_button.setEnabled(not is_busy)


class EnrollPersonDialog(EnrollmentDialog):
    """Takes a sample from the microphone or from files."""

    def __init__(self, parent: QWidget, context: AppContext, initial_name: str = "") -> None:
        super().__init__(parent, context, _("Enroll a person"), _("Record"))
        self.setMinimumWidth(540)
        self.name_edit = create_line_edit(_("Name"), initial_name)
        self.consent_check_box = QCheckBox(_("This person agrees that a voiceprint of them is kept on this computer."))
        person = context.library.people.find_person(initial_name)
        self.consent_check_box.setChecked(person is not None and person.consent_time is not None)
        self._level_meter = LevelMeter(_("Level"))
        instructions = _("Press Record, and have them read this aloud, alone, in their usual voice:")
        prompt = _(
            "Every Monday our team meets in the small room beside the garden. We go through the figures, choose what "
            "to build next, and usually finish just before lunch. Last week the weather was so pleasant that we "
            "carried our chairs outside, and nobody wished to hurry back. Perhaps we should do that again in June, "
            "or whenever the sun shines."
        )
        card = create_column(create_label(prompt, Style.READING_PROMPT), self._level_meter, margins=16, spacing=14)
        self.set_content(
            self.name_edit,
            self.consent_check_box,
            create_label(instructions, Style.SECONDARY_TEXT),
            create_frame(card, Style.CARD),
            self._progress_bar,
            create_row(create_button(_("Use recordings of them…"), self._enroll_from_files), STRETCH),
        )

    @override
    def submit_form(self) -> None:
        name = self._validate_name_and_consent()

        def enroll_recording(sample_bytes: bytes) -> None:
            self._start_enrollment(EnrollRecordingJob(name, sample_bytes))

        job = RecordVoiceSampleJob(self._context.settings.microphone, ENROLLMENT_DIALOG_CONFIG.recording_seconds)
        self._start_job(job, enroll_recording, on_event=self._level_meter.set_peak_level)

    def _enroll_from_files(self) -> None:
        with self.show_raised_errors():
            name = self._validate_name_and_consent()
            file_names, _filter = QFileDialog.getOpenFileNames(self, _("Enroll a person"))
            if file_names:
                self._start_enrollment(EnrollFilesJob(name, tuple(map(Path, file_names))))

    def _validate_name_and_consent(self) -> str:
        """Return the normalized name."""
        name = normalize_name(self.name_edit.text())
        if not self.consent_check_box.isChecked():
            raise MinutaryError(_("A voiceprint is biometric data. Ask for their consent, then tick the box."))
        return name


class NameSpeakerDialog(EnrollmentDialog):
    """Names a speaker of the open meeting, and optionally stores a sample of their speech. Both can be undone."""

    def __init__(self, parent: QWidget, document: MeetingDocument, speaker_label: str) -> None:
        title = _("Who is {}?").format(format_speaker_name(speaker_label))
        super().__init__(parent, document.context, title, _("Name"))
        self._document = document
        self._speaker_label = speaker_label
        self._previous_name = document.version.names_by_label.get(speaker_label)
        people = document.context.library.people.all()
        self.name_edit = create_line_edit(_("Name"), self._previous_name or "")
        completer = QCompleter([person.name for person in people], self.name_edit)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.name_edit.setCompleter(completer)
        self.enroll_check_box = QCheckBox(_("Recognize this voice from now on. They agree that a voiceprint is kept."))
        self.enroll_check_box.setEnabled(bool(document.meeting.audio))

        # Suggest the most frequent attendees who are not yet named in this meeting.
        candidates = [person for person in people if person.name not in document.version.names_by_label.values()]
        candidates.sort(key=lambda person: len(person.meeting_ids), reverse=True)
        name_buttons = [
            create_button(person.name, partial(self.name_edit.setText, person.name))
            for person in candidates[: ENROLLMENT_DIALOG_CONFIG.suggested_name_count]
        ]
        self.set_content(self.name_edit, create_row(*name_buttons, STRETCH), self.enroll_check_box, self._progress_bar)

    @override
    def submit_form(self) -> None:
        name = self.name_edit.text().strip()
        if name and self.enroll_check_box.isChecked():
            meeting_id = self._document.meeting.id
            self._start_enrollment(EnrollSpeakerJob(normalize_name(name), meeting_id, self._speaker_label))
        else:
            self._execute_naming(name or None, is_enrolled=False)
            self.accept()

    @override
    def _finish_enrollment(self, name: str) -> None:
        self._execute_naming(name, is_enrolled=True)
        super()._finish_enrollment(name)

    def _execute_naming(self, name: str | None, *, is_enrolled: bool) -> None:
        document = self._document
        command = NameSpeakerCommand(document, self._speaker_label, name, self._previous_name, is_enrolled=is_enrolled)
        document.undo_stack.execute_command(command)
