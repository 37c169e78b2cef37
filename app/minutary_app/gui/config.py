"""The limits that keep the GUI thread responsive."""

from dataclasses import dataclass

from minutary_engine.transcript import Seconds


@dataclass(frozen=True, slots=True)
class ResponsivenessConfig:
    # A longer meeting is read on a background thread, and its PDF is laid out in a worker process.
    long_meeting_seconds: Seconds = 3600
    # How many transcript segments, and rows of the minutes, are added in one iteration of the event loop.
    segments_per_batch: int = 800
    minutes_rows_per_batch: int = 20
    # Typed text is stored after this long without a keystroke.
    transcript_commit_delay_ms: int = 500
    minutes_commit_delay_ms: int = 600
    # A reload that would overwrite a newer edit is repeated after this long.
    reload_retry_delay_ms: int = 600
    # The timeline is redrawn this long after an edit, so that the edited text is painted first.
    timeline_redraw_delay_ms: int = 40


RESPONSIVENESS_CONFIG = ResponsivenessConfig()
