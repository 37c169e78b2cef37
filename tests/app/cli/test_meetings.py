"""`meetings transcribe` on a meeting without audio, which stores the merged request and then fails at once."""

from dataclasses import replace

import pytest
from typer.testing import CliRunner

from minutary_app.cli.meetings import app
from minutary_app.library.records import Request
from support.transcripts import GREETING_TRANSCRIPT

STORED_REQUEST = Request(speakers=3, anonymous=True, language="de", engine="fast")


@pytest.mark.parametrize(
    ("arguments", "expected_request"),
    [
        ([], STORED_REQUEST),
        (["--speakers", "2"], replace(STORED_REQUEST, speakers=2)),
        (["--language", "auto"], replace(STORED_REQUEST, language="auto")),
        (["--no-anonymous"], replace(STORED_REQUEST, anonymous=False)),
        (["--attendees", "Ann"], replace(STORED_REQUEST, anonymous=False, attendees=["Ann"])),
        (["--reset-options", "--speakers", "2"], Request(speakers=2)),
    ],
)
def test_transcribe_overrides_only_given_options(library, arguments, expected_request):
    library.add_meeting("Weekly", [], GREETING_TRANSCRIPT, request=STORED_REQUEST)
    CliRunner().invoke(app, ["transcribe", "1", *arguments])
    meeting = library.meeting(1)
    assert "no audio" in meeting.error
    assert meeting.request == expected_request
