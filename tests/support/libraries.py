"""Access to a library's files, and the committed libraries of released formats."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from minutary_app.minutes.exports import export

RELEASED_LIBRARIES_DIRECTORY = Path(__file__).parents[1] / "libraries"
# Meeting 5 is in German. Its expected export is from when headings were always in English.
GERMAN_HEADINGS = {
    "Date": "Datum",
    "Present": "Anwesend",
    "Actions": "Aufgaben",
    "Owner": "Zuständig",
    "Transcript": "Transkript",
}


def copy_released_library(name, target_directory):
    """Copy `tests/libraries/NAME`, because opening a library changes it."""
    return shutil.copytree(RELEASED_LIBRARIES_DIRECTORY / name, target_directory, copy_function=shutil.copyfile)


def read_expected_exports(name):
    """Return what the version that wrote a released library exported from it, by "ID/CONTENT.FORMAT"."""
    expected_exports = json.loads((RELEASED_LIBRARIES_DIRECTORY / name / "expected_exports.json").read_bytes())
    for english, german in GERMAN_HEADINGS.items():
        expected_exports["5/minutes.txt"] = expected_exports["5/minutes.txt"].replace(english, german)
    return expected_exports


def compute_exports(library, keys):
    """Return the export that each key of `read_expected_exports` stands for."""
    exports = {}
    for key in keys:
        meeting_id, file_name = key.split("/")
        content, export_format = file_name.split(".")
        exports[key] = export(int(meeting_id), export_format, library, minutes=content == "minutes").decode()
    return exports


def execute_sql(home, statement):
    with closing(sqlite3.connect(home / "library.sqlite")) as connection, connection:
        return connection.execute(statement).fetchall()


def is_database_intact(home):
    has_valid_pages = execute_sql(home, "PRAGMA integrity_check") == [("ok",)]
    return has_valid_pages and not execute_sql(home, "PRAGMA foreign_key_check")


def read_all_bytes(home):
    """Return the content of every file, except SQLite's shared memory, which Windows locks."""
    paths = [path for path in home.rglob("*") if path.is_file() and not path.name.endswith("-shm")]
    return b"".join(path.read_bytes() for path in paths)
