import gzip
import json

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.models.catalog import ModelCatalog
from minutary_engine.transcript import interpolate_word_times
from minutary_training import cli
from support.speech import MEETING_SCRIPT, synthesize_speech


@pytest.fixture(scope="session")
def data_directory(tmp_path_factory):
    """The simulator's material in miniature: synthetic speakers, one room, one noise, and four AMI-style meetings."""
    directory = tmp_path_factory.mktemp("data")
    rng = np.random.default_rng(0)
    for name in ("voices", "rir", "noise"):
        (directory / name).mkdir()
    manifest_lines = []
    for index, (speaker, text) in enumerate(MEETING_SCRIPT):
        soundfile.write(directory / "voices" / f"{index}.flac", synthesize_speech(speaker, text), SAMPLE_RATE)
        record = {"audio": f"{index}.flac", "corpus": "synthetic", "speaker": speaker, "text": text}
        manifest_lines.append(json.dumps(record) + "\n")
    (directory / "voices" / "manifest.jsonl").write_text("".join(manifest_lines))
    for position in range(2):
        reverberation = rng.normal(0, 0.02, 4000) * np.exp(-np.arange(4000) / 600)
        soundfile.write(directory / "rir" / f"office_{position}.wav", np.append(0.9, reverberation), SAMPLE_RATE)
    soundfile.write(directory / "noise" / "fan.wav", rng.normal(0, 0.1, 2 * SAMPLE_RATE), SAMPLE_RATE)
    meetings = [make_ami_record(index, split) for index, split in enumerate(["train", "train", "train", "dev"])]
    (directory / "ami_text.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, meetings)).encode()))
    return directory


@pytest.fixture(scope="session")
def recognizer(builtin_engine):
    return builtin_engine.load_parakeet()


@pytest.fixture(scope="session")
def parakeet_weights_path(model_cache):
    return ModelCatalog(None, model_cache).fetch_parakeet_checkpoint() / "model.safetensors"


@pytest.fixture(scope="session")
def fit_small_model(model_cache, data_directory, tmp_path_factory):
    """A function that runs `minutary-train fit` in this process, and returns its work directory."""

    def run_fit_command(recipe_name, *options):
        work_directory = tmp_path_factory.mktemp(recipe_name)
        arguments = ["fit", recipe_name, data_directory, work_directory, *options]
        environment = {
            "MINUTARY_CACHE": str(model_cache),
            "MINUTARY_HOME": str(work_directory),
            "MINUTARY_MODELS": None,
        }
        result = CliRunner().invoke(cli.app, list(map(str, arguments)), env=environment, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return work_directory

    return run_fit_command


def make_ami_record(meeting_index, split):
    """Return a meeting that says MEETING_SCRIPT three times, in turns of 4 s that overlap by 1 s."""
    segments = []
    for turn_index, (speaker, text) in enumerate(MEETING_SCRIPT * 3):
        words = interpolate_word_times(text, 3 * turn_index + meeting_index / 5, 3 * turn_index + 4)
        segments.append({"speaker": speaker, "words": [[word.text, word.start, word.end] for word in words]})
    return {"meeting": f"M{meeting_index}", "split": split, "segments": segments}
