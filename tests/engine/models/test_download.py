"""Model downloads through the real hub client, against a mock hub."""

import hashlib
import os
import random
import re
import socket
import time
from dataclasses import replace

import huggingface_hub
import pytest

from minutary_engine.errors import ModelError
from minutary_engine.models import download, sources
from minutary_engine.models.catalog import REFUSAL_COOLDOWN_SECONDS, ModelCatalog
from minutary_engine.models.download import DownloadError, DownloadFailure, download_model
from minutary_engine.models.sources import SOURCES_BY_ROLE, ModelRole, ModelSource
from minutary_engine.progress import ignore_progress
from support.mock_hub import LOGIN_PAGE, MockHub, SocksProxy, serve_in_thread

CONTENT = random.Random(0).randbytes(3_000_000)
SOURCE = ModelSource("A model", "maker/model", "a" * 40, {"model.onnx": hashlib.sha256(CONTENT).hexdigest()}, 3)
ROLE = ModelRole.EMBEDDER


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with serve_in_thread(MockHub()) as hub:
        hub.files["model.onnx"] = CONTENT
        constants = huggingface_hub.constants
        url_template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, hub.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url_template)
        monkeypatch.setattr(constants, "ENDPOINT", hub.url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 1)
        monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", 100_000)
        monkeypatch.setattr(download, "RETRY_DELAY_SECONDS", 0)
        backoff_defaults = huggingface_hub.utils.http_backoff.__kwdefaults__
        monkeypatch.setitem(backoff_defaults, "base_wait_time", 0)
        monkeypatch.setitem(SOURCES_BY_ROLE, ROLE, SOURCE)
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        huggingface_hub.close_session()  # The client reads the proxy variables when it is created.
        yield hub
        huggingface_hub.close_session()


@pytest.fixture
def catalog(hub, tmp_path):
    return ModelCatalog(None, tmp_path / "cache")


@pytest.fixture
def closed_port():
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        yield unlistening.getsockname()[1]


def capture_failure(catalog):
    with pytest.raises(DownloadError, match="A model could not be downloaded from maker/model") as raised:
        catalog.install_model(ROLE)
    assert catalog.find_model(ROLE) is None
    assert raised.value.failure in str(raised.value)
    return raised.value.failure


def test_sources_are_pinned_to_commits():
    all_sources = [value for value in vars(sources).values() if isinstance(value, ModelSource)]
    assert set(SOURCES_BY_ROLE) == set(ModelRole)
    assert len(all_sources) > len(ModelRole)
    assert all(re.fullmatch("[0-9a-f]{40}", source.revision) for source in all_sources)


def test_install_reports_progress_and_sends_no_token(hub, catalog, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_secret")
    reports = []
    model = catalog.install_model(ROLE, lambda *report: reports.append(report))
    assert model.path.read_bytes() == CONTENT
    assert reports[-1] == ("Downloading A model", len(CONTENT), len(CONTENT))
    assert {path for _, path, _ in hub.requests} == {f"/maker/model/resolve/{SOURCE.revision}/model.onnx"}
    assert not any("hf_secret" in str(headers) for _, _, headers in hub.requests)


@pytest.mark.parametrize(
    ("method", "fault"),
    [("HEAD", "stall"), ("HEAD", 429), ("HEAD", 503), ("GET", 429), ("GET", 503), ("GET", "corrupt")],
)
def test_install_retries_after_transient_fault(hub, catalog, method, fault):
    hub.faults[method] = [fault]
    assert catalog.install_optional_model(ROLE).path.read_bytes() == CONTENT
    assert hub.faults[method] == []


def test_install_resumes_after_dropped_connection(hub, catalog):
    hub.faults["GET"] = ["truncate"]
    assert catalog.install_model(ROLE).path.read_bytes() == CONTENT
    assert hub.requests[-1][2]["Range"] == f"bytes={len(CONTENT) // 2}-"


@pytest.mark.parametrize("fault", [429, 503, "portal"])
def test_optional_model_is_installed_at_next_start_after_outage(hub, catalog, fault):
    hub.faults["HEAD"] = [fault] * 100
    assert catalog.install_optional_model(ROLE) is None

    hub.requests.clear()
    assert catalog.install_optional_model(ROLE) is None
    assert len(hub.requests) == 1

    hub.faults["HEAD"] = []
    assert catalog.install_optional_model(ROLE).path.read_bytes() == CONTENT
    assert catalog.get_last_failure(ROLE) is None


def test_optional_model_is_requested_again_after_refusal_cooldown(hub, catalog):
    hub.faults["HEAD"] = [403]
    assert catalog.install_optional_model(ROLE) is None
    assert catalog.install_optional_model(ROLE) is None
    assert len(hub.requests) == 1

    [failure_record] = catalog.cache_directory.glob("*.failure")
    refusal_time = time.time() - REFUSAL_COOLDOWN_SECONDS - 1
    os.utime(failure_record, (refusal_time, refusal_time))
    assert catalog.install_optional_model(ROLE).path.read_bytes() == CONTENT


def test_explicit_install_ignores_refusal_cooldown(catalog):
    catalog.cache_directory.mkdir()
    catalog.record_failure(ROLE, DownloadFailure.FORBIDDEN)
    assert catalog.repair_model(ROLE).path.read_bytes() == CONTENT


def test_login_page_served_with_hub_headers_is_not_installed(hub, catalog):
    hub.files["model.onnx"] = LOGIN_PAGE
    assert capture_failure(catalog) == DownloadFailure.WRONG_CHECKSUM
    assert not list(catalog.cache_directory.rglob("*.onnx"))


def test_login_page_installed_by_earlier_release_is_replaced(catalog):
    directory = catalog.cache_directory / ROLE
    directory.mkdir(parents=True)
    (directory / f"{ROLE}.onnx").write_bytes(LOGIN_PAGE)
    (catalog.cache_directory / f"{ROLE}.unavailable").touch()
    assert catalog.install_optional_model(ROLE).path.read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("method", "fault", "expected"),
    [
        ("HEAD", 404, DownloadFailure.NOT_FOUND),
        ("HEAD", 403, DownloadFailure.FORBIDDEN),
        ("HEAD", 407, DownloadFailure.PROXY),
        ("HEAD", 503, DownloadFailure.SERVER_BUSY),
        ("GET", 503, DownloadFailure.SERVER_BUSY),
        ("HEAD", "portal", DownloadFailure.INTERCEPTED),
        ("GET", "portal", DownloadFailure.WRONG_CHECKSUM),
        ("GET", "corrupt", DownloadFailure.WRONG_CHECKSUM),
    ],
)
def test_error_names_persistent_fault(hub, catalog, method, fault, expected):
    hub.faults[method] = [fault] * 100
    assert capture_failure(catalog) == expected


