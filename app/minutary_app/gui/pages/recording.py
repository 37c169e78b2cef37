"""Records a meeting, with level meters, alarms, live captions and a notepad."""

from typing import override

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QApplication, QFrame, QMenu, QSystemTrayIcon, QWidget

from minutary_app.gui.background import BackgroundTask
from minutary_app.gui.errors import report_error
from minutary_app.gui.formatting import format_duration
from minutary_app.gui.icons import create_icon
from minutary_app.gui.pages.recording_notes import RecordingNotesPanel
from minutary_app.gui.state.context import AppContext
from minutary_app.gui.state.notification import Notification
from minutary_app.gui.state.queue_runner import PauseReason, QueueRunner
from minutary_app.gui.theme import Color, Style
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.actions import add_action
from minutary_app.gui.widgets.banner import Banner
from minutary_app.gui.widgets.caption_view import CaptionView
from minutary_app.gui.widgets.controls import create_button, create_label, set_button_text
from minutary_app.gui.widgets.layouts import STRETCH, create_column, create_form, create_frame, create_row
from minutary_app.gui.widgets.progress_bars import LevelMeter
from minutary_app.gui.widgets.setting_selectors import NO_DEVICE, DeviceSelectors
from minutary_app.jobs.definitions import TranscribeLiveJob
from minutary_app.library.records import Request
from minutary_app.recording.protocol import Alarm, Command, RecorderStatus, RecordingStarted, TrackRole
from minutary_app.recording.recorder import Recorder
from minutary_app.settings import EngineName
from minutary_engine.errors import MinutaryError

DEVICE_SETTING_NAMES = {TrackRole.MICROPHONE: "microphone", TrackRole.COMPUTER: "computer_sound"}


