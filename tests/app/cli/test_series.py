import json
from io import BytesIO

import docx
import pytest
from typer.testing import CliRunner

from minutary_app.cli.main import app
from minutary_app.library.records import Request
from minutary_app.minutes.actions import list_actions, set_action_done
from minutary_app.minutes.document import HeaderField, format_header
from minutary_app.minutes.exports import export
from minutary_app.minutes.series import list_matters_arising
from minutary_app.minutes.storage import load_minutes
from minutary_engine.transcript import Segment
from support.actions import DRAFTED_ACTION_TEXT, store_meeting_with_actions
from support.invitations import write_invitation
from support.libraries import read_all_bytes
from support.minutes import OFFICE_TRANSCRIPT
from support.transcripts import GREETING_TRANSCRIPT, store_meeting


def run_command(*arguments, expected_exit_code=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == expected_exit_code, result.output
    return result.output


def read_header(library, meeting_id):
    return format_header(load_minutes(library, meeting_id), library.meeting(meeting_id))


@pytest.fixture(autouse=True)
def board_series(library, monkeypatch):
    """The series "Board", with meeting 1, which has open actions. Meeting 2 is later, and in no series."""
    monkeypatch.setattr("minutary_app.cli.main.configure_logging", lambda: None)
    store_meeting_with_actions(library)
    store_meeting(library, GREETING_TRANSCRIPT)
    run_command("series", "set", "Board", "--members", "Ann,Bo,Cy", "--place", "Library")
    run_command("meetings", "plan", 1, "--series", "board")


def test_invitation_and_series_fill_header_and_agenda_once(library, tmp_path):
    for _ in range(2):
        run_command("meetings", "plan", 2, "--series", "Board", "--invitation", write_invitation(tmp_path))
    assert list(read_header(library, 2).values()) == [
        "Board, March",
        "2020-03-11",
        "Room 2",
        "Ann, 张伟",
        "Di, Bo, Cy",
        "",
    ]
    assert [item.text for item in load_minutes(library, 2).items] == ["1. The office", "2. Hiring"]
    run_command("meetings", "plan", 2, "--attendees", "Ann (chair),Di,Cy")
    assert read_header(library, 2)[HeaderField.APOLOGIES] == "Bo"


def test_agenda_file_becomes_topics(library, tmp_path):
    (tmp_path / "agenda.txt").write_text("Agenda\n- Büro\n- Büro", "utf-16")
    run_command("meetings", "plan", 2, "--agenda", tmp_path / "agenda.txt")
    run_command("meetings", "plan", 1, "--agenda", tmp_path / "agenda.txt")
    assert load_minutes(library, 1).items[-1].text == "Büro"  # It must not capture the previous topic's items.
    assert [(item.kind, item.text) for item in load_minutes(library, 2).items] == [("topic", "Büro")] * 2


def test_nobody_is_absent_without_attendance_list(library):
    header = read_header(library, 1)
    assert (header[HeaderField.LOCATION], header[HeaderField.APOLOGIES]) == ("Library", "")


def test_open_actions_carry_over_with_current_state(library):
    [bo_action, ann_action] = list_actions(library)
    set_action_done(library, ann_action, True)
    run_command("meetings", "plan", 2, "--series", "Board")
    assert list_matters_arising(library, 1) == []
    assert list_matters_arising(library, 2) == [bo_action]
    set_action_done(library, bo_action, True)
    section = export(2, "txt", library, minutes=True).decode().partition("Matters arising")[2]
    assert all(text in section for text in ("call the owner", "Done", "2020-03-06"))


def test_redaction_reaches_carried_action(library):
    run_command("meetings", "plan", 2, "--series", "Board")
    assert list_matters_arising(library, 2)[0].text == DRAFTED_ACTION_TEXT
    library.redact_passage(1, 30, 36)
    assert [action.owner for action in list_matters_arising(library, 2)] == ["Ann"]
    assert b"call the owner" not in read_all_bytes(library.home)


def test_series_template_is_validated_and_used(tmp_path):
    template_path = tmp_path / "board.docx"
    template_path.write_text("not Word")
    assert "board.docx" in run_command("series", "set", "Board", "--template", template_path, expected_exit_code=1)
    template = docx.Document()
    template.add_paragraph("Letterhead")
    template.save(template_path)
    run_command("series", "set", "Board", "--template", template_path)
    run_command("export", 1, "--format", "docx", "--output-dir", tmp_path)
    assert docx.Document(BytesIO((tmp_path / "Weekly.docx").read_bytes())).paragraphs[0].text == "Letterhead"


def test_member_follows_renaming_and_meeting_outlasts_series(library):
    library.people.rename("Bo", "Bob")
    assert json.loads(run_command("series", "list", "--json"))[0]["members"] == ["Ann", "Bob", "Cy"]
    assert len(json.loads(run_command("actions", "--series", "Board", "--json"))) == 2
    run_command("series", "delete", "Board")
    assert library.meeting(1).series is None
    assert "no series called Board" in run_command("actions", "--series", "Board", expected_exit_code=1)


def test_attendance_survives_deleted_line_but_follows_merge(library):
    meeting_id = library.add_meeting("Call", [], OFFICE_TRANSCRIPT, request=Request(attendees=["Eve"])).id
    version = library.get_current_version(meeting_id)
    segments = [segment for segment in version.labelled_transcript.segments if segment.speaker == "Speaker 3"]
    library.replace_segments(version.id, segments, [])
    assert read_header(library, meeting_id)[HeaderField.ATTENDEES] == "Speaker 1, Speaker 2, Speaker 3, Eve"
    library.replace_segments(version.id, [], segments)
    library.replace_segments(version.id, segments, [Segment("Speaker 1", segment.words) for segment in segments])
    assert read_header(library, meeting_id)[HeaderField.ATTENDEES] == "Speaker 1, Speaker 2, Eve"