def test_error_names_offline_mode(hub, catalog, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert capture_failure(catalog) == DownloadFailure.OFFLINE_MODE
    assert hub.requests == []


def test_error_names_unreachable_hub(hub, catalog):
    hub.shutdown()
    hub.server_close()
    assert capture_failure(catalog) == DownloadFailure.NO_CONNECTION


@pytest.mark.parametrize("scheme", ["http", "socks5", "socks4"])
def test_error_names_failed_proxy(catalog, monkeypatch, closed_port, scheme):
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{closed_port}")
    assert capture_failure(catalog) == DownloadFailure.PROXY


def test_install_goes_through_socks_proxy(hub, catalog, monkeypatch):
    with serve_in_thread(SocksProxy(hub)) as proxy:
        monkeypatch.setenv("ALL_PROXY", proxy.url)
        assert catalog.install_model(ROLE).path.read_bytes() == CONTENT
    assert proxy.connection_count == len(hub.requests)


def test_cancelled_download_leaves_no_model_or_partial_file(catalog):
    def cancel_halfway(task, done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        catalog.install_model(ROLE, cancel_halfway)
    assert [path.name for path in catalog.cache_directory.iterdir() if path.name != "lock"] == []
    assert catalog.install_model(ROLE).path.read_bytes() == CONTENT


@pytest.fixture
def whisper_files(hub, monkeypatch):
    files = {"config.json": b'{"layers": 4}', "model.bin": CONTENT}
    hub.files = files
    monkeypatch.setitem(SOURCES_BY_ROLE, ModelRole.WHISPER, replace(SOURCE, sha256_by_file=dict.fromkeys(files)))
    return files


def test_whisper_is_stored_once(catalog, whisper_files, tmp_path):
    directory = catalog.install_model(ModelRole.WHISPER).path
    assert {name: (directory / name).read_bytes() for name in whisper_files} == whisper_files
    assert sum(path.stat().st_size for path in tmp_path.rglob("*") if path.is_file()) < 1.1 * len(CONTENT)


@pytest.mark.parametrize("intact_count", [0, 1])
def test_unpinned_file_is_checked_against_hub_checksum(hub, catalog, whisper_files, intact_count):
    hub.faults["GET"] = [None] * intact_count + ["corrupt"] * 100
    with pytest.raises(ModelError, match="wrong checksum"):
        catalog.install_model(ModelRole.WHISPER)
    assert catalog.find_model(ModelRole.WHISPER) is None


def test_repair_replaces_damaged_file(catalog, whisper_files):
    weights = catalog.install_model(ModelRole.WHISPER).path / "model.bin"
    weights.write_bytes(CONTENT[:100])
    checksums = catalog.compute_checksums(ModelRole.WHISPER)
    assert [checksum.path for checksum in checksums if checksum.is_corrupt] == [weights]
    catalog.repair_model(ModelRole.WHISPER)
    assert weights.read_bytes() == CONTENT


def test_hub_cache_is_reused_verified_and_cleaned(hub):
    path = download_model(SOURCE, ignore_progress) / "model.onnx"
    hub.requests.clear()
    download_model(SOURCE, ignore_progress)
    assert hub.requests == []

    path.write_bytes(LOGIN_PAGE)
    partial_file = path.parents[2] / "blobs" / "left-by-a-kill.incomplete"
    partial_file.touch()
    download_model(SOURCE, ignore_progress)
    assert path.read_bytes() == CONTENT
    assert not partial_file.exists()
