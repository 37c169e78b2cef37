"""The intermediate record of the transcript parsers."""

from typing import NamedTuple

from minutary_engine.transcript import Seconds


class Cue(NamedTuple):
    """Timed text of one speaker. `speaker` is empty if the file does not name one.

    `line_number` counts from 1. The parts of a cue that has several speakers share it.
    """

    start: Seconds
    end: Seconds
    speaker: str
    text: str
    line_number: int
