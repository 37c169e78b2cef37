"""`minutary enroll` and `minutary people`"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from minutary_app.cli import options
from minutary_app.cli.console import (
    ask_confirmation,
    exit_on_error,
    format_count,
    print_json,
    print_line,
    print_note,
    show_progress,
)
from minutary_app.cli.erasure import report_unerased_directories
from minutary_app.export.formats import format_timestamp
from minutary_engine.errors import MinutaryError

if TYPE_CHECKING:
    from minutary_app.library.meetings import Library
    from minutary_engine.pipeline import Engine

EXCERPT_CHARACTER_COUNT = 80

app = typer.Typer(help="List, rename, merge, find and forget people.", no_args_is_help=True)


@exit_on_error()
def enroll_person(
    name: options.PersonName,
    paths: Annotated[list[Path], typer.Argument(metavar="FILE...", readable=False, help="This person alone.")],
    consent: options.ConsentFlag = False,
    allow_mismatch: options.AllowMismatchFlag = False,
) -> None:
    """Learn a person's voice from about 20 s of their speech, so that meetings show their name."""
    from minutary_app.jobs.enrolling import enroll
    from minutary_app.jobs.protocol import create_default_engine
    from minutary_app.library.meetings import Library

    library = Library()
    engine = create_default_engine()
    require_consent(library, name, consent)
    with show_progress() as progress, add_mismatch_hint():
        enroll(name, paths, library, engine, consent=True, allow_mismatch=allow_mismatch, progress=progress)
    print_note(f"Enrolled {name}.")
    offer_past_meeting_search(name, library, engine)


@app.command("list")
@exit_on_error()
def list_people(as_json: options.JsonFlag = False) -> None:
    """List the people, with their samples and their consent."""
    from minutary_app.library.meetings import Library

    people = Library().people.all()
    if as_json:
        rows = [
            {
                "name": person.name,
                "consent": person.consent_time.isoformat() if person.consent_time else None,
                "samples": person.sample_count,
                "seconds": person.speech_seconds,
                "meetings": person.meeting_ids,
            }
            for person in people
        ]
        print_json(rows)
    elif people:
        print_line(f"Samples  Speech  {'Consent':10}  Meetings  Name")
        for person in people:
            consent_date = f"{person.consent_time.astimezone():%Y-%m-%d}" if person.consent_time else "none"
            speech = f"{person.sample_count:>7}  {person.speech_seconds:>4.0f} s"
            print_line(f"{speech}  {consent_date:10}  {len(person.meeting_ids):>8}  {person.name}")
    else:
        print_note("Nobody is enrolled yet. Add someone with: minutary enroll NAME FILE")


@app.command("rename")
@exit_on_error()
def rename_person(name: options.PersonName, new_name: Annotated[str, typer.Argument(metavar="NEW")]) -> None:
    """Change a person's name, in every meeting too."""
    from minutary_app.library.meetings import Library

    Library().people.rename(name, new_name)
    print_note(f"{name} is now {new_name}.")


@app.command("merge")
@exit_on_error()
def merge_people(name: options.PersonName, target_name: Annotated[str, typer.Argument(metavar="INTO")]) -> None:
    """Make two entries one person, called INTO."""
    from minutary_app.library.meetings import Library

    Library().people.merge(name, target_name)
    print_note(f"Merged {name} into {target_name}.")


@app.command("forget")
@exit_on_error()
def forget_person(name: options.PersonName) -> None:
    """Erase a person's samples and voiceprints, for good."""
    from minutary_app.library.meetings import Library

    # A cleanup first would erase the person from a backup that has just been connected, and the name with them.
    report_unerased_directories(Library(cleanup=False).people.forget(name))
    print_note(
        f"Erased {name}'s samples and voiceprints. The meetings' own recordings stay, and so do their transcripts."
    )


@app.command("find")
@exit_on_error()
def find_person(
    name: options.PersonName,
    assume_yes: Annotated[bool, typer.Option("--yes", help="Name every match without asking.")] = False,
) -> None:
    """Look for an enrolled person among the unnamed speakers of past meetings."""
    from minutary_app.jobs.protocol import create_default_engine
    from minutary_app.library.meetings import Library

    _find_and_name_speakers(name, Library(), create_default_engine(), assume_yes=assume_yes)


def require_consent(library: Library, name: str, has_consent_flag: bool) -> None:
    """Raise unless consent was given by the flag, is on record, or is confirmed at the terminal."""
    person = library.people.find_person(name)
    if has_consent_flag or (person and person.consent_time):
        return
    if not ask_confirmation(f"Does {name} agree that you keep a voiceprint of them?"):
        raise MinutaryError(f"A voiceprint is biometric data; once {name} has agreed to one, add --consent.")


@contextmanager
def add_mismatch_hint() -> Iterator[None]:
    """Add the overriding option to the message of a `SuspectSampleError`."""
    from minutary_app.library.errors import SuspectSampleError

    try:
        yield
    except SuspectSampleError as error:
        raise MinutaryError(f"{error} If you are sure, add --anyway.") from error


def offer_past_meeting_search(name: str, library: Library, engine: Engine) -> None:
    person = library.people.find_person(name)
    if person is None:
        return
    meeting_count = len(library.meetings()) - len(person.meeting_ids)
    if meeting_count <= 0:
        return
    meetings_text = format_count(meeting_count, "past meeting")
    if ask_confirmation(f"Look for {person.name} in {meetings_text}?"):
        _find_and_name_speakers(person.name, library, engine, assume_yes=False)
    else:
        print_note(f"To look for {person.name} in {meetings_text}, use `minutary people find`.")


def _find_and_name_speakers(name: str, library: Library, engine: Engine, *, assume_yes: bool) -> None:
    from minutary_app.jobs.identification import find_person_in_meetings

    with show_progress() as progress:
        hits = find_person_in_meetings(name, library, engine, progress)
    named_count = 0
    for hit in hits:
        segment = hit.segment
        location = f"Meeting {hit.meeting_id} ({hit.title}), {segment.speaker} at {format_timestamp(segment.start)}"
        print_line(f"{location}: {segment.text[:EXCERPT_CHARACTER_COUNT]}")
        if assume_yes or ask_confirmation(f"Is this {name}?"):
            library.people.name_speaker(hit.meeting_id, segment.speaker, name)
            named_count += 1
    summary = f"Found {name} in {len(hits)} more of the meetings, and named them in {named_count}."
    if hits and not assume_yes and not sys.stdin.isatty():
        summary += " Add --yes to name them."
    print_note(summary)
