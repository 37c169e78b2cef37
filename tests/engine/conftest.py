import shutil
import socket

import pytest

from minutary_engine.models import catalog
from minutary_engine.models.download import DownloadError
from support.shared_directories import get_shared_directory


@pytest.fixture(scope="session")
def get_whisper_model_directory(tmp_path_factory, speaker_model_directory):
    """A function from a Whisper size to a user's model directory with that Whisper and the two speaker models."""

    def get_directory(size):
        def convert_whisper(output_directory):
            from ctranslate2.converters import TransformersConverter  # Imports torch, which is slow.

            shutil.copytree(
                speaker_model_directory, output_directory, dirs_exist_ok=True, copy_function=shutil.copyfile
            )
            converter = TransformersConverter(f"openai/whisper-{size}", copy_files=["tokenizer.json"])
            converter.convert(output_directory / "whisper", quantization="int8", force=True)

        return get_shared_directory(tmp_path_factory, f"whisper-{size}", convert_whisper)

    return get_directory


@pytest.fixture
def refused_downloads(monkeypatch):
    """Make every download fail. The list receives the title of each model that was requested."""
    titles = []

    def refuse_download(source, progress, output_directory=None):
        titles.append(source.title)
        raise DownloadError("the hub is out of reach.")

    monkeypatch.setattr(catalog, "download_model", refuse_download)
    return titles


@pytest.fixture
def refused_connections(monkeypatch):
    """Make every name lookup and connection in this process fail. The list receives the arguments of each attempt."""
    attempts = []

    def refuse_connection(*arguments, **_):
        attempts.append(arguments)
        raise OSError("offline")

    monkeypatch.setattr(socket, "getaddrinfo", refuse_connection)
    monkeypatch.setattr(socket.socket, "connect", refuse_connection)
    return attempts
