"""The calls of `docs/python.md` accept the documented parameter names, and name the parameter in their errors."""

from pathlib import Path

import numpy as np
import pytest

from minutary_app.library.meetings import Library
from minutary_app.library.records import Request
from minutary_app.minutes.exports import export, render
from minutary_engine.errors import MinutaryError
from support.transcripts import PLANNING_TRANSCRIPT, store_meeting


@pytest.fixture
def meeting(library):
    return store_meeting(library, PLANNING_TRANSCRIPT)


def test_meeting_calls_accept_keywords(library, meeting):
    assert Library(home=library.home).meetings() == [meeting]
    assert library.meeting(id=meeting.id) == meeting
    assert library.transcript(id=meeting.id) == PLANNING_TRANSCRIPT
    library.rename(id=meeting.id, title="Budget")
    assert [hit.title for hit in library.search(words="owner", person=None)] == ["Budget"]
    library.delete(id=meeting.id)
    assert library.meetings() == []


def test_people_calls_accept_keywords(library, meeting):
    library.people.name_speaker(id=meeting.id, speaker="Speaker 1", name="Ann")
    library.people.name_speaker(id=meeting.id, speaker="Speaker 2", name="Bo")
    library.people.rename(name="Ann", new="Anna")
    library.people.merge(name="Bo", into="Anna")
    assert [person.name for person in library.people.all()] == ["Anna"]
    library.people.forget(name="Anna")
    assert library.people.all() == []


def test_export_calls_accept_keywords_and_positions(library, meeting):
    expected = render(format="txt", title=meeting.title, transcript=PLANNING_TRANSCRIPT)
    options = {"minutes": False, "transcript": True, "verbatim": True, "template": None}
    assert export(id=meeting.id, format="txt", library=library, **options) == expected
    assert export(meeting.id, "txt", library, *options.values()) == expected


def test_request_with_path_and_numpy_values_can_be_stored(library):
    request = Request(
        speakers=np.int64(3), attendees=["John"], anonymous=False, language="en", engine="joint", joint_model=Path("m")
    )
    meeting = library.add_meeting("Weekly", [], PLANNING_TRANSCRIPT, request=request)
    assert library.meeting(np.int64(meeting.id)).request == request


@pytest.mark.parametrize(
    ("parameter", "value"),
    [
        ("attendees", "John"),
        ("attendees", [1]),
        ("speakers", "3"),
        ("speakers", 0),
        ("speakers", True),
        ("anonymous", "no"),
        ("language", "German"),
        ("language", ["de"]),
        ("engine", "slow"),
        ("joint_model", 3),
    ],
)
def test_request_error_names_parameter(parameter, value):
    with pytest.raises(MinutaryError, match=f"`{parameter}` must be"):
        Request(**{parameter: value})


@pytest.mark.parametrize(
    ("parameter", "call"),
    [
        ("home", lambda library: Library(3)),
        ("id", lambda library: library.meeting("1")),
        ("id", lambda library: library.transcript(library.meeting(1))),
        ("id", lambda library: library.rename("1", "Budget")),
        ("id", lambda library: library.delete(True)),
        ("id", lambda library: library.people.name_speaker("1", "Speaker 1", "Ann")),
        ("id", lambda library: export("1", "txt", library)),
        ("title", lambda library: library.rename(1, None)),
        ("words", lambda library: library.search(["owner"])),
        ("person", lambda library: library.search("owner", person=["Ann"])),
        ("speaker", lambda library: library.people.name_speaker(1, 1, "Ann")),
        ("new", lambda library: library.people.rename("Ann", None)),
        ("into", lambda library: library.people.merge("Ann", 2)),
        ("name", lambda library: library.people.forget(1)),
        ("format", lambda library: export(1, "word", library)),
        ("format", lambda library: render(None, "Weekly", PLANNING_TRANSCRIPT)),
        ("library", lambda library: export(1, "txt", library.home)),
        ("minutes", lambda library: export(1, "txt", library, minutes="no")),
        ("template", lambda library: export(1, "docx", library, template=True)),
        ("title", lambda library: render("txt", None, PLANNING_TRANSCRIPT)),
        ("transcript", lambda library: render("txt", "Weekly", "Hello")),
    ],
)
def test_call_error_names_parameter(library, meeting, parameter, call):
    with pytest.raises(MinutaryError, match=f"`{parameter}` must be"):
        call(library)
