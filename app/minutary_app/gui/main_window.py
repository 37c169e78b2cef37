"""The main window: a sidebar beside a stack of pages."""

from enum import StrEnum, auto
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, override

from PySide6.QtCore import QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import QFrame, QMainWindow, QPushButton, QStackedWidget, QWidget

from minutary_app.gui.dialogs.confirmation import request_confirmation
from minutary_app.gui.pages.meeting_list import MeetingListPage
from minutary_app.gui.state.context import AppContext
from minutary_app.gui.state.draft_runner import DraftRunner
from minutary_app.gui.state.player import Player
from minutary_app.gui.state.queue_runner import PauseReason, QueueRunner
from minutary_app.gui.theme import Style
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.actions import add_action, format_shortcut
from minutary_app.gui.widgets.banner import Banner
from minutary_app.gui.widgets.controls import create_button, set_button_text
from minutary_app.gui.widgets.layouts import STRETCH, create_column, create_frame, create_row
from minutary_engine.transcript import Seconds

if TYPE_CHECKING:
    from minutary_app.gui.pages.actions import ActionsPage
    from minutary_app.gui.pages.meeting import MeetingPage
    from minutary_app.gui.pages.people import PeoplePage
    from minutary_app.gui.pages.recording import RecordingPage
    from minutary_app.gui.pages.search import SearchPage
    from minutary_app.gui.pages.settings import SettingsPage
    from minutary_app.gui.pages.trash import TrashPage

PRELOAD_DELAY_MS = 200  # After the first paint, and before the user can have chosen a meeting.


class PageId(StrEnum):
    """`MainWindow` has an attribute `{value}_page` for each member."""

    MEETING_LIST = auto()
    MEETING = auto()
    RECORDING = auto()
    ACTIONS = auto()
    SEARCH = auto()
    PEOPLE = auto()
    TRASH = auto()
    SETTINGS = auto()


