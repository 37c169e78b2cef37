"""Wrong arguments to the documented job functions."""

import pytest

from minutary_app.jobs.enrolling import enroll
from minutary_app.jobs.importing import import_meeting
from minutary_engine.errors import MinutaryError
from minutary_engine.pipeline import Engine

COMMON_CASES = [("library", "library.sqlite"), ("engine", "fast"), ("progress", True)]


@pytest.mark.parametrize(("parameter", "value"), [*COMMON_CASES, ("path", 3), ("path", []), ("request", {})])
def test_import_meeting_names_wrong_argument(library, parameter, value):
    arguments = {"path": "meeting.wav", "library": library, "engine": Engine(), parameter: value}
    with pytest.raises(MinutaryError, match=f"`{parameter}` must be"):
        import_meeting(**arguments)


@pytest.mark.parametrize(("parameter", "value"), [*COMMON_CASES, ("name", None), ("paths", [1]), ("consent", "no")])
def test_enroll_names_wrong_argument(library, parameter, value):
    arguments = {"name": "John", "paths": ["john.wav"], "library": library, "engine": Engine(), parameter: value}
    with pytest.raises(MinutaryError, match=f"`{parameter}` must be"):
        enroll(**arguments)
