"""Failures that a user can act on. Each message is one sentence, ready to show."""

import reprlib


class MinutaryError(Exception):
    """The base class of every expected failure."""


class AudioError(MinutaryError):
    """A recording cannot be read."""


class ModelError(MinutaryError):
    """A model cannot be found, downloaded, prepared or loaded."""


class ArgumentError(MinutaryError):
    """A caller passed a value of the wrong type or range."""

    @classmethod
    def for_parameter(cls, parameter: str, expected: str, value: object) -> ArgumentError:
        """Create the error for a `value` of `parameter` that is not what `expected` describes."""
        return cls(f"`{parameter}` must be {expected}, not {reprlib.repr(value)}.")
