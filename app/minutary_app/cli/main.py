"""The `minutary` command. Each subcommand imports what it needs when it runs, so that start-up stays fast."""

import gc

import typer

from minutary_app.cli import (
    actions,
    backups,
    doctor,
    export,
    glossary,
    meetings,
    minutes,
    models,
    people,
    record,
    search,
    series,
    transcribe,
)
from minutary_app.cli.console import exit_on_error
from minutary_app.logs import configure_logging

GC_ALLOCATION_THRESHOLD = 20_000  # Imports and transcripts allocate many objects, and almost no garbage.

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command("transcribe")(transcribe.transcribe_files)
app.command("record")(record.record_meeting)
app.command("import")(transcribe.import_transcript_file)
app.command("enroll")(people.enroll_person)
app.command("search")(search.search_meetings)
app.command("minutes")(minutes.review_minutes)
app.command("actions")(actions.review_actions)
app.command("export")(export.export_meetings)
app.command("backup")(backups.create_backup)
app.command("restore")(backups.restore_backup)
app.command("doctor")(doctor.print_diagnostics)
app.add_typer(people.app, name="people")
app.add_typer(meetings.app, name="meetings")
app.add_typer(series.app, name="series")
app.add_typer(glossary.app, name="glossary")
app.add_typer(models.app, name="models")


@app.callback(invoke_without_command=True)
@exit_on_error()
def main(context: typer.Context) -> None:
    """Who said what, and when. Everything stays on this machine. Without a command, the window opens."""
    gc.set_threshold(GC_ALLOCATION_THRESHOLD)
    configure_logging()
    if context.invoked_subcommand is None:
        from minutary_app.gui.application import run_application

        raise typer.Exit(run_application())
