"""Terminal input and output. Results go to stdout; progress, notes and errors go to stderr."""

import io
import json
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from threading import Lock
from typing import TYPE_CHECKING, Never, TextIO

import typer

from minutary_engine.errors import MinutaryError
from minutary_engine.progress import Progress
from minutary_engine.text import replace_control_characters

if TYPE_CHECKING:
    from tqdm import tqdm

logger = logging.getLogger(__name__)


def write_output(text: str) -> None:
    """Write `text` to stdout as it is. A closed pipe is not an error."""
    _configure_stream(sys.stdout)
    try:
        print(text, end="", flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Otherwise the flush at exit fails again.
        if not isinstance(error, BrokenPipeError):
            raise MinutaryError(f"The output cannot be written: {error.strerror}.") from error


def print_line(text: str) -> None:
    """Write one line to stdout, without control characters, because `text` may come from a transcript."""
    write_output(replace_control_characters(text) + "\n")


def print_json(value: object) -> None:
    write_output(json.dumps(value, default=str, ensure_ascii=False, indent=1) + "\n")


def print_document(content: bytes) -> None:
    """Write an exported document to stdout. A terminal does not get its byte order mark."""
    text = content.decode()
    write_output(text.removeprefix("\ufeff") if sys.stdout.isatty() else text)


def print_note(message: str) -> None:
    _configure_stream(sys.stderr)
    print(replace_control_characters(message), file=sys.stderr, flush=True)


def report_error(error: MinutaryError) -> None:
    logger.warning("The command reported an error", exc_info=error)
    print_note(str(error))


def ask_confirmation(question: str) -> bool:
    """Return whether the user answers yes. Without a terminal, the answer is no."""
    return sys.stdin.isatty() and typer.confirm(replace_control_characters(question), err=True)


def format_count(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


@contextmanager
def exit_on_error() -> Iterator[None]:
    """Report a `MinutaryError` in one sentence, and exit with status 1."""
    try:
        yield
    except MinutaryError as error:
        report_error(error)
        raise typer.Exit(1) from None


@contextmanager
def show_progress() -> Iterator[Progress]:
    with closing(ProgressDisplay()) as display:
        yield display.update_progress


class ProgressDisplay:
    """Shows a bar for each task in turn, or one line for it if stderr is not a terminal."""

    def __init__(self) -> None:
        self._task = ""
        self._bar: tqdm[Never] | None = None
        self._lock = Lock()  # Whisper's download reports from whichever thread first needs the model.

    def update_progress(self, task: str, done: float, total: float | None) -> None:
        with self._lock:
            if self._bar is None or task != self._task:
                self.close()
                self._task = task
                self._bar = _create_progress_bar(task, has_total=bool(total))
            self._bar.total = max(total, done) if total else None
            self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def _create_progress_bar(task: str, *, has_total: bool) -> tqdm[Never]:
    from tqdm import tqdm

    bar_format = "{desc} {percentage:3.0f}%|{bar}| {remaining} left" if has_total else "{desc} {elapsed}"
    bar = tqdm(desc=replace_control_characters(task), bar_format=bar_format, leave=False, disable=None)
    if bar.disable:
        print_note(task)
    return bar


def _configure_stream(stream: TextIO) -> None:
    """Give a file or pipe UTF-8 with its line ends untranslated. A terminal gets what its encoding can show."""
    if not isinstance(stream, io.TextIOWrapper):
        return
    if stream.isatty():
        stream.reconfigure(errors="replace")
    else:
        stream.reconfigure(encoding="utf-8", errors="replace", newline="")
