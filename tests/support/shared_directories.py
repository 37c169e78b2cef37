"""Directories of expensive files that all processes of a test run share."""

import os
from pathlib import Path

from filelock import FileLock


def get_shared_directory(tmp_path_factory, name, populate):
    """Return the directory `name`. The first process to ask for it fills it by calling `populate(directory)`.

    If `MINUTARY_TEST_CACHE` is set, the directory is kept there between runs.
    """
    base_directory = tmp_path_factory.getbasetemp()
    run_directory = base_directory.parent if "PYTEST_XDIST_WORKER" in os.environ else base_directory
    directory = Path(os.environ.get("MINUTARY_TEST_CACHE") or run_directory, name)
    completion_marker = Path(f"{directory}.complete")
    with FileLock(f"{directory}.lock"):
        if not completion_marker.exists():
            directory.mkdir(exist_ok=True)
            populate(directory)
            completion_marker.touch()
    return directory
