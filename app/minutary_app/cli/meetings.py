"""`minutary meetings`"""

from typing import Annotated

import typer

from minutary_app.cli import erasure, options, series
from minutary_app.cli.console import exit_on_error, print_document, print_json, print_line, print_note, show_progress
from minutary_app.cli.models import FALLBACK_MODEL_NOTE
from minutary_app.cli.people import add_mismatch_hint, offer_past_meeting_search, require_consent
from minutary_app.export.formats import BINARY_FORMATS, ExportFormat, format_timestamp
from minutary_engine.errors import MinutaryError
from minutary_engine.models.sources import find_fallback_roles

JSON_FIELD_NAMES = (
    "id",
    "title",
    "duration",
    "status",
    "engine",
    "audio",
    "models",
    "language",
    "speakers",
    "damaged",
    "error",
    "marks",
    "gaps",
    "redactions",
    "tags",
)
Speaker = Annotated[str, typer.Argument(metavar="SPEAKER", help='As the transcript shows them: "Speaker 2" or a name.')]

app = typer.Typer(help="List, show, rename, redact and delete meetings, and name their speakers.", no_args_is_help=True)


@app.command("list")
@exit_on_error()
def list_meetings(
    series_name: options.SeriesFilter = None,
    tag: options.TagFilter = None,
    first_day: options.FirstDay = None,
    last_day: options.LastDay = None,
    as_json: options.JsonFlag = False,
) -> None:
    """List the meetings by date, oldest first."""
    from minutary_app.library.meetings import Library

    library = Library()
    meeting_filter = options.build_meeting_filter(series_name, tag, first_day, last_day)
    all_meetings = library.meetings()
    meetings = sorted(library.select_meetings(all_meetings, meeting_filter), key=lambda meeting: meeting.date)
    if as_json:
        rows = []
        for meeting in meetings:
            row = {name: getattr(meeting, name) for name in JSON_FIELD_NAMES}
            row["series"] = meeting.series.name if meeting.series else None
            rows.append(row | {"added": meeting.added.isoformat(), "date": meeting.date.isoformat()})
        print_json(rows)
    elif meetings:
        print_line(f"{'ID':>4}  {'Date':16}  {'Length':8}  {'Status':9}  Title")
        for meeting in meetings:
            date = f"{meeting.date.astimezone():%Y-%m-%d %H:%M}"
            length = format_timestamp(meeting.duration)
            print_line(f"{meeting.id:>4}  {date}  {length}  {meeting.status:9}  {meeting.title}")
    elif all_meetings:
        print_note("No meeting matches.")
    else:
        print_note("There are no meetings yet. Add one with: minutary transcribe FILE")


@app.command("show")
@exit_on_error()
def show_meeting(meeting_id: options.MeetingId, export_format: options.Format = ExportFormat.TXT) -> None:
    """Print a meeting's transcript; as txt, also the models that made it."""
    from minutary_app.library.meetings import Library
    from minutary_app.minutes.exports import export

    if export_format in BINARY_FORMATS:
        raise MinutaryError(f"{export_format} cannot be printed; `minutary export` writes it to a file.")
    library = Library()
    meeting = library.meeting(meeting_id)
    print_document(export(meeting_id, export_format, library))
    if export_format == ExportFormat.TXT and meeting.damaged:
        print_line("")
        print_line("Part of the recording could not be read.")
    if export_format == ExportFormat.TXT and meeting.models:
        print_line("")
        print_line("Models")
        for role, model_name in meeting.models.items():
            print_line(f"  {role}: {model_name}")
    if find_fallback_roles(meeting.models):
        print_note(FALLBACK_MODEL_NOTE)


@app.command("transcribe")
@exit_on_error()
def transcribe_meeting(
    meeting_id: options.MeetingId,
    speaker_count: options.SpeakerCount = None,
    attendees: options.Attendees = None,
    anonymous: Annotated[
        bool | None, typer.Option("--anonymous/--no-anonymous", help="Name nobody, or name people again.")
    ] = None,
    language: options.Language = None,
    engine_name: options.EngineChoice = None,
    joint_model: options.JointModel = None,
    reset_options: Annotated[bool, typer.Option("--reset-options", help="Ignore the last options.")] = False,
) -> None:
    """Transcribe a meeting that waits, or make a new version of one that is done. Earlier versions stay.

    The meeting's last options are used again, except those that are given.
    """
    from minutary_app.jobs.importing import transcribe_queued_meeting
    from minutary_app.jobs.protocol import create_default_engine
    from minutary_app.library.meetings import Library
    from minutary_app.library.records import Request

    library = Library()
    stored_request = Request() if reset_options else library.meeting(meeting_id).request
    overrides = options.build_request(
        library, speaker_count, attendees, bool(anonymous), language, engine_name, joint_model
    )
    library.queue.requeue_meeting(meeting_id, options.merge_requests(stored_request, overrides, anonymous))
    with show_progress() as progress:
        transcribe_queued_meeting(meeting_id, library, create_default_engine(), progress)
    show_meeting(meeting_id)


@app.command("rename")
@exit_on_error()
def rename_meeting(meeting_id: options.MeetingId, title: Annotated[str, typer.Argument(metavar="TITLE")]) -> None:
    """Change a meeting's title."""
    from minutary_app.library.meetings import Library

    Library().rename(meeting_id, title)


@app.command("name")
@exit_on_error()
def name_speaker(
    meeting_id: options.MeetingId,
    speaker: Speaker,
    name: options.PersonName,
    enroll: Annotated[bool, typer.Option("--enroll", help="Also learn their voice from this meeting.")] = False,
    consent: options.ConsentFlag = False,
    allow_mismatch: options.AllowMismatchFlag = False,
) -> None:
    """Say who a speaker is. Without --enroll, no voiceprint is made."""
    from minutary_app.library.meetings import Library

    library = Library()
    library.meeting(meeting_id)  # Raises if there is no such meeting.
    if not enroll:
        library.people.name_speaker(meeting_id, speaker, name)
        print_note(f"{speaker} in meeting {meeting_id} is now {name}. No voiceprint was made; --enroll makes one.")
        return
    from minutary_app.jobs.enrolling import enroll_speaker
    from minutary_app.jobs.protocol import create_default_engine

    engine = create_default_engine()
    require_consent(library, name, consent)
    with show_progress() as progress, add_mismatch_hint():
        enroll_speaker(
            name, meeting_id, speaker, library, engine, consent=True, allow_mismatch=allow_mismatch, progress=progress
        )
    print_note(f"{speaker} in meeting {meeting_id} is now {name}, who is enrolled.")
    offer_past_meeting_search(name, library, engine)


@app.command("unname")
@exit_on_error()
def unname_speaker(meeting_id: options.MeetingId, speaker: Speaker) -> None:
    """Undo a speaker's name, and remove any sample that it taught."""
    from minutary_app.library.meetings import Library

    library = Library()
    library.meeting(meeting_id)  # Raises if there is no such meeting.
    library.people.unname_speaker(meeting_id, speaker)
    print_note(f"{speaker} in meeting {meeting_id} is unnamed again.")


app.command("plan")(series.plan_meeting)
app.command("delete")(erasure.delete_meeting)
app.command("redact")(erasure.redact_passage)
app.command("retention")(erasure.configure_retention)
