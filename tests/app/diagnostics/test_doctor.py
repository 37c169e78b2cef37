import shutil
import sqlite3
import sys
from contextlib import closing
from types import SimpleNamespace

from minutary_app.diagnostics.findings import Severity
from minutary_app.diagnostics.models import check_models
from minutary_app.diagnostics.storage import check_library
from minutary_app.settings import Settings
from minutary_engine.models.download import compute_sha256
from support.mock_hub import LOGIN_PAGE
from support.transcripts import PLANNING_TRANSCRIPT, store_meeting


def find_errors(findings):
    return [finding for finding in findings if finding.severity == Severity.ERROR]


def test_doctor_lists_audio_devices(run_minutary, sound):
    sound.add_microphone("headset", "USB headset")
    sound.add_output("display", "Display")
    names_by_label = dict(line.strip().partition(": ")[::2] for line in run_minutary("doctor").stdout.splitlines())
    assert "USB headset" in names_by_label["Microphones"].split("; ")
    assert "Display" in names_by_label["Outputs to record"].split("; ")


def test_doctor_reports_healthy_installation(run_minutary, library, parakeet_directory):
    meeting = store_meeting(library, PLANNING_TRANSCRIPT)
    process = run_minutary("doctor")
    assert process.returncode == 0, process.stdout
    assert f"Python {sys.version_info.major}.{sys.version_info.minor}" in process.stdout
    assert f"{compute_sha256(parakeet_directory / 'tokenizer.json')}  tokenizer.json (verified)" in process.stdout
    assert "CPUExecutionProvider" in process.stdout
    assert "The database is intact" in process.stdout
    assert "the hub refused the request" in process.stdout
    assert library.meeting(meeting.id).title not in process.stdout


def test_doctor_survives_damaged_settings_and_library(run_minutary, library):
    (library.home / "settings.json").write_text("{")
    (library.home / "library.sqlite").write_bytes(b"not a database" * 100)
    process = run_minutary("doctor")
    assert process.returncode == 1
    assert "Remedy: Correct or delete that file." in process.stdout
    assert "minutary restore" in process.stdout
    assert "Errors: 2." in process.stdout


def test_doctor_warns_of_absent_chosen_device(run_minutary):
    Settings(microphone="USB headset").save()
    assert 'WARNING: The chosen device "USB headset" is absent.' in run_minutary("doctor").stdout


def test_check_models_reports_wrong_checksum(tmp_path, monkeypatch):
    monkeypatch.setenv("MINUTARY_CACHE", str(tmp_path))
    (tmp_path / "voiceprint").mkdir()
    (tmp_path / "voiceprint" / "voiceprint.onnx").write_bytes(LOGIN_PAGE)
    [error] = find_errors(check_models(Settings()))
    assert "voiceprint.onnx has the wrong SHA-256" in error.text
    assert "minutary models download" in error.remedy


def test_check_library_creates_nothing(tmp_path):
    assert find_errors(check_library(tmp_path / "absent")) == []
    assert not (tmp_path / "absent").exists()


def test_check_library_finds_damaged_page(library):
    store_meeting(library, PLANNING_TRANSCRIPT)
    with closing(sqlite3.connect(library.home / "library.sqlite")) as connection:
        [page] = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = 'segments'").fetchone()
        [page_bytes] = connection.execute("PRAGMA page_size").fetchone()
    with (library.home / "library.sqlite").open("r+b") as file:
        file.seek((page - 1) * page_bytes)
        file.write(bytes(page_bytes))
    [error] = find_errors(check_library(library.home))
    assert "minutary restore" in error.remedy


def test_check_library_finds_missing_audio(library):
    meeting = store_meeting(library, PLANNING_TRANSCRIPT)
    meeting.audio[0].unlink()
    [error] = find_errors(check_library(library.home))
    assert error.text == f"Audio is missing for these meetings: {meeting.id}."


def test_check_library_finds_full_disk(library, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=200_000_000))
    [error] = find_errors(check_library(library.home))
    assert "Only 0.2 GB free" in error.text
