import json

import pytest
from typer.testing import CliRunner

from minutary_app import editing
from minutary_app.cli import minutes as minutes_command
from minutary_app.cli.main import app
from minutary_app.jobs import minutes_drafting
from minutary_app.library.meetings import Library
from minutary_app.minutes import drafting
from minutary_app.minutes.storage import load_minutes
from minutary_app.settings import Settings
from minutary_engine.errors import ModelError
from minutary_engine.summarization import local_model
from support.libraries import copy_released_library
from support.llm_server import run_llm_server
from support.minutes import OFFICE_TRANSCRIPT, EchoModel, write_scripted_minutes


def run_command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def correct_rent(library):
    version = library.get_current_version(1)
    edit = editing.replace_text(version.labelled_transcript.segments, "900", "950")
    library.replace_segments(version.id, edit.removed, edit.added)


@pytest.fixture(autouse=True)
def model(library, monkeypatch, tmp_path):
    """The model that stands in for the local one, which is not installed."""
    library.add_meeting("Weekly", [], OFFICE_TRANSCRIPT)
    model = EchoModel()
    monkeypatch.setenv("MINUTARY_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(drafting, "write_minutes", write_scripted_minutes)
    monkeypatch.setattr(local_model, "load_local_model", lambda catalog, progress: model)
    return model


@pytest.fixture
def server():
    with run_llm_server() as server:
        yield server


def test_json_waits_for_draft_and_lists_items(model):
    items = json.loads(run_command("minutes", 1, "--json").stdout)
    assert items[4] == {
        "number": 5,
        "kind": "action",
        "text": "Speaker 2 said: I will call the owner by Friday.",
        "state": "suggested",
        "moment": 30,
        "owner": "Speaker 2",
        "due": "Friday",
    }
    result = run_command("minutes", 1, "--json")
    assert (json.loads(result.stdout), result.stderr) == (items, "")
    assert len(model.prompt_texts) == 8


def test_size_is_stated_before_download(monkeypatch):
    def fail_download(catalog, progress):
        raise ModelError("No connection.")

    monkeypatch.setattr(local_model, "load_local_model", fail_download)
    assert run_command("minutes", 1).stderr.splitlines() == [
        "The minutes model is downloaded once: 6.2 GB. Ctrl-C cancels.",
        "No connection.",
    ]


def test_review_applies_to_listed_items_even_after_correction(library):
    run_command("minutes", 1)
    correct_rent(library)
    assert run_command("minutes", 1, "--accept", 1, "--dismiss", 10).exit_code == 1
    result = run_command("minutes", 1, "--accept-all", "--dismiss", 2, "--json")
    items = json.loads(result.stdout)
    assert [item["state"] for item in items] == ["accepted", "dismissed", *["accepted"] * 7]
    assert "900" in items[2]["text"]
    assert "item 3 has changed" in result.stderr
    assert "item 3" not in run_command("minutes", 1, "--accept", 3).stderr


def test_export_updates_draft_only_with_installed_model(library, monkeypatch):
    result = run_command("export", 1, "--minutes")
    assert "`minutary minutes 1` writes one" in result.stderr
    assert "rent" not in result.stdout
    monkeypatch.setattr(minutes_drafting, "is_writer_installed", lambda settings: True)
    assert "900" in run_command("export", 1, "--minutes").stdout
    correct_rent(library)
    assert "950" in run_command("export", 1, "--minutes").stdout


def test_items_of_format_0002_are_replaced_only_on_request(monkeypatch, tmp_path):
    monkeypatch.setenv("MINUTARY_HOME", str(copy_released_library("0002-minutes", tmp_path / "old")))
    old_items = load_minutes(Library(), 1).items
    assert "--suggest" in run_command("minutes", 1).stderr
    assert load_minutes(Library(), 1).items == old_items
    run_command("minutes", 1, "--suggest")
    new_items = load_minutes(Library(), 1).items
    assert [item for item in new_items if not item.is_drafted] == [
        item for item in old_items if item.status != "suggested"
    ]
    assert any(item.is_drafted for item in new_items)


def test_server_draft_is_not_replaced_by_local_model(library, server, model):
    assert "rent is 900" in run_command("minutes", 1, "--llm", server.address, "--model", "small").stdout
    correct_rent(library)
    assert "The transcript has changed" in run_command("minutes", 1).stderr
    assert model.prompt_texts == []
    assert len(server.requests) == 8


@pytest.mark.parametrize("gives_consent_by_option", [False, True])
def test_cloud_model_receives_nothing_before_consent(server, monkeypatch, gives_consent_by_option):
    arguments = ["minutes", 1, "--llm", server.address, "--model", "gpt-oss:120b-cloud"]
    result = run_command(*arguments)
    assert (result.exit_code, server.requests) == (1, [])
    assert "add --yes" in result.stderr
    if gives_consent_by_option:
        arguments.append("--yes")
    else:
        monkeypatch.setattr(minutes_command, "ask_confirmation", lambda question: server.requests == [])
    assert run_command(*arguments).exit_code == 0
    assert len(server.requests) == 8


def test_key_from_settings_goes_only_to_their_address(server, monkeypatch):
    def get_authorization(address, model_name):
        run_command("minutes", 1, "--llm", address, "--model", model_name)
        return server.requests.pop().headers.get("authorization")

    Settings(llm_address=server.address, llm_key="stored").save()
    assert get_authorization(server.address, "first") == "Bearer stored"
    assert get_authorization(f"{server.origin}/other", "second") is None
    monkeypatch.setenv("MINUTARY_LLM_KEY", "given")
    assert get_authorization(server.address, "third") == "Bearer given"
