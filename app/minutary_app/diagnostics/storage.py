"""Checks of the library's integrity, and of free space."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from minutary_app.diagnostics.findings import Finding, Severity
from minutary_app.library.connections import connect_database
from minutary_app.library.inventory import DATABASE_FILE_NAME
from minutary_app.library.schema import REVISION

MIN_FREE_BYTES = 1_000_000_000  # About four hours of a recording with two tracks.
RESTORE_REMEDY = "Restore a backup: `minutary restore FOLDER`."


def check_library(home: Path) -> list[Finding]:
    """Inspect the library in `home` without creating, migrating or changing it."""
    findings = [Finding(f"In {home}")]
    if (home / DATABASE_FILE_NAME).exists():
        try:
            findings += _check_database(home)
        except sqlite3.Error as error:
            findings.append(Finding(f"The database cannot be read: {error}.", Severity.ERROR, RESTORE_REMEDY))
    else:
        findings.append(Finding("There is no library there yet"))
    if not os.access(_find_existing_ancestor(home), os.W_OK):
        remedy = "Correct the folder's permissions, or choose another in Settings > Library."
        findings.append(Finding("The folder cannot be written.", Severity.ERROR, remedy))
    findings.append(check_free_space(home, MIN_FREE_BYTES))
    return findings


def check_free_space(directory: Path, required_bytes: int) -> Finding:
    try:
        free_bytes = shutil.disk_usage(_find_existing_ancestor(directory)).free
    except OSError as error:
        return Finding(f"{directory} cannot be reached: {error.strerror}.", Severity.ERROR, "Connect its drive.")
    text = f"{free_bytes / 1e9:.1f} GB free"
    if free_bytes < required_bytes:
        remedy = f"Free at least {required_bytes / 1e9:.1f} GB on that drive."
        return Finding(f"Only {text} for {directory}.", Severity.ERROR, remedy)
    return Finding(text)


def _check_database(home: Path) -> list[Finding]:
    with closing(connect_database(home / DATABASE_FILE_NAME)) as connection:
        connection.execute("PRAGMA query_only = ON")
        is_intact = connection.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)]
        if not is_intact or connection.execute("PRAGMA foreign_key_check").fetchall():
            return [Finding("The database is damaged.", Severity.ERROR, RESTORE_REMEDY)]
        [revision] = connection.execute("SELECT max(version_num) FROM alembic_version").fetchone()
        if revision > REVISION:
            return [Finding(f"Its format, {revision}, is of a newer Minutary.", Severity.ERROR, "Update Minutary.")]
        [meeting_count] = connection.execute("SELECT count(*) FROM meetings").fetchone()
        tracks = connection.execute("SELECT meeting_id, file FROM tracks").fetchall()
    findings = [Finding(f"The database is intact. Format: {revision}. Meetings: {meeting_count}")]
    incomplete_ids = {meeting_id for meeting_id, file in tracks if not (home / "audio" / file).is_file()}
    if incomplete_ids:
        listed_ids = ", ".join(str(meeting_id) for meeting_id in sorted(incomplete_ids))
        remedy = f"Copy the files in a backup's audio folder into {home / 'audio'}."
        findings.append(Finding(f"Audio is missing for these meetings: {listed_ids}.", Severity.ERROR, remedy))
    return findings


def _find_existing_ancestor(path: Path) -> Path:
    path = path.absolute()
    return next((ancestor for ancestor in (path, *path.parents) if ancestor.exists()), path)
