"""Runs a function in a forked process that is killed, or whose disk fills up, at a chosen line of the application."""

import os
import shutil
import signal
import subprocess
import sys
import traceback
from contextlib import contextmanager, suppress
from enum import Enum, auto
from itertools import count
from pathlib import Path

import pytest

import minutary_app
from minutary_engine.errors import MinutaryError

APP_DIRECTORY = str(Path(minutary_app.__file__).parent)
MONITORING_TOOL_ID = 4
MAX_FILLED_VOLUME_BYTES = 100_000_000
REFUSED_EXIT_CODE = 3
# Mounts a tmpfs of "$1" bytes on "$2", in a private namespace, and runs the remaining arguments there.
SMALL_VOLUME_COMMAND = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=$1 tmpfs "$2" && shift 2 && "$@"', "sh"]

requires_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and SIGKILL")


class Outcome(Enum):
    COMPLETED = auto()
    REFUSED = auto()  # It raised a `MinutaryError`.
    KILLED = auto()


@contextmanager
def observe_lines(callback):
    """Call `callback(line_index)` before each line that runs in `minutary_app`."""
    line_indices = count()

    def handle_line(code, _line_number):
        if not code.co_filename.startswith(APP_DIRECTORY):
            return sys.monitoring.DISABLE
        callback(next(line_indices))
        return None

    sys.monitoring.use_tool_id(MONITORING_TOOL_ID, "faults")
    sys.monitoring.register_callback(MONITORING_TOOL_ID, sys.monitoring.events.LINE, handle_line)
    sys.monitoring.set_events(MONITORING_TOOL_ID, sys.monitoring.events.LINE)
    try:
        yield
    finally:
        sys.monitoring.free_tool_id(MONITORING_TOOL_ID)


def run_with_fault(function, inject_fault, line_index):
    """Return the `Outcome` of `function`, with `inject_fault` called before its line `line_index`."""
    process_id = os.fork()
    if process_id == 0:
        exit_code = 0
        try:
            with observe_lines(lambda index: index == line_index and inject_fault()):
                function()
        except MinutaryError:
            exit_code = REFUSED_EXIT_CODE
        except BaseException:
            traceback.print_exc()
            exit_code = 1
        finally:
            os._exit(exit_code)
    exit_code = os.waitstatus_to_exitcode(os.waitpid(process_id, 0)[1])
    outcomes = {0: Outcome.COMPLETED, REFUSED_EXIT_CODE: Outcome.REFUSED, -signal.SIGKILL: Outcome.KILLED}
    assert exit_code in outcomes, f"The process ended with exit code {exit_code}."
    return outcomes[exit_code]


def kill_process():
    os.kill(os.getpid(), signal.SIGKILL)


def fill_disk(filler_path):
    """On a small volume, take all free space with `filler_path`. Elsewhere, make this process's writes fail."""
    if shutil.disk_usage(filler_path.parent).total > MAX_FILLED_VOLUME_BYTES:
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        return
    with filler_path.open("ab", buffering=0) as file, suppress(OSError):
        while True:
            file.write(bytes(1 << 20))


def run_on_small_volume(directory, size_bytes, function):
    """Call `function(directory)`, which is in `support`, in a process for which `directory` is a small volume."""
    directory.mkdir()
    command = [*SMALL_VOLUME_COMMAND, str(size_bytes), directory]
    if not shutil.which("unshare") or subprocess.run([*command, "true"], capture_output=True).returncode:
        pytest.skip("needs a private mount namespace")
    script = (
        f"import pathlib, sys, {function.__module__} as module; module.{function.__name__}(pathlib.Path(sys.argv[1]))"
    )
    subprocess.run([*command, sys.executable, "-c", script, directory], cwd=Path(__file__).parents[1], check=True)
