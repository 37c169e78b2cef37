"""The rotating log. It must never hold transcript text, so log calls pass only identifiers, numbers and model names."""

import logging
import os
import sys
import threading
import traceback
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType
from typing import Any, override

from platformdirs import user_log_path

LOGGER_NAMES = ("minutary_app", "minutary_engine")  # Other libraries' records could quote users' text.
MAX_LOG_BYTES = 1_000_000
ROTATED_FILE_COUNT = 3

logger = logging.getLogger(__name__)


class RedactingFormatter(logging.Formatter):
    """Writes each exception's type and stack, but not its message, which may quote a word, a name or a query."""

    @override
    def formatException(self, ei: Any) -> str:
        sections = []
        seen_ids = set()
        error = ei[1]
        while error is not None and id(error) not in seen_ids:
            seen_ids.add(id(error))
            stack = "".join(traceback.format_tb(error.__traceback__))
            sections.append(f"Traceback (most recent call last):\n{stack}{_describe_exception(error)}")
            error = error.__cause__ or error.__context__
        return "\nwhich led to\n".join(reversed(sections))


class SharedRotatingFileHandler(RotatingFileHandler):
    """Closes the file after each record, so that any of Minutary's processes can rotate it, also on Windows."""

    @override
    def emit(self, record: logging.LogRecord) -> None:
        try:
            Path(self.baseFilename).parent.mkdir(0o700, exist_ok=True, parents=True)
            super().emit(record)
            if self.stream:
                stream = self.stream
                self.stream = None
                stream.close()
        except OSError:
            self.handleError(record)

    @override
    def handleError(self, record: logging.LogRecord) -> None:
        """Drop the record. A full or read-only disk must not interrupt the work that is being logged."""


def get_log_path() -> Path:
    if home := os.environ.get("MINUTARY_HOME"):
        return Path(home).expanduser() / "logs" / "minutary.log"
    return user_log_path("minutary", appauthor=False) / "minutary.log"


def configure_logging() -> None:
    """Send this process's log records and uncaught exceptions to the log file. Call it once in each process."""
    handler = SharedRotatingFileHandler(
        get_log_path(), maxBytes=MAX_LOG_BYTES, backupCount=ROTATED_FILE_COUNT, encoding="utf-8", delay=True
    )
    handler.setFormatter(RedactingFormatter("%(asctime)s %(process)d %(levelname)s %(name)s: %(message)s"))
    for name in LOGGER_NAMES:
        package_logger = logging.getLogger(name)
        package_logger.handlers = [handler]
        package_logger.setLevel(logging.INFO)
        package_logger.propagate = False
    sys.excepthook = log_uncaught_exception
    threading.excepthook = _log_thread_exception


def log_uncaught_exception(
    exception_type: type[BaseException], error: BaseException, error_traceback: TracebackType | None
) -> None:
    """Log `error`, then print it as Python would. This has the signature of `sys.excepthook`."""
    if not isinstance(error, KeyboardInterrupt):
        logger.error("Uncaught exception", exc_info=error)
    sys.__excepthook__(exception_type, error, error_traceback)


def _log_thread_exception(arguments: threading.ExceptHookArgs) -> None:
    logger.error("Uncaught exception in a thread", exc_info=arguments.exc_value)
    threading.__excepthook__(arguments)


def _describe_exception(error: BaseException) -> str:
    """Return the qualified type of `error`, with the system's or SQLite's error code if it has one."""
    description = f"{type(error).__module__}.{type(error).__qualname__}"
    if isinstance(error, OSError) and isinstance(error.errno, int):
        return f"{description} (errno {error.errno})"
    if sqlite_error_name := getattr(error, "sqlite_errorname", None):
        return f"{description} ({sqlite_error_name})"
    return description
