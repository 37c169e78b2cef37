"""The position in a recording, which does not advance during a pause or while the computer is suspended."""

import time

from minutary_app.recording.config import CLOCK_CONFIG
from minutary_engine.transcript import Seconds


class RecordingClock:
    """`tick_time` is the value of `time.monotonic()` at the last call of `advance_time`."""

    def __init__(self) -> None:
        self.is_paused = False
        self.tick_time = time.monotonic()
        self._tick_wall_time = time.time()
        self._origin_time = self.tick_time
        self._punctual_tick_count = 0

    @property
    def elapsed_seconds(self) -> Seconds:
        return self.convert_to_position(self.tick_time)

    @property
    def is_catching_up(self) -> bool:
        """Whether this process was recently stalled, so that late audio is probably buffered rather than lost."""
        return self._punctual_tick_count < CLOCK_CONFIG.recovery_tick_count

    def convert_to_position(self, monotonic_time: float) -> Seconds:
        return monotonic_time - self._origin_time

    def advance_time(self) -> bool:
        """Start a new tick. Return whether the computer was suspended since the last one."""
        tick_seconds = time.monotonic() - self.tick_time
        wall_seconds = time.time() - self._tick_wall_time
        self.tick_time += tick_seconds
        self._tick_wall_time += wall_seconds

        if tick_seconds > CLOCK_CONFIG.late_tick_seconds:
            self._punctual_tick_count = 0
        else:
            self._punctual_tick_count += 1
        was_suspended = (
            wall_seconds - tick_seconds > CLOCK_CONFIG.suspend_skew_seconds
            or tick_seconds > CLOCK_CONFIG.suspend_tick_seconds
        )
        if self.is_paused or was_suspended:
            self._origin_time += tick_seconds
        return was_suspended
