"""The timeline and the playback controls of the open meeting."""

from functools import partial

from PySide6.QtWidgets import QFrame

from minutary_app.gui.background import LatestTaskRunner
from minutary_app.gui.formatting import format_duration
from minutary_app.gui.icons import create_icon
from minutary_app.gui.state.document import MeetingDocument
from minutary_app.gui.state.player import Player
from minutary_app.gui.theme import Color, Style
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.actions import add_action
from minutary_app.gui.widgets.controls import create_combo_box, create_icon_button, create_label
from minutary_app.gui.widgets.layouts import STRETCH, create_column, create_row
from minutary_app.gui.widgets.timeline import Timeline
from minutary_app.library.meetings import Library
from minutary_app.library.records import Meeting, MeetingStatus
from minutary_engine.transcript import Seconds

PLAYBACK_SPEEDS = (0.5, 0.75, 1.0, 1.25, 1.5, 1.75, 2.0)
SEEK_STEP_SECONDS = 5


class PlayerBar(QFrame):
    def __init__(self, document: MeetingDocument, player: Player) -> None:
        super().__init__()
        self.setObjectName(Style.PLAYER_BAR)
        self.timeline = Timeline(document)
        self.play_button = create_icon_button(_("Play or pause"), player.toggle_playback, "play", Style.PRIMARY_BUTTON)
        speed_texts = {speed: f"{speed:g}\N{MULTIPLICATION SIGN}" for speed in PLAYBACK_SPEEDS}
        self.speed_combo_box = create_combo_box(_("Speed"), speed_texts, 1.0)
        self.speed_combo_box.setFixedWidth(76)
        self._library = document.context.library
        self._player = player
        self._position_label = create_label("0:00", Style.SECONDARY_TEXT, word_wrap=False)
        self._waveform_loader = LatestTaskRunner(self)

        controls = create_row(self.play_button, self._position_label, STRETCH, self.speed_combo_box, spacing=12)
        create_column(self.timeline, controls, parent=self, margins=(24, 10, 24, 10), spacing=4)
        add_action(self, _("Play or pause"), player.toggle_playback, "F8", "Ctrl+Space")
        add_action(self, _("Back five seconds"), partial(player.seek_by, -SEEK_STEP_SECONDS), "F7")
        add_action(self, _("Forward five seconds"), partial(player.seek_by, SEEK_STEP_SECONDS), "F9")
        add_action(self, _("Slower"), partial(self._step_speed, -1), "Shift+F7")
        add_action(self, _("Faster"), partial(self._step_speed, 1), "Shift+F9")
        self.speed_combo_box.currentIndexChanged.connect(lambda index: player.set_speed(PLAYBACK_SPEEDS[index]))
        self.timeline.seek_requested.connect(player.seek_to)
        player.playing_changed.connect(self._update_play_icon)
        player.position_changed.connect(self._show_position)

    def load_audio(self, meeting: Meeting) -> None:
        """Rewind to the start of `meeting`, and load its waveform in the background. Without audio, hide."""
        self.setVisible(bool(meeting.audio))
        self.timeline.set_waveform(b"", meeting.duration)
        self._player.set_sources(meeting.audio)
        self._waveform_loader.discard_pending_result()
        if meeting.audio and meeting.status != MeetingStatus.RECORDING:
            self._waveform_loader.start(
                partial(_load_waveform_peaks, self._library, meeting),
                partial(self.timeline.set_waveform, duration_seconds=meeting.duration),
            )

    def _step_speed(self, step: int) -> None:
        index = self.speed_combo_box.currentIndex() + step
        if 0 <= index < len(PLAYBACK_SPEEDS):
            self.speed_combo_box.setCurrentIndex(index)

    def _update_play_icon(self, is_playing: bool) -> None:
        self.play_button.setIcon(create_icon("pause" if is_playing else "play", Color.TEXT_ON_ACCENT))

    def _show_position(self, position_seconds: Seconds) -> None:
        self.timeline.set_position(position_seconds)
        duration = format_duration(self.timeline.duration_seconds)
        self._position_label.setText(f"{format_duration(position_seconds)} / {duration}")


def _load_waveform_peaks(library: Library, meeting: Meeting) -> bytes:
    def compute_peaks() -> bytes:
        from minutary_app.playback import get_waveform_peaks  # Slow to import, and unused if the peaks are cached.

        return get_waveform_peaks(meeting.audio)

    return library.get_waveform_peaks(meeting.id, compute_peaks)
