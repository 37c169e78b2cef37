"""Ctrl-C, which a terminal sends to every process of the program."""

import os
import signal
import sys
from unittest.mock import MagicMock

import pytest

from minutary_app import processes
from minutary_app.processes import spawn_process
from minutary_app.recording.protocol import RecordingStarted
from minutary_app.recording.recorder import Recorder
from support.waiting import wait_until


def echo_message(pipe):
    pipe.send(pipe.recv())


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_spawn_process_ignores_interrupt_during_startup():
    process, pipe = spawn_process(echo_message)
    pipe.send("alive")

    def interrupt_and_poll():
        os.kill(process.pid, signal.SIGINT)
        return pipe.poll()

    wait_until(interrupt_and_poll)
    assert pipe.recv() == "alive"
    assert signal.SIGINT not in signal.pthread_sigmask(signal.SIG_BLOCK, [])


def test_spawn_process_on_windows_ignores_ctrl_c_only_while_starting(monkeypatch):
    calls = MagicMock()
    calls.multiprocessing.get_context().Pipe.return_value = (MagicMock(), MagicMock())
    calls.multiprocessing.get_context().Process().start = calls.start
    calls.ctypes.windll.kernel32.SetConsoleCtrlHandler = calls.set_handler
    monkeypatch.setattr(processes, "sys", MagicMock(platform="win32"))
    monkeypatch.setattr(processes, "ctypes", calls.ctypes)
    monkeypatch.setattr(processes, "multiprocessing", calls.multiprocessing)
    spawn_process(echo_message)
    sequence = [(call[0], *call.args) for call in calls.mock_calls if call[0] in ("start", "set_handler")]
    assert sequence == [("set_handler", None, True), ("start",), ("set_handler", None, False)]


def test_receive_events_continues_after_interrupted_read(library, monkeypatch):
    event = RecordingStarted(1, {})
    receive_from_child = MagicMock(side_effect=[InterruptedError(), event, None])
    monkeypatch.setattr("minutary_app.recording.recorder.receive_from_child", receive_from_child)
    monkeypatch.setattr("minutary_app.recording.recorder.spawn_process", MagicMock(return_value=[MagicMock()] * 2))
    assert list(Recorder(library, {}, MagicMock()).receive_events()) == [event]