class RecordingPage(QWidget):
    """A session ends when both the recorder and the live transcription job have ended, in either order."""

    elapsed_text_changed = Signal(str)  # Empty when the recording has ended.

    def __init__(self, context: AppContext, queue_runner: QueueRunner, alarm_banner: Banner) -> None:
        """`alarm_banner` belongs to the main window, so that alarms are visible on every page."""
        super().__init__()
        self.elapsed_label = create_label("0:00", Style.ELAPSED_TIME, word_wrap=False)
        self.caption_view = CaptionView()
        self.notes_panel = RecordingNotesPanel(context)
        self._context = context
        self._queue_runner = queue_runner
        self._recorder: Recorder | None = None
        self._meeting_id: int | None = None
        self._is_transcribing = False
        self._alarm_banner = alarm_banner
        self._silence_banner = Banner(closable=False)
        self._status_banner = Banner()
        device_labels = {DEVICE_SETTING_NAMES[role]: _get_track_name(role) for role in TrackRole}
        self._device_selectors = DeviceSelectors(self, context, device_labels)
        self._level_meters = {role: LevelMeter(_get_track_name(role)) for role in TrackRole}
        self._record_button = create_button(_("Record"), self.start_recording, Style.PRIMARY_BUTTON, "microphone")
        self._stop_button = create_button(_("Stop"), self.stop_recording, Style.DESTRUCTIVE_BUTTON, "stop")
        self._mark_button = create_button(_("Mark this moment"), self._add_mark, icon_name="flag")
        self._pause_button = create_button(_("Pause"), self._apply_pause_state, icon_name="pause")
        self._pause_button.setCheckable(True)
        for button in (self._stop_button, self._mark_button, self._pause_button):
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # A typed space would press it. Each has a shortcut.
        columns = create_row(spacing=20)
        caption_column = create_column()
        caption_column.addWidget(self.caption_view, 2)
        caption_column.addWidget(self.notes_panel.matters_arising_frame, 1)
        columns.addLayout(caption_column, 1)
        columns.addWidget(self.notes_panel, 1)
        content = (self._create_control_card(), self._silence_banner, self._status_banner, columns)
        create_column(*content, parent=self, margins=(24, 20, 24, 16), spacing=12).setStretchFactor(columns, 1)

        add_action(self, _("Pause"), self._pause_button.click, "Ctrl+Shift+P")
        tray_menu = QMenu(self)
        tray_menu.addAction(add_action(self, _("Mark this moment"), self._add_mark, "Ctrl+M"))
        tray_menu.addAction(add_action(self, _("Stop"), self.stop_recording, "Ctrl+."))
        self._tray_icon = QSystemTrayIcon(create_icon("microphone", Color.ERROR), self)
        self._tray_icon.setContextMenu(tray_menu)
        self._tray_icon.activated.connect(self._restore_window)
        self._update_controls()

    @property
    def is_recording(self) -> bool:
        return self._recorder is not None

    @override
    def showEvent(self, event: QShowEvent) -> None:
        if not self.is_recording:
            self._device_selectors.rescan_devices()

    def start_recording(self) -> None:
        if self.is_recording or self._meeting_id is not None:
            return
        device_names = {}
        for role, setting_name in DEVICE_SETTING_NAMES.items():
            device_name = getattr(self._context.settings, setting_name)
            if device_name != NO_DEVICE:
                device_names[role] = device_name
        series = self.notes_panel.plan.series
        request = Request(engine=EngineName.FAST, language=series.language if series and series.language else None)
        recorder = Recorder(self._context.library, device_names, request)
        task = BackgroundTask(self)

        def forward_events() -> None:
            for event in recorder.receive_events():
                if isinstance(event, RecordingStarted):
                    task.wrap_callback(self._on_recording_started)(event)
                else:
                    task.wrap_callback(self.show_recorder_status)(event)

        self._recorder = recorder
        task.start(forward_events, self._on_recorder_ended, self._on_recorder_ended)
        self._queue_runner.set_paused(PauseReason.RECORDING, True)  # Live transcription needs the CPU.
        self.caption_view.reset()
        self._status_banner.hide()
        self._update_controls()
        self.notes_panel.start_session()

    def stop_recording(self) -> None:
        self._send_command(Command.STOP)

    def show_recorder_status(self, status: RecorderStatus) -> None:
        for role, peak_level in status.peak_levels.items():
            self._level_meters[role].set_peak_level(peak_level)
        self._show_alarms(status)
        self.notes_panel.notepad.elapsed_seconds = status.elapsed_seconds
        elapsed_text = format_duration(status.elapsed_seconds)
        self.elapsed_label.setText(elapsed_text)
        self._tray_icon.setToolTip(f"{_('Recording')} {elapsed_text}")
        self.elapsed_text_changed.emit(elapsed_text)

    def _create_control_card(self) -> QFrame:
        fields = {}
        for role, setting_name in DEVICE_SETTING_NAMES.items():
            combo_box = self._device_selectors.combo_boxes_by_setting[setting_name]
            fields[_get_track_name(role)] = create_column(combo_box, self._level_meters[role], spacing=4)
        buttons = (self._mark_button, self._pause_button, self._stop_button, self._record_button)
        top_row = create_row(self.elapsed_label, STRETCH, *buttons)
        return create_frame(create_column(top_row, create_form(fields), margins=16, spacing=12), Style.CARD)

    def _restore_window(self) -> None:
        self.window().showNormal()
        self.window().activateWindow()

    def _send_command(self, command: Command) -> None:
        if self._recorder:
            self._recorder.send_command(command)

    def _add_mark(self) -> None:
        if self.is_recording:
            self._send_command(Command.MARK)
            text = _("Marked {} for the minutes.").format(self.elapsed_label.text())
            self._status_banner.show_notification(Notification(text, is_transient=True))

    def _apply_pause_state(self) -> None:
        is_paused = self._pause_button.isChecked()
        set_button_text(self._pause_button, _("Resume") if is_paused else _("Pause"))
        self._send_command(Command.PAUSE if is_paused else Command.RESUME)

    def _on_recording_started(self, event: RecordingStarted) -> None:
        self._meeting_id = event.meeting_id
        self._is_transcribing = True
        warnings = [
            _("Recording without: {} ({}).").format(_get_track_name(role), reason)
            for role, reason in event.device_errors.items()
        ]
        self._status_banner.show_message(" ".join(warnings))
        self._context.start_job(
            self,
            TranscribeLiveJob(event.meeting_id),
            on_result=self._on_transcription_ended,
            on_error=self._on_transcription_ended,
            on_event=self.caption_view.apply_update,
        )
        self.notes_panel.attach_meeting(event.meeting_id)

    def _show_alarms(self, status: RecorderStatus) -> None:
        silence_hint = ""
        messages = []
        for role, alarm in status.alarms.items():
            if role == TrackRole.COMPUTER and alarm == Alarm.SILENT:  # This is normal outside a call.
                silence_hint = _describe_alarm(role, alarm)
            else:
                messages.append(_describe_alarm(role, alarm))
        if status.remaining_disk_seconds:
            remaining_duration = format_duration(status.remaining_disk_seconds)
            messages.append(_("The disk is nearly full: there is room for {}.").format(remaining_duration))
        if messages and self._alarm_banner.isHidden():
            QApplication.alert(self.window())
            self._tray_icon.showMessage("Minutary", messages[0], QSystemTrayIcon.MessageIcon.Warning)
        self._silence_banner.show_message(silence_hint)
        self._alarm_banner.show_error(" ".join(messages))

    def _on_recorder_ended(self, error: MinutaryError | None) -> None:
        self._recorder = None
        self._pause_button.setChecked(False)
        self._apply_pause_state()
        self._silence_banner.hide()
        self._alarm_banner.hide()
        self.elapsed_text_changed.emit("")
        if self._meeting_id is not None:
            self._status_banner.show_message(_("Saved. Finishing the transcript…"))
        self._end_session_if_idle()
        if error:
            report_error(error)

    def _on_transcription_ended(self, error: MinutaryError | None) -> None:
        self._is_transcribing = False
        if error and self.is_recording:
            self._status_banner.show_message(_("There are no captions, but the recording goes on.") + f" {error}")
        self._end_session_if_idle()

    def _end_session_if_idle(self) -> None:
        if not self.is_recording and not self._is_transcribing:
            meeting_id = self._meeting_id
            self._meeting_id = None
            self._status_banner.hide()
            self.elapsed_label.setText("0:00")
            self.notes_panel.end_session()
            self._queue_runner.set_paused(PauseReason.RECORDING, False)
            if meeting_id is not None and self.isVisible():
                self._context.request_meeting(meeting_id)
        self._update_controls()

    def _update_controls(self) -> None:
        for control in (self._stop_button, self._pause_button, self._mark_button, self._tray_icon):
            control.setVisible(self.is_recording)
        self._record_button.setVisible(not self.is_recording)
        self._record_button.setEnabled(self._meeting_id is None)
        for combo_box in self._device_selectors.combo_boxes_by_setting.values():
            combo_box.setEnabled(not self.is_recording)
        for level_meter in self._level_meters.values():
            level_meter.setValue(0)


def _get_track_name(role: TrackRole) -> str:
    return _("Microphone") if role == TrackRole.MICROPHONE else _("Computer's sound")


def _describe_alarm(role: TrackRole, alarm: Alarm) -> str:
    templates = {
        Alarm.STOPPED: _("{} has stopped. Recording goes on, and takes it up again when it returns."),
        Alarm.SILENT: _("{} is silent."),
        Alarm.PERMISSION_DENIED: _("{} is not being recorded, because macOS denies access."),
        Alarm.PERMISSION_UNCONFIRMED: _("{} has been silent from the start. macOS may be denying access."),
    }
    description = templates[alarm].format(_get_track_name(role))
    if alarm in (Alarm.STOPPED, Alarm.SILENT):
        return description
    pane = _("Microphone") if role == TrackRole.MICROPHONE else _("Screen & System Audio Recording")
    remedy = _(
        "In System Settings > Privacy & Security > {}, allow Minutary or the terminal that started it, "
        "then restart that application."
    )
    return f"{description} {remedy.format(pane)}"
