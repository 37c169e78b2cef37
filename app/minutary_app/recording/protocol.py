"""The messages between `Recorder` and the recorder process."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from minutary_engine.transcript import Seconds


class TrackRole(StrEnum):
    MICROPHONE = "microphone"
    COMPUTER = "computer's sound"


class Command(Enum):
    PAUSE = auto()
    RESUME = auto()
    MARK = auto()
    STOP = auto()


class Alarm(Enum):
    STOPPED = auto()
    SILENT = auto()
    PERMISSION_DENIED = auto()  # The track is silent, and macOS reports that access is denied.
    PERMISSION_UNCONFIRMED = auto()  # The track has been silent from the start, and macOS reports no decision.


@dataclass(frozen=True, slots=True)
class RecordingStarted:
    meeting_id: int
    device_errors: dict[TrackRole, str]  # For each requested track that is not being recorded.


@dataclass(frozen=True, slots=True)
class RecorderStatus:
    elapsed_seconds: Seconds
    peak_levels: dict[TrackRole, float]  # From 0 to 1.
    alarms: dict[TrackRole, Alarm]
    remaining_disk_seconds: Seconds | None  # None unless disk space is low.