class MainWindow(QMainWindow):
    """Imports and creates each page except the meeting list on first use, to keep start-up short."""

    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("Minutary")
        self.setAcceptDrops(True)
        self.setMinimumSize(780, 520)
        self.context = AppContext(self)
        self.queue_runner = QueueRunner(self.context)
        self.draft_runner = DraftRunner(self.context, self.queue_runner)
        self.meeting_list_page = MeetingListPage(self.context, self.queue_runner)
        self.record_button = create_button(_("Record"), self.start_recording, Style.PRIMARY_BUTTON, "microphone")
        self.notification_banner = Banner()
        self.notification_banner.setStyleSheet("Banner { margin: 8px 16px; }")
        self.recording_alarm_banner = Banner(closable=False)
        self.recording_alarm_banner.setStyleSheet("Banner { margin: 12px 24px 0px; }")
        self._page_stack = QStackedWidget()
        self._navigation_buttons: dict[PageId, QPushButton] = {}

        content = create_column(self.recording_alarm_banner, self._page_stack, self.notification_banner, spacing=0)
        content.setStretchFactor(self._page_stack, 1)
        self.setCentralWidget(create_frame(create_row(self._create_sidebar(), content, spacing=0)))
        add_action(self, _("Record"), self.start_recording, "Ctrl+R")
        add_action(self, _("Import"), self.meeting_list_page.choose_files_to_import, QKeySequence.StandardKey.Open)
        add_action(self, _("Close"), self.close, "Ctrl+Q")
        self.context.notification_posted.connect(self.notification_banner.show_notification)
        self.context.meeting_requested.connect(self.open_meeting)
        self.resize(1120, 760)
        self.show_page(PageId.MEETING_LIST)
        QTimer.singleShot(PRELOAD_DELAY_MS, self, lambda: import_module("minutary_app.gui.pages.meeting"))

    @cached_property
    def meeting_page(self) -> MeetingPage:
        from minutary_app.gui.pages.meeting import MeetingPage

        page = MeetingPage(self.context, self.queue_runner, self.draft_runner)
        page.close_requested.connect(partial(self.show_page, PageId.MEETING_LIST))
        return page

    @cached_property
    def recording_page(self) -> RecordingPage:
        from minutary_app.gui.pages.recording import RecordingPage

        page = RecordingPage(self.context, self.queue_runner, self.recording_alarm_banner)
        page.elapsed_text_changed.connect(lambda text: set_button_text(self.record_button, text or _("Record")))
        return page

    @cached_property
    def actions_page(self) -> ActionsPage:
        from minutary_app.gui.pages.actions import ActionsPage

        return ActionsPage(self.context)

    @cached_property
    def search_page(self) -> SearchPage:
        from minutary_app.gui.pages.search import SearchPage

        page = SearchPage(self.context, self.queue_runner)
        page.minutes_requested.connect(lambda: self.meeting_page.show_minutes())
        return page

    @cached_property
    def people_page(self) -> PeoplePage:
        from minutary_app.gui.pages.people import PeoplePage

        return PeoplePage(self.context, self.queue_runner)

    @cached_property
    def trash_page(self) -> TrashPage:
        from minutary_app.gui.pages.trash import TrashPage

        return TrashPage(self.context)

    @cached_property
    def settings_page(self) -> SettingsPage:
        from minutary_app.gui.pages.settings import SettingsPage

        return SettingsPage(self.context)

    def show_page(self, page_id: PageId) -> None:
        page: QWidget = getattr(self, f"{page_id}_page")
        self._page_stack.addWidget(page)
        self._page_stack.setCurrentWidget(page)
        if page_id == PageId.RECORDING:
            self.recording_page.notes_panel.notepad.restore_focus()  # The stack has just moved it.
        checked_page_id = PageId.MEETING_LIST if page_id == PageId.MEETING else page_id
        for button_page_id, button in self._navigation_buttons.items():
            button.setChecked(button_page_id == checked_page_id)
        if page_id != PageId.MEETING:
            self.queue_runner.reload_meetings()

    def open_meeting(self, meeting_id: int, start_seconds: Seconds | None = None) -> None:
        meeting = self.context.library.meeting(
            meeting_id
        )  # For a deleted meeting, this raises before the page changes.
        self.show_page(PageId.MEETING)
        self.meeting_page.open_meeting(meeting, start_seconds)

    def start_recording(self) -> None:
        self.recording_page.start_recording()
        self.show_page(PageId.RECORDING)

    @override
    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    @override
    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        self.show_page(PageId.MEETING_LIST)
        self.meeting_list_page.import_paths(paths)

    @override
    def closeEvent(self, event: QCloseEvent) -> None:
        if self._is_page_created(PageId.RECORDING) and self.recording_page.is_recording:
            event.ignore()
            question = _("A meeting is being recorded. Stop it first?")
            request_confirmation(self, question, _("Stop"), self.recording_page.stop_recording)
            return
        if self._is_page_created(PageId.MEETING):
            self.meeting_page.commit_pending_edits()
        for player in self.findChildren(Player):
            player.pause_playback()
        self.queue_runner.set_paused(PauseReason.WINDOW_CLOSED, True)
        self.context.close()

    def _is_page_created(self, page_id: PageId) -> bool:
        return f"{page_id}_page" in vars(self)

    def _create_sidebar(self) -> QFrame:
        layout = create_column(
            create_row(self.record_button, margins=(0, 0, 0, 12)),
            self._create_navigation_button(PageId.RECORDING, _("Prepare"), "flag", "Ctrl+Shift+R"),
            self._create_navigation_button(PageId.MEETING_LIST, _("Meetings"), "message", "Ctrl+L"),
            self._create_navigation_button(PageId.ACTIONS, _("Actions"), "check", "Ctrl+Shift+A"),
            self._create_navigation_button(PageId.SEARCH, _("Search"), "search", "Ctrl+K"),
            self._create_navigation_button(PageId.PEOPLE, _("People"), "users", "Ctrl+P"),
            STRETCH,
            self._create_navigation_button(PageId.TRASH, _("Trash"), "trash", "Ctrl+Shift+T"),
            self._create_navigation_button(PageId.SETTINGS, _("Settings"), "settings", "Ctrl+,"),
            margins=(12, 20, 12, 14),
            spacing=2,
        )
        sidebar = create_frame(layout, Style.SIDEBAR)
        sidebar.setFixedWidth(168)
        return sidebar

    def _create_navigation_button(self, page_id: PageId, text: str, icon_name: str, shortcut: str) -> QPushButton:
        action = add_action(self, text, partial(self.show_page, page_id), shortcut)
        button = create_button(text, action.trigger, Style.NAVIGATION_BUTTON, icon_name)
        button.setCheckable(True)
        button.setToolTip(format_shortcut(shortcut))
        self._navigation_buttons[page_id] = button
        return button
