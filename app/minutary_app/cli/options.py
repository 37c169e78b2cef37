"""Arguments and options that several commands share."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from minutary_app.cli.console import print_note
from minutary_app.export.formats import ExportFormat
from minutary_app.settings import EngineName, Settings
from minutary_engine.errors import MinutaryError
from minutary_engine.hints import Hints

if TYPE_CHECKING:
    from minutary_app.library.filters import MeetingFilter
    from minutary_app.library.meetings import Library
    from minutary_app.library.records import Request

# Typer does not resolve the `type` statement's aliases.
MeetingId = Annotated[int, typer.Argument(metavar="ID", help="From `meetings list`.")]
PersonName = Annotated[str, typer.Argument(metavar="NAME")]
JsonFlag = Annotated[bool, typer.Option("--json", help="For programs.")]
Format = Annotated[ExportFormat, typer.Option("--format", help="json is SegLST.")]
OutputDirectory = Annotated[
    Path | None, typer.Option("--output-dir", metavar="DIR", help="Write a file there for each meeting.")
]
OverwriteFlag = Annotated[bool, typer.Option("--overwrite", help="Replace files that exist.")]
SpeakerCount = Annotated[
    int | None, typer.Option("--speakers", min=1, metavar="N", help="How many people speak, if known.")
]
Attendees = Annotated[str | None, typer.Option(metavar='"ANN,BO"', help="Who was there. Only they are named.")]
AnonymousFlag = Annotated[bool, typer.Option("--anonymous", help="Name nobody: Speaker 1, 2, ...")]
SeriesFilter = Annotated[str | None, typer.Option("--series", metavar="NAME", help="Only in this series.")]
TagFilter = Annotated[str | None, typer.Option("--tag", metavar="TAG", help="Only meetings with this tag.")]
FirstDay = Annotated[datetime | None, typer.Option("--from", formats=["%Y-%m-%d"], help="Only from this day on.")]
LastDay = Annotated[datetime | None, typer.Option("--to", formats=["%Y-%m-%d"], help="Only up to and on this day.")]
Language = Annotated[str | None, typer.Option(metavar="CODE", help="Such as en, de or zh. Default: detect it.")]
EngineChoice = Annotated[EngineName | None, typer.Option("--engine", help="joint is the speech-LLM. Default: fast.")]
JointModel = Annotated[Path | None, typer.Option(metavar="DIR", help="Your own, from `minutary-train export`.")]
ConsentFlag = Annotated[bool, typer.Option("--consent", help="The person agrees that a voiceprint of them is kept.")]
AllowMismatchFlag = Annotated[bool, typer.Option("--anyway", help="Accept a voice that sounds like another person's.")]


def build_request(
    library: Library,
    speaker_count: int | None,
    attendees: str | None,
    anonymous: bool,
    language: str | None,
    engine_name: EngineName | None,
    joint_model: Path | None = None,
) -> Request:
    """Validate the transcription options before any long work starts, and note the attendees who are not enrolled."""
    from minutary_app.library.names import make_name_key, parse_name_list
    from minutary_app.library.records import Request

    if anonymous and attendees is not None:
        raise MinutaryError("--anonymous names nobody, so it cannot go with --attendees.")
    language_code = _parse_language(language) if language else None
    attendee_names = None if attendees is None else parse_name_list(attendees)
    enrolled_keys = {make_name_key(person.name) for person in library.people.all() if person.sample_count}
    for name in attendee_names or ():
        if make_name_key(name) not in enrolled_keys:
            print_note(f"{name} is not enrolled, and so will not be named.")
    return Request(
        speakers=speaker_count,
        attendees=attendee_names,
        anonymous=anonymous,
        language=language_code,
        engine=engine_name,
        joint_model=joint_model.absolute() if joint_model else None,
    )


def merge_requests(stored: Request, overrides: Request, anonymous: bool | None) -> Request:
    """Return `stored` with the fields that are set in `overrides`. `anonymous` is None if neither flag was given."""
    if anonymous is None:
        anonymous = stored.anonymous and overrides.attendees is None
    engine_name = overrides.engine or (EngineName.JOINT if overrides.joint_model else stored.engine)
    return replace(
        stored,
        speakers=overrides.speakers or stored.speakers,
        attendees=stored.attendees if overrides.attendees is None else overrides.attendees,
        anonymous=anonymous,
        language=overrides.language or stored.language,
        engine=engine_name,
        joint_model=overrides.joint_model or stored.joint_model,
    )


def build_meeting_filter(
    series_name: str | None, tag: str | None, first_day: datetime | None, last_day: datetime | None
) -> MeetingFilter:
    from minutary_app.library.filters import MeetingFilter

    return MeetingFilter(series_name, tag, *(day.date() if day else None for day in (first_day, last_day)))


def resolve_template_path(template: Path | None, export_format: ExportFormat) -> str | Path | None:
    """Return `template`, or else the one in the settings. For other formats than DOCX, note that it is not used."""
    template_path = template or Settings.load().template or None
    if export_format == ExportFormat.DOCX:
        return template_path
    if template or (template_path and export_format == ExportFormat.PDF):
        print_note(f"The template {template_path} is not used: it applies only to --format docx.")
    return None


def _parse_language(tag: str) -> str:
    """Return "auto", or the language code of a tag such as "en", "en-GB" or "zh_CN"."""
    code = tag.lower().replace("_", "-").partition("-")[0]
    if code != "auto":
        Hints(language=code)  # Raises for an unknown code.
    return code
