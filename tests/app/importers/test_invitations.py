import random
from contextlib import suppress
from datetime import UTC, datetime

import pytest

from minutary_app.importers.agendas import extract_agenda, parse_agenda
from minutary_app.importers.invitations import Invitation, InvitationError, read_invitation
from support.invitations import INVITATION_TEXT, write_invitation


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_invitation_is_read(tmp_path, encoding):
    assert read_invitation(write_invitation(tmp_path, encoding=encoding)) == Invitation(
        title="Board, March",
        start_time=datetime(2020, 3, 11, 13, tzinfo=UTC),
        location="Room 2",
        attendees=("Ann", "张伟"),
        declined_attendees=("Di",),
        agenda=("1. The office", "2. Hiring"),
    )


def test_invitation_with_other_line_ends_is_read(tmp_path):
    text = INVITATION_TEXT.replace("VEVENT\n", "VEVENT \n").replace("\n", "\r")
    assert read_invitation(write_invitation(tmp_path, text)).agenda == ("1. The office", "2. Hiring")


def test_recurring_invitation_has_no_time(tmp_path):
    text = INVITATION_TEXT.replace("UID:1", "UID:1\nRRULE:FREQ=WEEKLY")
    assert read_invitation(write_invitation(tmp_path, text)).start_time is None


def test_html_description_gives_its_list(tmp_path):
    text = INVITATION_TEXT.replace("Dear all", "<ul><li><b>R&amp\\;D</b></li></ul>")
    assert read_invitation(write_invitation(tmp_path, text)).agenda == ("R&D", "1. The office", "2. Hiring")


@pytest.mark.parametrize(
    ("text", "expected_cause"),
    [
        ("", "does not start with BEGIN:VCALENDAR"),
        (INVITATION_TEXT[:200], "truncated"),
        (INVITATION_TEXT.replace("20200311T", "2020-13T"), "DTSTART is malformed"),
        (INVITATION_TEXT.replace("VEVENT", "VTODO"), "one event, but has 0"),
        (INVITATION_TEXT.replace("UID:1", "UID:1\nEND:VEVENT\nBEGIN:VEVENT\nUID:2"), "one event, but has 2"),
    ],
    ids=["empty", "truncated", "date", "no event", "two events"],
)
def test_error_names_cause(tmp_path, text, expected_cause):
    with pytest.raises(InvitationError, match=expected_cause):
        read_invitation(write_invitation(tmp_path, text))


def test_mutated_invitation_raises_only_invitation_error(tmp_path):
    rng = random.Random(0)
    for _ in range(150):
        characters = list(INVITATION_TEXT)
        for index in rng.sample(range(len(characters)), 4):
            characters[index] = rng.choice(["", ":", ";", ",", "\n", '"', "=", "\\", "\0"])
        with suppress(InvitationError):
            read_invitation(write_invitation(tmp_path, "".join(characters)))


def test_pasted_agenda_keeps_wording_and_repeated_items():
    text = "Agenda:\r\n\n• Budget\n  - Questions\n2) -5% on rent\n- Questions\n三、预算"
    assert parse_agenda(text) == ("Budget", "Questions", "2) -5% on rent", "Questions", "三、预算")


def test_agenda_is_paragraph_under_heading():
    assert extract_agenda("Hi\n\nTagesordnung\n\nMiete\nPersonal\n\nGruß") == ("Miete", "Personal")
    assert extract_agenda("See you there.") == ()
