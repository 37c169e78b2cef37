import json
import os
import shutil
import sys
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import docx
import pytest
import soundfile
from typer.testing import CliRunner

from minutary_app.cli.main import app
from minutary_app.jobs import protocol
from minutary_app.settings import Settings
from support.speech import MEETING_SCRIPT, simulate_meeting
from support.transcripts import PLANNING_TRANSCRIPT, store_meeting

POSIX_ONLY = pytest.mark.skipif(sys.platform == "win32", reason="needs resource limits or a pseudo-terminal")


@pytest.fixture
def recording_path(tmp_path):
    return simulate_meeting(MEETING_SCRIPT[:3]).save(tmp_path / "Weekly 会议.flac")


def test_meeting_is_transcribed_listed_shown_and_deleted(run_minutary, recording_path):
    transcription = run_minutary("transcribe", recording_path, env={"PYTHONIOENCODING": "ascii"})
    assert transcription.returncode == 0
    assert transcription.stdout.startswith("Weekly 会议\n\n[00:00:00] Speaker 1: Good morning")
    assert "Speaker 2: I have looked at the numbers" in transcription.stdout
    assert "Stored Weekly 会议.flac" in transcription.stderr
    assert "built-in voice model was used" in transcription.stderr

    [meeting] = json.loads(run_minutary("meetings", "list", "--json").stdout)
    assert meeting["title"] == "Weekly 会议"
    assert meeting["status"] == "done"
    assert meeting["engine"] == "fast"
    assert meeting["date"] == meeting["added"]
    assert meeting["duration"] == soundfile.info(meeting["audio"][0]).duration
    assert meeting["duration"] == soundfile.info(recording_path).duration
    assert "Weekly 会议" in run_minutary("meetings", "list").stdout

    shown = run_minutary("meetings", "show", meeting["id"])
    assert shown.stdout.startswith(transcription.stdout)
    assert "voiceprint: built-in" in shown.stdout
    assert "built-in voice model was used" in shown.stderr

    assert run_minutary("meetings", "delete", meeting["id"]).returncode == 0
    assert recording_path.exists()
    assert not Path(meeting["audio"][0]).exists()
    missing = run_minutary("meetings", "show", meeting["id"])
    assert missing.returncode == 1
    assert missing.stdout == ""
    assert missing.stderr == "There is no meeting 1.\n"


def test_transcribe_reports_each_bad_file_and_continues(run_minutary, recording_path, library, tmp_path):
    (tmp_path / "empty.wav").touch()
    # On Linux, a file name can be Latin-1 bytes, which are not valid Unicode.
    stem, expected_title = ("caf\udce9", "caf?") if sys.platform == "linux" else ("café", "café")
    copy_path = shutil.copy(recording_path, tmp_path / f"{stem}.flac")
    paths = [tmp_path / "absent.mp3", recording_path, tmp_path / "empty.wav", copy_path]
    process = run_minutary("transcribe", *paths, "--format", "json")
    assert process.returncode == 1
    assert {row["session_id"] for row in json.loads(process.stdout)} == {"Weekly 会议", expected_title}
    assert process.stderr.count("absent.mp3") == 1
    assert process.stderr.count("empty.wav") == 1
    assert len(library.meetings()) == 2


def test_transcribe_writes_to_output_directory(run_minutary, recording_path, library, speaker_model_directory):
    output_path = recording_path.parent / "out" / "Weekly 会议.rttm"
    options = ["--format", "rttm", "--output-dir", output_path.parent]
    environment = {"MINUTARY_MODELS": str(speaker_model_directory)}
    process = run_minutary("transcribe", recording_path, *options, "--speakers", 1, env=environment)
    assert process.returncode == 0
    assert process.stdout == ""
    assert "built-in voice model" not in process.stderr
    assert {line.split()[7] for line in output_path.read_text("utf-8").splitlines()} == {"Speaker_1"}
    assert "segmentation.onnx" in library.meeting(1).models["segmentation"]
    assert "exists already" in run_minutary("transcribe", recording_path, *options).stderr

    process = run_minutary("transcribe", recording_path, recording_path, *options, "--overwrite")
    assert process.returncode == 1
    assert "was skipped" in process.stderr
    assert "Speaker_2" in output_path.read_text("utf-8")


