"""Runs jobs in a child process, so that a crash or memory exhaustion in the engine ends only that job."""

import logging
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from threading import Lock
from typing import Any

from minutary_app.jobs.protocol import Job, JobContext, create_default_engine
from minutary_app.library.meetings import Library
from minutary_app.logs import get_log_path
from minutary_app.processes import exit_with_parent, receive_from_child, spawn_process
from minutary_engine.errors import MinutaryError
from minutary_engine.progress import Progress, ignore_progress

logger = logging.getLogger(__name__)

OUT_OF_MEMORY_EXIT_CODES = (-9, 0xC0000017)  # SIGKILL from Linux's OOM killer; Windows' STATUS_NO_MEMORY.
NICENESS_INCREMENT = 5


class JobCancelledError(MinutaryError):
    """The worker process was killed on purpose."""


@dataclass(frozen=True, slots=True)
class ProgressMessage:
    task: str
    done: float
    total: float | None


@dataclass(frozen=True, slots=True)
class EventMessage:
    event: Any


@dataclass(frozen=True, slots=True)
class ResultMessage:
    result: Any


class WorkerProcess:
    """Starts its process for the first job and keeps it, with its loaded models, for the next."""

    def __init__(self, library_home: Path) -> None:
        self.process: BaseProcess | None = None
        self.is_killed = False
        self._library_home = library_home

    def run_job[Result, Event](
        self,
        job: Job[Result, Event],
        on_progress: Progress = ignore_progress,
        on_event: Callable[[Event], object] | None = None,
    ) -> Result:
        """Run `job` and wait for its result. The callbacks are called on the caller's thread."""
        if self.process is None:
            self.process, self._pipe = spawn_process(_serve_jobs, self._library_home)
        process = self.process
        if self.is_killed:  # `kill` was called before there was a process.
            process.kill()
            raise JobCancelledError("The work was cancelled.")
        with suppress(OSError):  # Receiving reports the end of the process.
            self._pipe.send(job)
        while True:
            try:
                message = receive_from_child(process, self._pipe)
            except EOFError, OSError:
                raise self._create_exit_error(process, job) from None
            match message:
                case ProgressMessage(task, done, total):
                    on_progress(task, done, total)
                case EventMessage(event) if on_event:
                    on_event(event)
                case ResultMessage(result):
                    return result
                case MinutaryError():
                    raise message

    def kill(self) -> None:
        """End the process for good, from any thread. The library is consistent at every instant, so this is safe."""
        self.is_killed = True
        if self.process:
            self.process.kill()

    def _create_exit_error(self, process: BaseProcess, job: Job[Any, Any]) -> MinutaryError:
        process.join()
        if self.is_killed:
            return JobCancelledError("The work was cancelled.")
        self.process = None  # The next job starts a new one.
        logger.error("The process of %s ended with exit code %s", type(job).__name__, process.exitcode)
        cause = "crashed"
        if process.exitcode in OUT_OF_MEMORY_EXIT_CODES:
            cause = "was stopped by the system, most likely for want of memory"
        return MinutaryError(f"The engine {cause} (exit code {process.exitcode}).")


def _serve_jobs(pipe: Connection, library_home: Path) -> None:
    """The worker process's main loop."""
    exit_with_parent()
    if sys.platform != "win32":  # Windows favours the foreground window by itself.
        os.nice(NICENESS_INCREMENT)
    send_lock = Lock()  # The engine reports progress from several threads.

    def send_message(message: object) -> None:
        with send_lock:
            pipe.send(message)

    context = JobContext[Any](
        open_library=partial(Library, library_home, create=False, cleanup=False),
        get_engine=cache(create_default_engine),
        progress=lambda task, done, total: send_message(ProgressMessage(task, done, total)),
        emit_event=lambda event: send_message(EventMessage(event)),
    )
    with suppress(EOFError):
        while True:
            send_message(_execute_job(pipe.recv(), context))


def _execute_job(job: Job[Any, Any], context: JobContext[Any]) -> ResultMessage | MinutaryError:
    job_name = type(job).__name__  # The job's fields may hold names, so they stay out of the log.
    try:
        return ResultMessage(job.run(context))
    except MinutaryError as error:
        logger.warning("%s failed", job_name, exc_info=error)
        return error
    except MemoryError:
        logger.exception("%s ran out of memory", job_name)
        return MinutaryError("The engine ran out of memory.")
    except Exception as error:
        logger.exception("%s raised an unexpected exception", job_name)
        return MinutaryError(f"An unexpected {type(error).__name__} occurred; see {get_log_path()}.")
