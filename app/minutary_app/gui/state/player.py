"""Audio playback, with signals for the widgets that follow it."""

from collections.abc import Sequence
from pathlib import Path
from threading import Event

from PySide6.QtCore import QObject, Signal

from minutary_app.gui.background import BackgroundTask
from minutary_app.gui.errors import report_error
from minutary_app.gui.state.context import AppContext
from minutary_engine.errors import MinutaryError
from minutary_engine.transcript import Seconds


class Player(QObject):
    position_changed = Signal(float)
    playing_changed = Signal(bool)

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.sources: Sequence[Path | bytes] = ()  # Tracks, or voice samples as 16-bit PCM, that are played together.
        self.position_seconds: Seconds = 0
        self._context = context
        self._speed = 1.0
        self._stop_event = Event()
        self._task: BackgroundTask | None = None

    @property
    def is_playing(self) -> bool:
        return self._task is not None

    def set_sources(self, sources: Sequence[Path | bytes]) -> None:
        self.pause_playback()
        self.sources = sources
        self.seek_to(0)

    def set_speed(self, speed: float) -> None:
        self._speed = speed
        self.seek_to(self.position_seconds)

    def seek_to(self, position_seconds: Seconds) -> None:
        self._update_position(max(position_seconds, 0))
        if self.is_playing:
            self.start_playback()

    def seek_by(self, offset_seconds: Seconds) -> None:
        self.seek_to(self.position_seconds + offset_seconds)

    def play_from(self, position_seconds: Seconds) -> None:
        self._update_position(position_seconds)
        self.start_playback()

    def toggle_playback(self) -> None:
        if self.is_playing:
            self.pause_playback()
        else:
            self.start_playback()

    def start_playback(self) -> None:
        self.pause_playback()
        if not self.sources:
            return
        self._stop_event = Event()
        self._task = BackgroundTask(self)
        arguments = (
            self.sources,
            self.position_seconds,
            self._speed,
            self._context.settings.playback,
            self._stop_event,
            self._task.wrap_callback(self._update_position),
        )

        def play_sources() -> None:
            from minutary_app.playback import play_audio  # Slow to import.

            play_audio(*arguments)

        self._task.start(play_sources, self._on_playback_finished, self._on_playback_failed)
        self.playing_changed.emit(True)

    def pause_playback(self) -> None:
        self._stop_event.set()
        if self._task:
            self._task.detach_callbacks()
        self._task = None
        self.playing_changed.emit(False)

    def _update_position(self, position_seconds: Seconds) -> None:
        self.position_seconds = position_seconds
        self.position_changed.emit(position_seconds)

    def _on_playback_finished(self, result: None) -> None:
        self.pause_playback()
        self.position_seconds = 0  # No signal: the playhead stays at the end until playback starts again.

    def _on_playback_failed(self, error: MinutaryError) -> None:
        self.pause_playback()
        report_error(error)
