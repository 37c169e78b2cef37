"""One meeting: a toolbar, the transcript and minutes tabs, and the player."""

from dataclasses import replace
from functools import partial
from typing import override

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent, QKeySequence
from PySide6.QtWidgets import QLayout, QMenu, QPushButton, QStackedWidget, QTabBar, QWidget

from minutary_app.gui.background import LatestTaskRunner
from minutary_app.gui.config import RESPONSIVENESS_CONFIG
from minutary_app.gui.dialogs.export import ExportDialog
from minutary_app.gui.dialogs.form_dialog import FormDialog
from minutary_app.gui.dialogs.meeting_plan import edit_meeting_plan
from minutary_app.gui.dialogs.transcription_options import TranscriptionOptionsDialog
from minutary_app.gui.formatting import format_date_time
from minutary_app.gui.pages.matters_arising_tab import MattersArisingTab
from minutary_app.gui.pages.minutes_tab import MinutesTab
from minutary_app.gui.pages.transcript_tab import TranscriptTab
from minutary_app.gui.state.context import AppContext
from minutary_app.gui.state.document import EMPTY_VERSION, MeetingDocument, MeetingSnapshot, read_snapshot
from minutary_app.gui.state.draft_runner import DraftRunner
from minutary_app.gui.state.exports import ExportContent
from minutary_app.gui.state.player import Player
from minutary_app.gui.state.queue_runner import QueueRunner
from minutary_app.gui.state.trash import move_to_trash
from minutary_app.gui.theme import Style
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.actions import add_action, add_menu_item
from minutary_app.gui.widgets.controls import (
    create_button,
    create_icon_button,
    create_label,
    create_line_edit,
    show_text_unless_modified,
)
from minutary_app.gui.widgets.layouts import STRETCH, create_column, create_row
from minutary_app.gui.widgets.meeting_status import MeetingStatusPanel
from minutary_app.gui.widgets.player_bar import PlayerBar
from minutary_app.library.errors import LibraryError
from minutary_app.library.records import Meeting
from minutary_engine.transcript import Seconds, Transcript, sort_segments


