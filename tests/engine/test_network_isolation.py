"""Once the models are installed, no engine sends a request to the hub."""

import os

import pytest

from minutary_engine.models.download import download_model
from minutary_engine.models.sources import SMOLLM2
from minutary_engine.progress import ignore_progress
from support.mock_hub import MockHub, serve_in_thread
from support.speech import MEETING_SCRIPT, simulate_meeting


@pytest.fixture(scope="module")
def model_directory(get_whisper_model_directory):
    download_model(SMOLLM2, ignore_progress)
    return get_whisper_model_directory("tiny")


@pytest.mark.parametrize(
    ("options", "expected_model"),
    [(["--engine", "fast"], "parakeet"), (["--engine", "joint"], "SmolLM2"), (["--language", "ja"], "whisper")],
)
def test_transcription_sends_no_request(run_minutary, library, model_directory, tmp_path, options, expected_model):
    recording = simulate_meeting(MEETING_SCRIPT[:1]).save(tmp_path / "meeting.wav")
    with serve_in_thread(MockHub()) as hub:
        environment = {"HF_ENDPOINT": hub.url, "HF_TOKEN": "hf_secret", "MINUTARY_MODELS": os.fspath(model_directory)}
        process = run_minutary("transcribe", recording, *options, env=environment)
    assert [path for _, path, _ in hub.requests] == []
    assert process.returncode == 0, process.stderr
    assert expected_model in " ".join(library.meeting(1).models.values())
