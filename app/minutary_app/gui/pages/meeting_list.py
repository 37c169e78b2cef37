"""The list of meetings, with the state of the queue, and importing."""

from dataclasses import replace
from functools import partial
from operator import attrgetter
from pathlib import Path

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QAbstractItemView, QFileDialog, QWidget

from minutary_app.gui.background import BackgroundTask
from minutary_app.gui.dialogs.export import ExportDialog
from minutary_app.gui.dialogs.form_dialog import CallbackDialog
from minutary_app.gui.dialogs.transcription_options import TranscriptionOptionsDialog
from minutary_app.gui.state.context import AppContext
from minutary_app.gui.state.exports import ExportContent
from minutary_app.gui.state.queue_runner import PauseReason, QueueRunner
from minutary_app.gui.state.trash import move_to_trash
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.actions import add_action, add_menu_item, create_popup_menu
from minutary_app.gui.widgets.controls import create_button, create_line_edit
from minutary_app.gui.widgets.layouts import create_empty_state, create_page_layout
from minutary_app.gui.widgets.list_view import ItemListView, RowContent, format_meeting_row
from minutary_app.gui.widgets.meeting_filter_bar import MeetingFilterBar
from minutary_app.gui.widgets.model_download_card import ModelDownloadCard, find_installed_roles
from minutary_app.importers.parts import sort_parts
from minutary_app.jobs.downloading import DEFAULT_ROLES
from minutary_app.jobs.enqueue import (
    MEDIA_SUFFIXES,
    TRANSCRIPT_SUFFIXES,
    TranscriptImportResult,
    collect_files,
    enqueue_recordings,
    store_transcripts,
)
from minutary_app.library.records import Meeting, MeetingStatus, Request
from minutary_assets import SAMPLE_MEETING_PATH
from minutary_engine.models.sources import ModelRole
from minutary_engine.tracks.zoom import group_paths_by_meeting

MAX_SHOWN_IMPORT_ERRORS = 3
UNFINISHED_STATUSES = (MeetingStatus.RECORDING, MeetingStatus.QUEUED, MeetingStatus.FAILED)


