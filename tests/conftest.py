import locale
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from minutary_engine.models.catalog import PARAKEET_GRAPHS_NAME, ModelCatalog
from minutary_engine.models.download import DownloadFailure
from minutary_engine.models.sources import SPEAKER_MODEL_ROLES, ModelRole
from support.shared_directories import get_shared_directory
from support.speech import ENROLLMENT_SENTENCES, PIPER_VOICES, simulate_meeting

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
os.environ.setdefault("OMP_NUM_THREADS", "1")  # Two test processes share the cores.
# uv installs no bytecode, so with this variable set, every child process would compile all its imports again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
if sys.platform != "win32":  # There, the offscreen platform has no fonts, and a desktop is always present.
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

REPOSITORY_ROOT = Path(__file__).parents[1]
# Prepares Parakeet in the directory `sys.argv[1]`, and prints the peak memory in bytes where Linux reports it.
PREPARE_PARAKEET_SCRIPT = r"""
import json, pathlib, re, sys
from minutary_engine.models.catalog import ModelCatalog
from minutary_engine.models.sources import ModelRole
ModelCatalog(None, pathlib.Path(sys.argv[1])).install_model(ModelRole.RECOGNIZER)
status = pathlib.Path("/proc/self/status")
print(json.dumps(1024 * int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1]) if status.exists() else None))
"""


@pytest.fixture(autouse=True)
def isolated_environment(monkeypatch, tmp_path):
    """Keep each test away from the user's library, models and microphone."""
    monkeypatch.setenv("MINUTARY_HOME", str(tmp_path / "张伟 Hölla"))
    monkeypatch.delenv("MINUTARY_MODELS", raising=False)
    monkeypatch.setenv("PULSE_SERVER", f"unix:{tmp_path}/none")


def prepare_parakeet(cache_directory):
    # The rounding of the prepared weights depends on the number of BLAS threads. The benchmarks have two.
    environment = {**os.environ, "OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"}
    command = [sys.executable, "-c", PREPARE_PARAKEET_SCRIPT, cache_directory]
    peak_memory = subprocess.check_output(command, env=environment)
    (cache_directory / "peak_memory.json").write_bytes(peak_memory)


@pytest.fixture(scope="session")
def model_cache(tmp_path_factory):
    """A cache with Parakeet only. Its file `peak_memory.json` has the bytes of memory that the preparation took."""
    cache_directory = get_shared_directory(tmp_path_factory, "cache", prepare_parakeet)
    catalog = ModelCatalog(None, cache_directory)
    catalog.install_model(ModelRole.RECOGNIZER)  # A cache that was kept from an earlier run may be outdated.
    for role in SPEAKER_MODEL_ROLES:  # The same tests run whether or not the hub serves these models.
        catalog.record_failure(role, DownloadFailure.FORBIDDEN)
    return cache_directory


@pytest.fixture
def model_cache_environment(model_cache, monkeypatch):
    """Let child processes, and `Engine()` without a catalog, find the prepared models."""
    monkeypatch.setenv("MINUTARY_CACHE", str(model_cache))


@pytest.fixture(scope="session")
def parakeet_directory(model_cache):
    return model_cache / PARAKEET_GRAPHS_NAME


@pytest.fixture(scope="session")
def speaker_model_directory(tmp_path_factory):
    """A user's model directory with the segmentation model and the speaker embedder."""

    def export_models(output_directory):
        from support.speaker_models import export_speaker_models  # Imports torch, which is slow.

        export_speaker_models(output_directory)

    return get_shared_directory(tmp_path_factory, "speakers", export_models)


@pytest.fixture(scope="session")
def builtin_engine(model_cache):
    """An engine without the downloaded speaker models."""
    from minutary_engine.pipeline import Engine

    return Engine(ModelCatalog(None, model_cache))


@pytest.fixture(scope="session")
def full_engine(model_cache, speaker_model_directory):
    """An engine with the downloaded speaker models."""
    from minutary_engine.pipeline import Engine

    return Engine(ModelCatalog(speaker_model_directory, model_cache))


@pytest.fixture(params=["full_engine", "builtin_engine"])
def engine(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def simulated_meeting():
    return simulate_meeting()


@pytest.fixture(scope="session")
def voice_files(tmp_path_factory, simulated_meeting):
    """The path of a recording of each synthetic speaker by name, and of their meeting under "meeting"."""
    directory = tmp_path_factory.mktemp("voices")
    paths = {}
    for speaker in PIPER_VOICES:
        monologue = simulate_meeting([(speaker, sentence) for sentence in ENROLLMENT_SENTENCES])
        paths[speaker] = monologue.save(directory / f"{speaker}.wav")
    paths["meeting"] = simulated_meeting.save(directory / "meeting.flac")
    return paths


@pytest.fixture(scope="session")
def shared_data():
    directory = REPOSITORY_ROOT.parent / "shared" / "data"
    if not directory.is_dir():
        pytest.skip("needs the recordings in ../shared/data")
    return directory


@pytest.fixture
def library():
    from minutary_app.library.meetings import Library

    return Library()


@pytest.fixture
def sound(isolated_environment, monkeypatch):
    if sys.platform != "linux":
        pytest.skip("needs a PulseAudio server")
    from support.sound_server import SoundServer

    with SoundServer() as server:
        monkeypatch.setenv("PULSE_SERVER", server.address)
        yield server


@pytest.fixture
def german_locale(tmp_path_factory, monkeypatch):
    """On Linux, apply a locale with a decimal comma, as Qt does at start-up under `LANG=de_DE.UTF-8`."""
    if sys.platform != "linux":
        yield
        return

    def compile_locale(directory):
        subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", directory / "de_DE.UTF-8"], check=True)

    previous_locale = locale.setlocale(locale.LC_ALL)
    with monkeypatch.context() as environment:
        environment.setenv("LOCPATH", str(get_shared_directory(tmp_path_factory, "locales", compile_locale)))
        environment.setenv("LC_ALL", "de_DE.UTF-8")
        locale.setlocale(locale.LC_ALL, "")
        assert locale.localeconv()["decimal_point"] == ","
        yield
    locale.setlocale(locale.LC_ALL, previous_locale)


@pytest.fixture
def run_minutary(model_cache_environment):
    """A function that runs the command and returns its `CompletedProcess`."""

    def run(*arguments, program="minutary", env=None, **options):
        if program == "minutary":  # As a module, it also runs where the source is not installed.
            command = [sys.executable, "-m", "minutary_app", *map(str, arguments)]
        else:
            command = [Path(sys.executable).with_name(program), *map(str, arguments)]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8", **options}
        return subprocess.run(command, env={**os.environ, **(env or {})}, **options)

    return run
