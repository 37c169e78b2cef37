"""Checks the arguments of the documented Python API, so that a mistake gets an error that names the parameter."""

from numbers import Integral

import numpy as np

from minutary_engine.arrays import Floats
from minutary_engine.config import MAX_SPEAKER_COUNT
from minutary_engine.errors import ArgumentError


def check_type(parameter: str, value: object, expected_type: type, *, allow_none: bool = False) -> None:
    if isinstance(value, expected_type) or (allow_none and value is None):
        return
    expected = f"an instance of {expected_type.__name__}"
    raise ArgumentError.for_parameter(parameter, f"{expected} or None" if allow_none else expected, value)


def check_progress(progress: object) -> None:
    if not callable(progress):
        raise ArgumentError.for_parameter("progress", "a function of (task, done, total)", progress)


def check_speaker_count(speakers: object) -> None:
    if speakers is None:
        return
    if isinstance(speakers, bool) or not isinstance(speakers, Integral):
        raise ArgumentError.for_parameter("speakers", "an integer or None", speakers)
    if not 1 <= int(speakers) <= MAX_SPEAKER_COUNT:
        raise ArgumentError(f"The number of speakers must be from 1 to {MAX_SPEAKER_COUNT}.")


def validate_track_samples(samples: object, track_count: int) -> Floats:
    """Return `samples` as [tracks, samples], if it is a finite floating-point array with `track_count` tracks."""
    if not isinstance(samples, np.ndarray):
        raise ArgumentError(f"`samples` must be a NumPy array, not {type(samples).__name__}.")
    if not np.issubdtype(samples.dtype, np.floating):
        raise ArgumentError(f"`samples` must have a floating-point dtype, from -1 to 1, not {samples.dtype}.")
    tracks = np.atleast_2d(samples)
    if samples.ndim not in (1, 2) or len(tracks) != track_count:
        expected_shape = "(samples,)" if track_count == 1 else f"({track_count}, samples)"
        raise ArgumentError(f"`samples` must have the shape {expected_shape}, not {samples.shape}.")
    if not np.isfinite(tracks).all():
        raise ArgumentError("`samples` must not contain NaN or infinity.")
    return tracks
