"""What the caller says about one meeting."""

from dataclasses import dataclass

from minutary_engine.hints import Hints
from minutary_engine.identification.roster import Roster
from minutary_engine.progress import Progress
from minutary_engine.tracks.layout import TrackLayout
from minutary_engine.validation import check_progress, check_speaker_count, check_type


@dataclass(frozen=True, slots=True)
class MeetingOptions:
    """The arguments of `Engine.start`, checked."""

    speaker_count: int | None
    roster: Roster | None
    hints: Hints
    layout: TrackLayout
    progress: Progress

    def __post_init__(self) -> None:
        check_speaker_count(self.speaker_count)
        check_type("roster", self.roster, Roster, allow_none=True)
        check_type("hints", self.hints, Hints)
        check_type("layout", self.layout, TrackLayout)
        check_progress(self.progress)
