"""run.py"""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

PROJECT_ROOT = Path(__file__).parents[1]
CHILD_SOURCE = """
import signal, sys, time
signal.signal(signal.SIGINT, lambda *_: (time.sleep(1), print("finished"), sys.exit(7)))
print("started", flush=True)
for _ in range(600):
    time.sleep(0.1)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal to a POSIX process group")
def test_run_child_process_lets_child_finish_after_ctrl_c():
    launcher_source = f"import run, sys; run.run_child_process([sys.executable, '-c', {CHILD_SOURCE!r}])"
    command = [sys.executable, "-c", launcher_source]
    with subprocess.Popen(command, cwd=PROJECT_ROOT, stdout=subprocess.PIPE, text=True, process_group=0) as process:
        assert process.stdout.readline() == "started\n"
        os.killpg(process.pid, signal.SIGINT)
        assert process.stdout.read() == "finished\n"
    assert process.returncode == 7