def test_meetings_transcribe_repeats_stored_options(run_minutary, recording_path, library):
    run_minutary("transcribe", recording_path, "--speakers", 1)
    assert run_minutary("meetings", "transcribe", 1).returncode == 0
    assert len(library.list_versions(1)) == 2
    assert library.transcript(1).speakers == ["Speaker 1"]


@POSIX_ONLY
@pytest.mark.parametrize("max_file_bytes", [2_000, 100_000])
def test_transcribe_on_full_disk_leaves_library_unchanged(run_minutary, recording_path, library, max_file_bytes):
    import resource

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_bytes, max_file_bytes))

    existing_meeting = store_meeting(library)
    process = run_minutary("transcribe", recording_path, preexec_fn=limit_file_size)
    assert process.returncode == 1
    assert process.stderr.splitlines()[-1].startswith("The library in")
    assert "Traceback" not in process.stderr
    assert library.meetings() == [existing_meeting]
    assert list(library.tracks.directory.glob("*.flac")) == list(existing_meeting.audio)


def test_transcribe_reports_unavailable_model_once(run_minutary, recording_path, library, tmp_path):
    environment = {"MINUTARY_CACHE": str(tmp_path / "cache"), "HF_HOME": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    process = run_minutary("transcribe", recording_path, recording_path, env=environment)
    assert process.returncode == 1
    [message] = process.stderr.splitlines()
    assert message.startswith("Parakeet could not be downloaded")
    assert "offline mode is on" in message
    assert library.meetings() == []
    assert run_minutary("models", "download", env=environment).returncode == 1


def test_models_commands_report_fallback_and_user_models(run_minutary, speaker_model_directory):
    assert "built-in voice model stands in" in run_minutary("models", "list").stdout
    environment = {"MINUTARY_MODELS": str(speaker_model_directory), "HF_HUB_OFFLINE": "1"}
    process = run_minutary("models", "download", env=environment)
    assert process.returncode == 0
    assert process.stdout.count(str(speaker_model_directory)) == 2


@POSIX_ONLY
def test_transcribe_draws_progress_bar_on_terminal(run_minutary, recording_path):
    import termios

    controller, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    assert run_minutary("transcribe", recording_path, stderr=terminal).returncode == 0
    os.close(terminal)
    output = b""
    with suppress(OSError):  # Linux raises EIO at the end of the output.
        while chunk := os.read(controller, 4096):
            output += chunk
    assert b"%|" in output


def test_transcribe_parts_makes_one_dated_meeting_in_template_of_settings(
    builtin_engine, library, tmp_path, monkeypatch
):
    monkeypatch.setattr(protocol, "create_default_engine", lambda: builtin_engine)  # It is loaded already.
    monkeypatch.setattr(app, "registered_callback", None)  # It would configure logging for the whole test process.
    template = docx.Document()
    template.add_paragraph("Acme letterhead")
    template.save(tmp_path / "template.docx")
    replace(Settings.load(), template=str(tmp_path / "template.docx")).save()
    store_meeting(library, PLANNING_TRANSCRIPT)
    paths = [
        simulate_meeting(script).save(tmp_path / f"GMT20260312-140000 Board part {number}.flac")
        for number, script in enumerate([MEETING_SCRIPT[:2], MEETING_SCRIPT[1::-1]], start=1)
    ]
    arguments = ["transcribe", "--parts", *map(str, paths), "--format", "docx", "--output-dir", str(tmp_path)]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    assert docx.Document(tmp_path / "GMT20260312-140000 Board.docx").paragraphs[0].text == "Acme letterhead"
    speakers = [segment.speaker for segment in library.transcript(2).segments]
    assert [speaker for speaker, _group in groupby(speakers)] == ["Speaker 1", "Speaker 2", "Speaker 1"]

    meetings = json.loads(CliRunner().invoke(app, ["meetings", "list", "--json"]).stdout)
    assert [meeting["id"] for meeting in meetings] == [2, 1]
    assert meetings[0]["date"] == "2026-03-12T14:00:00+00:00"
    assert meetings[0]["duration"] == pytest.approx(sum(soundfile.info(path).duration for path in paths))
