import json
import os
import sys

import pytest


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_enroll_asks_for_consent_and_names_past_meetings_at_terminal(run_minutary, voice_files, library):
    process = run_minutary("transcribe", voice_files["meeting"], "--attendees", "Lisa")
    assert process.stderr.startswith("Lisa is not enrolled")

    controller, terminal = os.openpty()
    os.write(controller, b"y\ny\ny\n")  # She consents; search past meetings; that speaker is her.
    assert run_minutary("enroll", "Lisa", voice_files["Lisa"], stdin=terminal).returncode == 0
    assert library.transcript(1).speakers == ["Lisa", "Speaker 2", "Speaker 3"]


def test_enroll_without_consent_is_refused(run_minutary, voice_files, library):
    process = run_minutary("enroll", "Lisa", voice_files["Lisa"], input="")
    assert process.returncode == 1
    assert "--consent" in process.stderr
    assert library.people.all() == []


def test_people_commands_find_name_rename_merge_and_forget(run_minutary, voice_files, library):
    run_minutary("enroll", "Lisa", voice_files["Lisa"], "--consent", input="")
    run_minutary("transcribe", voice_files["meeting"])
    assert "people find" in run_minutary("enroll", "John", voice_files["John"], "--consent", input="").stderr
    assert "Speaker 2" in run_minutary("people", "find", "John", "--yes").stdout
    run_minutary("meetings", "name", 1, "Speaker 3", "Cori", "--enroll", "--consent", input="")
    run_minutary("people", "rename", "Lisa", "李娜")
    assert library.transcript(1).speakers == ["李娜", "John", "Cori"]
    assert "Cori: The smaller building" in run_minutary("transcribe", voice_files["meeting"]).stdout

    run_minutary("meetings", "unname", 1, "Cori")
    assert "into 李娜" in run_minutary("people", "merge", "Cori", "李娜").stderr
    assert "recordings stay" in run_minutary("people", "forget", "John").stderr
    [person] = json.loads(run_minutary("people", "list", "--json").stdout)
    assert person.keys() == {"name", "consent", "samples", "seconds", "meetings"}
    assert person["name"] == "李娜"
    assert person["samples"] == 1
    assert person["meetings"] == [1, 2]
    assert "李娜" in run_minutary("people", "list").stdout
