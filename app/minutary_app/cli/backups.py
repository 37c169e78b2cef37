"""`minutary backup` and `minutary restore`"""

from pathlib import Path
from typing import Annotated

import typer

from minutary_app.cli.console import exit_on_error, print_note, show_progress

BackupDirectory = Annotated[Path, typer.Argument(metavar="FOLDER")]


@exit_on_error()
def create_backup(backup_directory: BackupDirectory) -> None:
    """Copy the whole library, with its audio and its voice samples, into a new folder."""
    from minutary_app.library import backups, inventory
    from minutary_app.library.meetings import resolve_home

    home = resolve_home()
    with show_progress() as progress:
        absolute_directory = backups.create_backup(home, backup_directory, progress)
    print_note(f"Backed up to {absolute_directory}")
    if absolute_directory not in inventory.list_user_backups(home):
        print_note("The library is read-only and cannot record this backup, so later erasures will not reach it.")


@exit_on_error()
def restore_backup(backup_directory: BackupDirectory) -> None:
    """Make the library what a backup holds. What it held until now is kept as another backup."""
    from minutary_app.library import restoring
    from minutary_app.library.backups import format_meeting_list
    from minutary_app.library.meetings import resolve_home

    with show_progress() as progress:
        report = restoring.restore_backup(resolve_home(), backup_directory, progress)
    previous_note = f" The library as it was is in {report.previous_directory}" if report.previous_directory else ""
    print_note(f"Restored {backup_directory}.{previous_note}")
    if report.incomplete_tracks:
        print_note(
            f"The audio of these meetings is missing or damaged: {format_meeting_list(report.incomplete_tracks)}."
        )
