"""Turns any exception into a sentence for the user, and logs those that were not expected."""

import sys

from minutary_app.gui.translation import _
from minutary_app.logs import get_log_path, log_uncaught_exception
from minutary_engine.errors import MinutaryError


def convert_to_user_error(error: BaseException) -> MinutaryError:
    """Return `error` if it is a `MinutaryError`. Otherwise log its traceback, and return one that refers to the log."""
    if isinstance(error, MinutaryError):
        return error
    log_uncaught_exception(type(error), error, error.__traceback__)
    # The operating system's messages name a file and a cause. Other messages are written for programmers.
    cause = str(error) if isinstance(error, OSError) else type(error).__name__
    message = _("An unexpected error occurred ({}); the details are in {}.").format(cause, get_log_path())
    user_error = MinutaryError(message)
    user_error.__cause__ = error
    return user_error


def report_error(error: MinutaryError) -> None:
    """Handle `error` as if a slot had raised it. The application's exception hook shows it in the main window."""
    sys.excepthook(type(error), error, error.__traceback__)