class MeetingPage(QWidget):
    close_requested = Signal()

    def __init__(self, context: AppContext, queue_runner: QueueRunner, draft_runner: DraftRunner) -> None:
        super().__init__()
        self.document = MeetingDocument(context)
        self.player = Player(context)
        self.transcript_tab = TranscriptTab(self.document)
        self.editor = self.transcript_tab.editor
        self.minutes_tab = MinutesTab(self.document, self.player, draft_runner)
        self.matters_arising_tab = MattersArisingTab(self.document)
        self.player_bar = PlayerBar(self.document, self.player)
        self.status_panel = MeetingStatusPanel(self.document, queue_runner)
        self.title_edit = create_line_edit(_("Title"), style=Style.TITLE)
        self.date_label = create_label(style=Style.SECONDARY_TEXT, word_wrap=False)
        self.tab_bar = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self.tab_bar.setAccessibleName(_("View"))
        self.more_menu = QMenu(self)
        self.undo_button, self.redo_button = self._create_undo_buttons()
        self._context = context
        self._queue_runner = queue_runner
        self._loader = LatestTaskRunner(self)
        self._pending_start_seconds: Seconds | None = None  # Where to seek once all rows are shown.

        tab_stack = self._create_tab_stack()
        tab_row = create_row(self.tab_bar, STRETCH, self.date_label, margins=(12, 0, 6, 0))
        header = create_column(self._create_toolbar(), tab_row, self.status_panel, margins=(12, 14, 16, 4), spacing=4)
        layout = create_column(header, tab_stack, self.player_bar, parent=self, spacing=0)
        layout.setStretchFactor(tab_stack, 1)

        timeline = self.player_bar.timeline
        timeline.seek_requested.connect(partial(self.editor.highlight_word_at, scroll_into_view=True))
        timeline.speaker_clicked.connect(self.transcript_tab.show_speaker_actions_menu)
        self.tab_bar.currentChanged.connect(lambda index: timeline.setVisible(index == 0))  # The minutes need the room.
        self.more_menu.aboutToShow.connect(self._populate_more_menu)
        self.title_edit.editingFinished.connect(self._commit_title)
        self.minutes_tab.transcript_requested.connect(self._show_transcript_at)
        self.editor.word_clicked.connect(self.player.seek_to)
        self.editor.rows_completed.connect(self._seek_to_pending_start)
        self.player.position_changed.connect(self._highlight_played_word)
        self.document.meeting_changed.connect(self._on_meeting_changed)
        self.document.passage_redacted.connect(lambda: self.player_bar.load_audio(self.document.meeting))
        context.library_changed.connect(self._reload_meeting)
        context.settings_changed.connect(self.editor.refresh_rows)
        draft_runner.state_changed.connect(partial(self._show_draft_progress, draft_runner))
        self.document.meeting_changed.connect(partial(self._show_draft_progress, draft_runner))
        queue_runner.segments_added.connect(self._show_new_segments)

    def open_meeting(self, meeting: Meeting, start_seconds: Seconds | None) -> None:
        self.commit_pending_edits()
        self._loader.discard_pending_result()
        self._pending_start_seconds = None
        self.player.set_sources(meeting.audio)
        self.document.reset(meeting)
        self.player_bar.load_audio(meeting)
        self._pending_start_seconds = start_seconds
        self.tab_bar.setCurrentIndex(0)
        if meeting.engine and meeting.duration > RESPONSIVENESS_CONFIG.long_meeting_seconds:
            self._reload_meeting()
        else:
            self._show_snapshot(read_snapshot(self._context.library, meeting))
        self.editor.setFocus()

    def show_minutes(self) -> None:
        self.tab_bar.setCurrentIndex(1)

    def commit_pending_edits(self) -> None:
        """Store text that was typed too recently to have been stored."""
        self.editor.commit_pending_edit()
        self.minutes_tab.commit_pending_edits()

    def undo(self) -> None:
        self.commit_pending_edits()
        self.document.undo_stack.undo_last_command()

    def redo(self) -> None:
        self.commit_pending_edits()
        self.document.undo_stack.redo_next_command()

    @override
    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # Playback continues while the window is minimized.
            self.player.pause_playback()
        self.commit_pending_edits()

    def _create_undo_buttons(self) -> tuple[QPushButton, QPushButton]:
        # The shortcuts stay enabled, because typed text that is not on the stack yet can be undone too.
        add_action(self, _("Undo"), self.undo, QKeySequence.StandardKey.Undo)
        add_action(self, _("Redo"), self.redo, "Ctrl+Shift+Z", "Ctrl+Y")
        undo_button = create_icon_button(_("Undo"), self.undo, "undo")
        redo_button = create_icon_button(_("Redo"), self.redo, "redo")
        undo_button.setEnabled(False)
        redo_button.setEnabled(False)
        self.document.undo_stack.canUndoChanged.connect(undo_button.setEnabled)
        self.document.undo_stack.canRedoChanged.connect(redo_button.setEnabled)
        return undo_button, redo_button

    def _create_toolbar(self) -> QLayout:
        add_action(self, _("Back"), self.close_requested.emit, "Alt+Left")
        add_action(self, _("Export"), self._open_export_dialog, "Ctrl+E")
        return create_row(
            create_icon_button(_("Back"), self.close_requested.emit, "chevron-left"),
            self.title_edit,
            self.undo_button,
            self.redo_button,
            create_button(_("Export"), self._open_export_dialog, icon_name="export"),
            create_icon_button(_("More"), self.more_menu, "ellipsis"),
            spacing=4,
        )

    def _create_tab_stack(self) -> QStackedWidget:
        tab_stack = QStackedWidget()
        tabs = (self.transcript_tab, self.minutes_tab, self.matters_arising_tab)
        for title, tab in zip((_("Transcript"), _("Minutes"), _("Matters arising")), tabs, strict=True):
            index = self.tab_bar.addTab(title)
            tab_stack.addWidget(tab)
            add_action(self, title, partial(self.tab_bar.setCurrentIndex, index), f"Alt+{index + 1}")
        action_list = self.matters_arising_tab.list_view
        action_list.actions_loaded.connect(lambda: self.tab_bar.setTabVisible(index, bool(action_list.items)))
        action_list.actions_loaded.connect(self.tab_bar.updateGeometry)
        self.tab_bar.setTabVisible(index, False)
        self.tab_bar.currentChanged.connect(tab_stack.setCurrentIndex)
        return tab_stack

    def _reload_meeting(self) -> None:
        if not self.isVisible() or not self.document.is_open:
            return
        library = self._context.library
        meeting_id = self.document.meeting.id
        write_count = self.document.write_count

        def read_current_snapshot() -> MeetingSnapshot | None:
            try:
                return read_snapshot(library, library.meeting(meeting_id))
            except LibraryError:  # Another process has deleted the meeting.
                return None

        def show_snapshot_unless_stale(snapshot: MeetingSnapshot | None) -> None:
            if snapshot is None:
                self.close_requested.emit()
            elif self.editor.has_uncommitted_text or write_count != self.document.write_count:
                QTimer.singleShot(RESPONSIVENESS_CONFIG.reload_retry_delay_ms, self, self._reload_meeting)
            else:
                self._show_snapshot(snapshot)

        self._loader.start(read_current_snapshot, show_snapshot_unless_stale)

    def _show_snapshot(self, snapshot: MeetingSnapshot) -> None:
        """Until the meeting has a stored transcript, show the segments that have been recognized so far."""
        if not snapshot.meeting.engine:
            partial_version = replace(EMPTY_VERSION, labelled_transcript=self._build_partial_transcript())
            snapshot = replace(snapshot, version=partial_version)
        self.document.set_snapshot(snapshot)

    def _build_partial_transcript(self) -> Transcript:
        active = self._queue_runner.get_active_transcription(self.document.meeting.id)
        if not active or not active.segments:
            return EMPTY_VERSION.labelled_transcript
        segments = sort_segments(active.segments)
        estimated_duration = segments[-1].end / max(active.fraction_done, 0.01)
        return Transcript(segments, estimated_duration)

    def _show_new_segments(self) -> None:
        document = self.document
        if self.isVisible() and document.is_open and not document.meeting.engine:
            self._show_snapshot(MeetingSnapshot(document.meeting, document.version, document.minutes))

    def _on_meeting_changed(self) -> None:
        meeting = self.document.meeting
        show_text_unless_modified(self.title_edit, meeting.title)
        self.date_label.setText(format_date_time(meeting.date))
        if meeting.audio != self.player.sources:
            self.player_bar.load_audio(meeting)

    def _seek_to_pending_start(self) -> None:
        start_seconds = self._pending_start_seconds
        if start_seconds is None or not self.editor.rows:
            return
        self._pending_start_seconds = None
        self.player.seek_to(start_seconds)
        self.editor.highlight_word_at(start_seconds, scroll_into_view=True)
        self.editor.move_cursor_to_time(start_seconds)

    def _show_transcript_at(self, start_seconds: Seconds) -> None:
        self.tab_bar.setCurrentIndex(0)
        self.editor.setFocus()
        self._pending_start_seconds = start_seconds
        self._seek_to_pending_start()

    def _show_draft_progress(self, draft_runner: DraftRunner) -> None:
        active = draft_runner.get_active_draft(self.document.meeting.id) if self.document.is_open else None
        self.tab_bar.setTabText(1, _("Minutes") + (f" ({active.fraction_done:.0%})" if active else ""))

    def _highlight_played_word(self, position_seconds: Seconds) -> None:
        should_scroll = self.player.is_playing and not self.editor.has_uncommitted_text
        self.editor.highlight_word_at(position_seconds, scroll_into_view=should_scroll)

    def _populate_more_menu(self) -> None:
        menu = self.more_menu
        meeting = self.document.meeting
        settings = self._context.settings
        menu.clear()
        menu.addAction(self.transcript_tab.find_action)
        if self.transcript_tab.isVisible() and self.editor.textCursor().hasSelection():
            menu.addAction(self.transcript_tab.redact_action)
        toggle_fillers = partial(self._context.update_settings, verbatim=not settings.verbatim)
        add_menu_item(menu, _("Show “um” and “uh”"), toggle_fillers, checked=settings.verbatim)
        menu.addSeparator()
        add_menu_item(menu, _("Series and agenda…"), partial(edit_meeting_plan, self, self._context, meeting.id))
        if meeting.engine:
            add_menu_item(menu, _("Write the minutes"), self.minutes_tab.draft_panel.request_local_draft)
        if meeting.engine and settings.llm_address:
            request_server_draft = self.minutes_tab.draft_panel.request_server_draft
            add_menu_item(menu, _("Write the minutes with my LLM server"), request_server_draft)
        if meeting.audio:
            add_menu_item(menu, _("Transcribe again…"), self._open_transcription_dialog)
        version_menu = menu.addMenu(_("Versions"))
        for version_id, creation_time in self._context.library.list_versions(meeting.id).items():
            select_version = partial(self._select_version, version_id)
            is_current = version_id == self.document.version.id
            add_menu_item(version_menu, format_date_time(creation_time), select_version, checked=is_current)
        add_menu_item(menu, _("Models that made it"), self._open_model_names_dialog)
        menu.addSeparator()
        add_menu_item(menu, _("Move to the trash"), self._move_to_trash)

    def _open_transcription_dialog(self) -> None:
        title = _("Make a new version. This one is kept.")
        previous_request = self.document.meeting.request
        TranscriptionOptionsDialog(self, self._context, title, previous_request, self.document.requeue_meeting).open()

    def _open_model_names_dialog(self) -> None:
        meeting = self.document.meeting
        model_names = "\n".join(f"{role}: {name}" for role, name in meeting.models.items())
        dialog = FormDialog(self, _("Models that made it"), _("Close"))
        dialog.set_content(create_label(model_names or meeting.engine or ""))
        dialog.open()

    def _open_export_dialog(self) -> None:
        self.commit_pending_edits()
        if self.document.meeting.engine:
            content = ExportContent.MINUTES if self.minutes_tab.isVisible() else ExportContent.TRANSCRIPT
            ExportDialog(self, self._context, [self.document.meeting], content).open()

    def _select_version(self, version_id: int) -> None:
        self.commit_pending_edits()
        self._context.library.select_version(self.document.meeting.id, version_id)
        self._context.notify_library_changed()

    def _commit_title(self) -> None:
        if self.title_edit.isModified():
            self.title_edit.setModified(False)
            meeting = self.document.meeting
            title = self.title_edit.text().strip() or meeting.title
            show_text_unless_modified(self.title_edit, title)
            self._context.library.rename(meeting.id, title)
            self._context.notify_library_changed()

    def _move_to_trash(self) -> None:
        self.close_requested.emit()
        move_to_trash(self._context, self._queue_runner, [self.document.meeting])
