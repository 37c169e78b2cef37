"""A message for the user, as a banner shows it."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class NotificationAction:
    """The text and the callback of a notification's button."""

    text: str
    callback: Callable[[], object]


@dataclass(frozen=True, slots=True)
class Notification:
    text: str  # An empty text hides the banner.
    action: NotificationAction | None = None
    is_error: bool = False
    is_transient: bool = False  # Hidden again after a few seconds.
