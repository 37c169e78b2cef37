"""Type checks for the arguments of the Python API. Each raises an `ArgumentError` that names the parameter."""

import os
from collections.abc import Iterable
from numbers import Integral, Real

from minutary_engine.errors import ArgumentError


def validate_meeting_id(value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise ArgumentError.for_parameter("id", "an integer such as `meeting.id`", value)
    return int(value)


def validate_positive_integer(parameter: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise ArgumentError.for_parameter(parameter, "an integer of at least 1", value)
    return int(value)


def validate_seconds(parameter: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not float(value) >= 0:
        raise ArgumentError.for_parameter(parameter, "a number of seconds, at least 0", value)
    return float(value)


def validate_booleans(**values_by_parameter: object) -> None:
    for parameter, value in values_by_parameter.items():
        if not isinstance(value, bool):
            raise ArgumentError.for_parameter(parameter, "True or False", value)


def validate_strings(**values_by_parameter: object) -> None:
    for parameter, value in values_by_parameter.items():
        if not isinstance(value, str):
            raise ArgumentError.for_parameter(parameter, "a string", value)


def validate_string_list(parameter: str, value: object) -> tuple[str, ...]:
    """Return `value` as a tuple. A single string is rejected, because it would be read as a list of characters."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        strings = tuple(value)
        if all(isinstance(string, str) for string in strings):
            return strings
    raise ArgumentError.for_parameter(parameter, "a list of strings", value)


def validate_path(parameter: str, value: object) -> str:
    """Return `value`, which is a string or a path object, as a string."""
    if not isinstance(value, str | os.PathLike):
        raise ArgumentError.for_parameter(parameter, "a path", value)
    return os.fsdecode(value)
