"""Downloads from the model hub. No other engine code uses the network.

The hub's client is imported inside functions, because it is slow to import and seldom needed.
"""

import errno
import hashlib
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from http import HTTPStatus
from pathlib import Path
from typing import Any

from minutary_engine.errors import ModelError
from minutary_engine.models.sources import ModelSource
from minutary_engine.progress import Progress

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 3  # For a server error or a wrong checksum. The client itself retries timeouts and HTTP 429.
RETRY_DELAY_SECONDS = 1.0
PROBE_TIMEOUT_SECONDS = 2.0


class DownloadFailure(StrEnum):
    """Why a download failed. Each value completes an error message, with the remedy."""

    OFFLINE_MODE = "offline mode is on; unset HF_HUB_OFFLINE"
    NOT_FOUND = "the hub does not have the file; update Minutary, or put the model in a folder of your own"
    FORBIDDEN = "the hub refused the request; try another network, or put the model in a folder of your own"
    SERVER_BUSY = "the hub is busy or down; try again later"
    PROXY = "the proxy failed; check HTTPS_PROXY and ALL_PROXY, which take http:// and socks5:// addresses"
    TIMEOUT = "the hub did not answer in time; check the connection and try again"
    NO_CONNECTION = "the hub is out of reach; check the connection and try again"
    INTERCEPTED = "something other than the hub answered; sign in to the network, or check the proxy"
    WRONG_CHECKSUM = "the file arrived with a wrong checksum; sign in to the network, or check the proxy"
    CERTIFICATE = "the hub's certificate is not trusted; check the clock, or install your network's certificate"
    UNEXPECTED = "an unexpected error occurred; the log has its traceback"


class DownloadError(ModelError):
    """The hub did not deliver a model. `failure` gives the cause."""

    def __init__(self, message: str, failure: DownloadFailure | None = None) -> None:
        super().__init__(message)
        self.failure = failure


class ChecksumError(Exception):
    """A downloaded file is not the pinned one."""


def download_model(source: ModelSource, progress: Progress, output_directory: Path | None = None) -> Path:
    """Download and verify the files of `source`, and return their directory.

    Without `output_directory` they go to the hub's cache, where a file that is present causes no request.
    """
    with _translate_hub_errors(source):
        paths = [_download_with_retries(source, name, progress, output_directory) for name in source.sha256_by_file]
    directory = paths[0].parent
    if output_directory is None:
        # The client does not resume from, or remove, the partial file of a process that was killed.
        for partial_file in directory.parents[1].glob("blobs/*.incomplete"):
            partial_file.unlink(missing_ok=True)
    return directory


def probe_hub(source: ModelSource) -> None:
    """Raise `DownloadError` unless the hub answers one request for `source` promptly. Nothing is retried."""
    with _translate_hub_errors(source):
        _fetch_etag(source, next(iter(source.sha256_by_file)), timeout_seconds=PROBE_TIMEOUT_SECONDS)


def compute_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _download_with_retries(source: ModelSource, name: str, progress: Progress, output_directory: Path | None) -> Path:
    from huggingface_hub.errors import HfHubHTTPError

    force_download = False
    for attempt_number in range(1, MAX_ATTEMPTS):
        try:
            return _download_file(source, name, progress, output_directory, force_download)
        except ChecksumError:
            force_download = True  # Otherwise the client could copy the same bytes from its cache.
        except HfHubHTTPError as error:
            if not error.response.is_server_error:
                raise
            time.sleep(RETRY_DELAY_SECONDS * attempt_number)
    return _download_file(source, name, progress, output_directory, force_download)


def _download_file(
    source: ModelSource, name: str, progress: Progress, output_directory: Path | None, force_download: bool
) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        location = hf_hub_download(
            source.repository,
            name,
            revision=source.revision,
            local_dir=output_directory,
            force_download=force_download,
            token=False,
            tqdm_class=_create_progress_class(f"Downloading {source.title}", progress),
        )
    except OSError as error:
        if str(error).startswith("Consistency check failed"):  # The client has no exception type for a wrong size.
            raise ChecksumError(name) from error
        raise
    path = Path(location)
    _verify_file(source, name, path)
    return path


