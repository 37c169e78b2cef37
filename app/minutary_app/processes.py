"""Starts child processes. A terminal sends Ctrl-C to all of its processes, but only the first may react to it."""

import ctypes
import logging
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from threading import Lock, Thread
from typing import Any

from minutary_app.logs import configure_logging

logger = logging.getLogger(__name__)
_console_lock = Lock()


def spawn_process(target: Callable[..., None], *arguments: Any) -> tuple[BaseProcess, Connection]:
    """Run `target(child_pipe, *arguments)` in a new process. Return the process and the parent's end of the pipe."""
    context = multiprocessing.get_context("spawn")
    parent_pipe, child_pipe = context.Pipe()
    process = context.Process(target=_run_child, args=(target, child_pipe, *arguments), daemon=True)
    with child_pipe, _shield_children_from_interrupt():
        process.start()
    return process, parent_pipe


def receive_from_child(process: BaseProcess, pipe: Connection) -> Any:
    """Wait for the next message from `process`. Raise EOFError if it exits without sending one.

    On Windows, the pipe alone never reports the exit of a child that had not yet taken over its end.
    """
    wait([pipe, process.sentinel])
    if not pipe.poll():
        raise EOFError
    return pipe.recv()


def exit_with_parent() -> None:
    """Make this process exit when its parent does, even if the parent is killed."""

    def wait_for_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    Thread(target=wait_for_parent, daemon=True).start()


@contextmanager
def _shield_children_from_interrupt() -> Iterator[None]:
    """Make new children inherit immunity to Ctrl-C, because they import for a second before they can set a handler."""
    if sys.platform == "win32":
        # A null handler sets the console's inheritable "ignore Ctrl-C" attribute, which applies to the whole process.
        with _console_lock:
            ctypes.windll.kernel32.SetConsoleCtrlHandler(None, True)
            try:
                yield
            finally:
                ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
    else:
        resource_tracker.ensure_running()  # Starting the tracker changes the signal mask.
        previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


def _run_child(target: Callable[..., None], *arguments: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    configure_logging()
    # multiprocessing forbids a daemon to have children, for fear of orphans. Ours call `exit_with_parent`.
    multiprocessing.current_process().daemon = False
    try:
        target(*arguments)
    except Exception:
        logger.exception("Uncaught exception in a child process")  # multiprocessing bypasses `sys.excepthook`.
        raise
