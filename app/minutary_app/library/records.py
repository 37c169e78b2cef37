"""The immutable records that the library takes and returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from pathlib import Path

from minutary_app.library.arguments import (
    validate_booleans,
    validate_path,
    validate_positive_integer,
    validate_string_list,
)
from minutary_app.settings import EngineName
from minutary_engine.errors import ArgumentError
from minutary_engine.hints import LANGUAGES
from minutary_engine.tracks.layout import TrackLayout
from minutary_engine.transcript import Seconds, Segment, Transcript


class MeetingStatus(StrEnum):
    RECORDING = "recording"
    QUEUED = "queued"  # Waiting, or being transcribed.
    FAILED = "failed"
    CANCELLED = "cancelled"
    DONE = "done"


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    """The options of a transcription. The field names are stored as JSON keys."""

    sources: Sequence[str] = ()
    """The paths of the files to import, until the library has its own copy."""
    parts: bool = False
    """Whether the files are consecutive parts of the meeting. Otherwise each is a track."""
    speakers: int | None = None
    """The number of speakers, if it is known."""
    attendees: Sequence[str] | None = None
    """The only people who may be named. With None, anyone who is enrolled may be."""
    anonymous: bool = False
    """Whether to name nobody."""
    language: str | None = None
    """A language code, or "auto" to detect it. None uses the settings."""
    engine: str | None = None
    """An `EngineName`. None uses the settings."""
    joint_model: str | Path | None = None
    """A directory written by `minutary-train export`."""

    def __post_init__(self) -> None:
        """Validate the fields, and convert them to immutable values that JSON can store."""
        object.__setattr__(self, "sources", validate_string_list("sources", self.sources))
        if self.speakers is not None:
            object.__setattr__(self, "speakers", validate_positive_integer("speakers", self.speakers))
        if self.attendees is not None:
            object.__setattr__(self, "attendees", validate_string_list("attendees", self.attendees))
        if self.joint_model is not None:
            object.__setattr__(self, "joint_model", validate_path("joint_model", self.joint_model))
        validate_booleans(anonymous=self.anonymous, parts=self.parts)
        if self.language not in (None, "", "auto", *LANGUAGES):
            raise ArgumentError.for_parameter("language", 'a language code such as "en", "de" or "zh"', self.language)
        if self.engine not in (None, "", *EngineName):
            raise ArgumentError.for_parameter("engine", '"fast" or "joint"', self.engine)


@dataclass(frozen=True, slots=True)
class Series:
    """The defaults of recurring meetings. An empty `language` or `template` uses the settings."""

    name: str
    members: tuple[str, ...] = ()
    location: str = ""
    language: str = ""
    template: str = ""
    """The absolute path of a Word file."""


@dataclass(frozen=True, slots=True)
class Meeting:
    """A stored meeting. `engine`, `models`, `language` and `speakers` describe its current transcript, if any."""

    id: int
    title: str
    date: datetime
    """When it took place, in UTC. It comes from the user, else from the file's name or tags, else from `added`."""
    added: datetime
    duration: Seconds
    status: MeetingStatus
    engine: str | None
    """None until there is a transcript."""
    audio: tuple[Path, ...]
    """The file of each track."""
    models: Mapping[str, str]
    language: str | None
    speakers: tuple[str, ...]
    attendees: tuple[str, ...]
    """Those whom the user has listed as present."""
    damaged: bool
    """Whether part of the imported file could not be decoded."""
    trashed: bool
    error: str | None
    marks: list[Seconds]
    """The moments that the user marked while recording."""
    gaps: list[list[Seconds]]
    """The start and end of each interval in which a recording device delivered no audio."""
    redactions: list[list[Seconds]]
    """The start and end of each passage that was redacted."""
    layout: TrackLayout
    request: Request
    """The options of the unfinished transcription if there is one, and else those of the current transcript."""
    participants: tuple[str, ...]
    """The speakers, even if their words have been deleted, and then the other attendees of `request`."""
    series: Series | None
    tags: tuple[str, ...]

    @property
    def series_template(self) -> str:
        return self.series.template if self.series else ""


@dataclass(frozen=True, slots=True)
class TranscriptVersion:
    """A stored transcript. In `labelled_transcript`, every speaker has a label such as "Speaker 2"."""

    id: int
    labelled_transcript: Transcript
    names_by_label: Mapping[str, str]

    def get_display_name(self, label: str) -> str:
        """Return the speaker's name, or `label` if they have none."""
        return self.names_by_label.get(label, label)

    @property
    def named_transcript(self) -> Transcript:
        segments = self.labelled_transcript.segments
        named_segments = tuple(Segment(self.get_display_name(segment.speaker), segment.words) for segment in segments)
        return replace(self.labelled_transcript, segments=named_segments)


@dataclass(frozen=True, slots=True)
class SearchHit:
    meeting_id: int
    title: str
    date: datetime
    segment: Segment


@dataclass(frozen=True, slots=True)
class Person:
    """A person without voice samples has a name in meetings, but is not recognized."""

    name: str
    consent_time: datetime | None
    sample_count: int
    speech_seconds: Seconds
    meeting_ids: tuple[int, ...]