def _verify_file(source: ModelSource, name: str, path: Path) -> None:
    """Delete `path` and raise `ChecksumError` unless it has the pinned checksum, or else the hub's own."""
    expected = source.sha256_by_file[name] or _fetch_etag(source, name, retry=True)
    # The hub's ETag is the SHA-256 of a large file, and Git's blob ID of a small one.
    is_sha256 = len(expected) == 64
    actual = compute_sha256(path) if is_sha256 else _compute_git_blob_id(path)
    if actual != expected:
        path.resolve().unlink()  # In the hub's cache, `path` links to a blob.
        path.unlink(missing_ok=True)
        raise ChecksumError(name)


def _compute_git_blob_id(path: Path) -> str:
    header = f"blob {path.stat().st_size}\0".encode()
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.sha1(header)).hexdigest()


def _fetch_etag(source: ModelSource, name: str, *, timeout_seconds: float = 10, retry: bool = False) -> str:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import FileMetadataError

    url = hf_hub_url(source.repository, name, revision=source.revision)
    metadata = get_hf_file_metadata(url, token=False, timeout=timeout_seconds, retry_on_errors=retry)
    if not metadata.etag or not metadata.commit_hash:
        raise FileMetadataError(url)
    return metadata.etag


def _create_progress_class(task: str, progress: Progress) -> Any:
    """Return a tqdm class that draws nothing and reports to `progress`."""
    from tqdm import tqdm

    class ProgressAdapter(tqdm):  # type: ignore[type-arg]
        def __init__(self, **options: Any) -> None:
            super().__init__(total=options.get("total"), initial=options.get("initial", 0), disable=True)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            progress(task, self.n, self.total)

    return ProgressAdapter


@contextmanager
def _translate_hub_errors(source: ModelSource) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The client raises its own errors, its HTTP library's and the system's.
        prefix = f"{source.title} could not be downloaded from {source.repository}"
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS):
            raise ModelError(f"{prefix}: {error.strerror}.") from error
        failure = _classify_failure(error)
        logger.warning("Download of %s failed: %s", source.repository, failure.name, exc_info=error)
        raise DownloadError(f"{prefix}: {failure}.", failure) from error


def _classify_failure(error: BaseException) -> DownloadFailure:
    """Return the cause of `error`, or of the first exception in its chain that has a known one."""
    import httpx2
    from huggingface_hub.errors import FileMetadataError, HfHubHTTPError, OfflineModeIsEnabled

    match error:
        case ChecksumError():
            return DownloadFailure.WRONG_CHECKSUM
        case OfflineModeIsEnabled():
            return DownloadFailure.OFFLINE_MODE
        case FileMetadataError():
            return DownloadFailure.INTERCEPTED
        case HfHubHTTPError():
            return _classify_status(error.response.status_code)
        case httpx2.ProxyError():
            return DownloadFailure.PROXY
        case httpx2.TimeoutException():
            return DownloadFailure.TIMEOUT
        case httpx2.ConnectError() if "certificate" in str(error).lower():
            return DownloadFailure.CERTIFICATE
    if error.__cause__ and not isinstance(error, httpx2.TransportError):
        return _classify_failure(error.__cause__)
    if _is_proxy_configured():  # The only connection that this machine then opens is the one to the proxy.
        return DownloadFailure.PROXY
    return DownloadFailure.NO_CONNECTION if isinstance(error, httpx2.TransportError) else DownloadFailure.UNEXPECTED


def _classify_status(status_code: int) -> DownloadFailure:
    if status_code == HTTPStatus.NOT_FOUND:
        return DownloadFailure.NOT_FOUND
    if status_code == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
        return DownloadFailure.PROXY
    if status_code in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS) or status_code >= 500:
        return DownloadFailure.SERVER_BUSY
    return DownloadFailure.FORBIDDEN


def _is_proxy_configured() -> bool:
    from urllib.request import getproxies

    return bool(getproxies().keys() & {"all", "http", "https"})
