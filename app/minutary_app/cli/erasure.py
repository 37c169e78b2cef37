"""`minutary meetings delete`, `redact` and `retention`"""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from minutary_app.cli import options
from minutary_app.cli.console import ask_confirmation, exit_on_error, format_count, print_line, print_note
from minutary_app.export.formats import format_timestamp
from minutary_engine.errors import MinutaryError
from minutary_engine.transcript import Seconds

TIME_PATTERN = re.compile(r"\d{1,6}(:[0-5]?\d){0,2}(\.\d+)?", re.ASCII)
TIME_HELP = "Seconds, M:SS or H:MM:SS, with any decimals."
YesFlag = Annotated[bool, typer.Option("--yes", help="Do not ask for confirmation.")]


@exit_on_error()
def delete_meeting(meeting_id: options.MeetingId) -> None:
    """Delete a meeting and the library's copy of its audio, for good. People enrolled from it stay enrolled."""
    from minutary_app.library.inventory import list_user_backups
    from minutary_app.library.meetings import Library

    library = Library()
    report_unerased_directories(library.delete(meeting_id))
    backup_note = " Backups that you made still have it." if list_user_backups(library.home) else ""
    print_note(f"Deleted meeting {meeting_id}.{backup_note}")


@exit_on_error()
def redact_passage(
    meeting_id: options.MeetingId,
    start_text: Annotated[str, typer.Argument(metavar="START", help=TIME_HELP)],
    end_text: Annotated[str, typer.Argument(metavar="END")],
    assume_yes: YesFlag = False,
) -> None:
    """Erase a passage's audio and words for good, also from the minutes and from backups. A mark stays."""
    from minutary_app.library.meetings import Library
    from minutary_app.library.passages import format_excerpt, select_passage_words

    library = Library()
    start, end = library.validate_passage(meeting_id, parse_time(start_text), parse_time(end_text))
    meeting = library.meeting(meeting_id)
    description = f"{format_timestamp(start)} to {format_timestamp(end)} of meeting {meeting_id} ({meeting.title})"
    if not assume_yes:
        if meeting.engine and (words := select_passage_words(library.transcript(meeting_id).segments, (start, end))):
            print_note(f"{format_count(len(words), 'word')}: {format_excerpt(words)}")
        print_note("This also erases the minutes items and voice samples that come from it, and changes your backups.")
        _require_confirmation(f"Redact {description}? It cannot be undone.")
    report_unerased_directories(library.redact_passage(meeting_id, start, end))
    print_note(f"Redacted {description}. The file that you imported, and your exports, are unchanged.")


@exit_on_error()
def configure_retention(
    period: Annotated[str | None, typer.Argument(metavar="[DAYS|off]")] = None, assume_yes: YesFlag = False
) -> None:
    """Show or set how long after it was added a meeting keeps its audio. Transcripts and minutes never expire."""
    from minutary_app.library.meetings import Library

    eraser = Library().eraser
    if period == "off":
        eraser.set_retention_days(None)
    elif period is not None:
        if not re.fullmatch(r"\d{1,9}", period):
            raise MinutaryError(f"The retention period is a number of days or off, not {period}.")
        expired_count = eraser.count_expiring_meetings(int(period))
        if expired_count and not assume_yes:
            _require_confirmation(f"Delete the audio of {format_count(expired_count, 'meeting')} now, for good?")
        report_unerased_directories(eraser.set_retention_days(int(period)))
    days = eraser.get_retention_days()
    print_line(f"Audio is deleted after {format_count(days, 'day')}." if days else "Audio never expires.")


def report_unerased_directories(directories: Iterable[Path]) -> None:
    for directory in directories:
        print_note(
            f"A copy may remain in {directory}, which is out of reach, full, read-only or damaged. "
            "Unless it is damaged, it is erased there once it can be written."
        )


def parse_time(text: str) -> Seconds:
    if not TIME_PATTERN.fullmatch(text):
        raise MinutaryError(f"{text} is not a time such as 90, 1:30 or 0:01:30.5.")
    return sum(float(field) * 60**index for index, field in enumerate(reversed(text.split(":"))))


def _require_confirmation(question: str) -> None:
    if not ask_confirmation(question):
        raise MinutaryError("Nothing was erased; answer yes at a terminal, or add --yes.")
