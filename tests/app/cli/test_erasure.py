import pytest
from typer.testing import CliRunner

from minutary_app.cli.erasure import parse_time
from minutary_app.cli.meetings import app
from minutary_engine.errors import MinutaryError
from support.libraries import execute_sql
from support.transcripts import PLANNING_TRANSCRIPT, store_meeting


def run_meetings_command(arguments):
    return CliRunner().invoke(app, arguments.split(), catch_exceptions=False)


def test_redact_needs_confirmation(library):
    store_meeting(library, PLANNING_TRANSCRIPT)
    result = run_meetings_command("redact 1 0:20 0:26")
    assert result.exit_code == 1
    assert "8 words: We have decided to take the smaller building." in result.stderr
    assert library.transcript(1) == PLANNING_TRANSCRIPT
    assert run_meetings_command("redact 1 0:20 0:26 --yes").exit_code == 0
    assert library.meeting(1).redactions == [[20, 26]]


def test_retention_needs_confirmation_to_delete_audio(library):
    meeting = store_meeting(library)
    execute_sql(library.home, "UPDATE meetings SET added = '2020-01-01 09:00:00.000000'")
    for period in ("30", "0", "soon"):
        assert run_meetings_command(f"retention {period}").exit_code == 1
    assert run_meetings_command("retention").stdout == "Audio never expires.\n"
    assert run_meetings_command("retention 30 --yes").stdout == "Audio is deleted after 30 days.\n"
    assert not meeting.audio[0].exists()
    assert run_meetings_command("retention off").stdout == "Audio never expires.\n"


@pytest.mark.parametrize(("text", "seconds"), [("90", 90), ("1:30.5", 90.5), ("01:02:03", 3723), ("75:00", 4500)])
def test_parse_time(text, seconds):
    assert parse_time(text) == seconds


@pytest.mark.parametrize("text", ["", "1:60", "1:2:3:4", "-5", "nan", "1e3", "1,5", "1.5:30"])
def test_parse_time_rejects_other_notations(text):
    with pytest.raises(MinutaryError, match="not a time"):
        parse_time(text)