class MeetingListPage(QWidget):
    def __init__(self, context: AppContext, queue_runner: QueueRunner) -> None:
        super().__init__()
        self._context = context
        self._queue_runner = queue_runner
        self.list_view = ItemListView(_("Meetings"), self._format_row, attrgetter("id"))
        self.list_view.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.list_view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.filter_bar = MeetingFilterBar()
        download_heading = _("Download the speech models once. After that, nothing leaves this computer.")
        self.download_card = ModelDownloadCard(context, download_heading, DEFAULT_ROLES)
        self._empty_state = create_empty_state(
            "message",
            _("No meetings yet"),
            _("Drop recordings or folders here, or press Record."),
            create_button(_("Choose files…"), self.choose_files_to_import),
            create_button(_("Try a sample meeting"), self._transcribe_sample_meeting),
        )
        import_button = create_button(_("Import"), self.choose_files_to_import, icon_name="import")
        content = (self.download_card, self.filter_bar, self.list_view, self._empty_state)
        layout = create_page_layout(self, _("Meetings"), import_button, *content)
        layout.setStretchFactor(self._empty_state, 1)
        self.download_card.hide()
        self.filter_bar.hide()
        self._empty_state.hide()

        self._context_menu_actions = [
            add_action(self, _("Rename…"), self._open_rename_dialog, "F2"),
            add_action(self, _("Export…"), self._open_export_dialog, "Ctrl+E"),
            add_action(self, _("Move to the trash"), self._trash_selected_meetings, QKeySequence.StandardKey.Delete),
        ]
        add_action(self, _("Retry"), lambda: self._cancel_or_retry(self.list_view.selected_items), "Ctrl+.")
        self.list_view.customContextMenuRequested.connect(self._show_context_menu)
        self.list_view.item_opened.connect(lambda meeting: context.request_meeting(meeting.id))
        self.list_view.item_action_clicked.connect(lambda meeting: self._cancel_or_retry([meeting]))
        self.download_card.downloading_changed.connect(partial(queue_runner.set_paused, PauseReason.DOWNLOADING))
        self.filter_bar.filter_changed.connect(self._show_meetings)
        queue_runner.meetings_reloaded.connect(self._show_meetings)
        queue_runner.progress_changed.connect(self.list_view.viewport().update)
        context.settings_changed.connect(self._show_meetings)

    def choose_files_to_import(self) -> None:
        patterns = " ".join(f"*{suffix}" for suffix in (*MEDIA_SUFFIXES, *TRANSCRIPT_SUFFIXES))
        name_filter = f"{_('Recordings and transcripts')} ({patterns});;* (*)"
        file_names, _filter = QFileDialog.getOpenFileNames(self, _("Import"), "", name_filter)
        if file_names:
            self.import_paths([Path(file_name) for file_name in file_names])

    def import_paths(self, paths: list[Path]) -> None:
        """`paths` may include directories."""
        BackgroundTask(self).start(partial(collect_files, paths), self._on_files_collected)

    def _on_files_collected(self, file_paths: list[Path]) -> None:
        if not file_paths:
            self._context.show_error(_("That folder holds no recordings."))
        elif any(path.suffix.lower() in TRANSCRIPT_SUFFIXES for path in file_paths):
            self._context.show_message(_("Importing…"))
            store = partial(store_transcripts, file_paths, self._context.library)
            BackgroundTask(self).start(store, self._on_transcripts_stored)
        else:
            self._open_options_dialog(file_paths)

    def _on_transcripts_stored(self, result: TranscriptImportResult) -> None:
        if result.error_messages:
            self._context.show_error("\n".join(result.error_messages[:MAX_SHOWN_IMPORT_ERRORS]))
        else:
            self._context.clear_message()
        self._context.notify_library_changed()
        if result.unpaired_recording_paths:
            self._open_options_dialog(result.unpaired_recording_paths)

    def _open_options_dialog(self, recording_paths: list[Path]) -> None:
        paths = sort_parts(recording_paths)
        title = paths[0].name if len(paths) == 1 else _("{} files").format(len(paths))
        may_be_parts = len(group_paths_by_meeting(paths)) == len(paths) > 1
        part_names = [path.name for path in paths] if may_be_parts else []
        on_submit = partial(self._enqueue_recordings, paths)
        TranscriptionOptionsDialog(self, self._context, title, Request(), on_submit, part_names).open()

    def _enqueue_recordings(self, recording_paths: list[Path], request: Request) -> None:
        enqueue = partial(enqueue_recordings, recording_paths, self._context.library, request)
        BackgroundTask(self).start(enqueue, lambda _result: self._context.notify_library_changed())

    def _transcribe_sample_meeting(self) -> None:
        request = Request(sources=[str(SAMPLE_MEETING_PATH)], anonymous=True, language="en")
        meeting_id = self._context.library.queue.enqueue_meeting(_("Sample meeting"), request)
        self._context.notify_library_changed()
        self._context.request_meeting(meeting_id)

    def _show_meetings(self) -> None:
        """List the latest meeting first. Unfinished ones precede it, so that an old recording's progress shows."""
        meetings = sorted(
            self._queue_runner.meetings,
            key=lambda meeting: (meeting.status in UNFINISHED_STATUSES, meeting.date, meeting.id),
            reverse=True,
        )
        self.filter_bar.update_options(meetings)
        self.filter_bar.setVisible(bool(meetings))
        self.list_view.set_items(self._context.library.select_meetings(meetings, self.filter_bar.meeting_filter))
        self.list_view.setVisible(bool(meetings))
        self.list_view.viewport().update()  # The active transcription can change while the meetings do not.
        self._empty_state.setVisible(not meetings)
        has_recognizer = ModelRole.RECOGNIZER in find_installed_roles(self._context.settings)
        self.download_card.setVisible(not has_recognizer or self.download_card.is_downloading)

    def _format_row(self, meeting: Meeting) -> RowContent:
        row = format_meeting_row(meeting)
        if active := self._queue_runner.get_active_transcription(meeting.id):
            return replace(
                row, subtitle=active.status_text, action_text=_("Cancel"), progress_fraction=active.fraction_done
            )
        match meeting.status:
            case MeetingStatus.QUEUED:
                return replace(row, subtitle=_("Waiting to be transcribed"), action_text=_("Cancel"))
            case MeetingStatus.FAILED:
                return replace(row, subtitle=meeting.error or "", action_text=_("Retry"), is_error=True)
            case MeetingStatus.CANCELLED:
                return replace(row, subtitle=_("Not transcribed"), action_text=_("Transcribe"))
            case MeetingStatus.RECORDING:
                return replace(row, subtitle=_("Recording"), is_error=True)
            case MeetingStatus.DONE:
                return row

    def _cancel_or_retry(self, meetings: list[Meeting]) -> None:
        """Cancel those that are queued, and queue those that failed or were cancelled."""
        for meeting in meetings:
            if meeting.status == MeetingStatus.QUEUED:
                self._queue_runner.cancel_transcription(meeting.id)
            elif meeting.status in (MeetingStatus.FAILED, MeetingStatus.CANCELLED):
                self._context.library.queue.requeue_meeting(meeting.id)
                self._context.notify_library_changed()

    def _show_context_menu(self, position: QPoint) -> None:
        meetings = self.list_view.selected_items
        if not meetings:
            return
        menu = create_popup_menu(self)
        if action_text := self._format_row(meetings[0]).action_text:
            matching_meetings = [
                meeting for meeting in meetings if self._format_row(meeting).action_text == action_text
            ]
            add_menu_item(menu, action_text, partial(self._cancel_or_retry, matching_meetings))
        menu.addActions(self._context_menu_actions)
        menu.popup(self.list_view.mapToGlobal(position))

    def _open_rename_dialog(self) -> None:
        if not self.list_view.selected_items:
            return
        meeting = self.list_view.selected_items[0]
        title_edit = create_line_edit(_("Title"), meeting.title)

        def rename_meeting() -> None:
            self._context.library.rename(meeting.id, title_edit.text())
            self._context.notify_library_changed()

        CallbackDialog(self, _("Rename the meeting"), _("Rename"), title_edit, rename_meeting).open()
        title_edit.selectAll()

    def _open_export_dialog(self) -> None:
        transcribed_meetings = [meeting for meeting in self.list_view.selected_items if meeting.engine]
        if transcribed_meetings:
            ExportDialog(self, self._context, transcribed_meetings, ExportContent.TRANSCRIPT).open()

    def _trash_selected_meetings(self) -> None:
        move_to_trash(self._context, self._queue_runner, self.list_view.selected_items)
