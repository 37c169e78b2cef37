"""The entry point of the PyInstaller bundle."""

import multiprocessing
import os
import sys

if __name__ == "__main__":
    for name in ("stdout", "stderr"):  # Both are None in an executable without a console.
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w"))  # noqa: PTH123, SIM115
    multiprocessing.freeze_support()

    from minutary_app.cli.main import app

    app(prog_name="minutary")
