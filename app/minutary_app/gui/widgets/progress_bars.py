"""Thin horizontal bars, for progress and for audio level."""

import math

from PySide6.QtWidgets import QProgressBar

STEP_COUNT = 1000
METER_RANGE_DB = 60
METER_MAX_FALL_STEPS = 90  # For each update, so that a peak stays visible long enough to be read.


class ProgressBar(QProgressBar):
    def __init__(self, accessible_name: str) -> None:
        super().__init__(textVisible=False, maximum=STEP_COUNT)
        self.setAccessibleName(accessible_name)

    def set_progress(self, done: float, total: float | None) -> None:
        """Show a busy indicator if `total` is unknown."""
        if total:
            self.setMaximum(STEP_COUNT)
            self.setValue(min(int(STEP_COUNT * done / total), STEP_COUNT))
        else:
            self.setMaximum(0)


class LevelMeter(ProgressBar):
    def set_peak_level(self, peak_amplitude: float) -> None:
        """Show `peak_amplitude`, where 1 is full scale, in decibels."""
        level_db = 20 * math.log10(peak_amplitude + 1e-9)
        steps = min(int(STEP_COUNT * (1 + level_db / METER_RANGE_DB)), STEP_COUNT)
        self.setValue(max(steps, self.value() - METER_MAX_FALL_STEPS, 0))
