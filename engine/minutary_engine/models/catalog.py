"""Finds each model: in the user's directory, then in Minutary's cache, then on the hub."""

import json
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from minutary_engine.durability import sync_file
from minutary_engine.errors import ModelError
from minutary_engine.models.download import DownloadError, DownloadFailure, compute_sha256, download_model, probe_hub
from minutary_engine.models.sources import PARAKEET, SMOLLM3, SOURCES_BY_ROLE, SPEAKER_MODEL_ROLES, ModelRole
from minutary_engine.models.versions import (
    compute_decoder_graph_hash,
    compute_parakeet_graphs_hash,
    format_versioned_name,
    identify_directory,
)
from minutary_engine.progress import Progress, ignore_progress

PARAKEET_GRAPHS_PREFIX = "parakeet-tdt-0.6b-v3-int8"
PARAKEET_GRAPHS_NAME = f"{PARAKEET_GRAPHS_PREFIX}-{compute_parakeet_graphs_hash()}"
WRITER_GRAPH_PREFIX = "smollm3-3b-int8"
USER_WRITER_GRAPH_PREFIX = "user-minutes-int8"
MANIFEST_NAME = "sha256.json"
REFUSAL_COOLDOWN_SECONDS = 3600  # How long a refusal by the hub keeps later starts from asking again.


@dataclass(frozen=True, slots=True)
class InstalledModel:
    """A model on disk. `path` is a file or a directory."""

    name: str
    path: Path

    def compute_tag(self) -> str:
        """Return `name` with a prefix of the file's SHA-256, which distinguishes files of the same name."""
        return format_versioned_name(self.name, self.path)


@dataclass(frozen=True, slots=True)
class FileChecksum:
    """`actual` is None if the file is missing, and `expected` is None if no checksum is known for it."""

    path: Path
    actual: str | None
    expected: str | None

    @property
    def is_corrupt(self) -> bool:
        return self.expected is not None and self.actual != self.expected


@dataclass(frozen=True, slots=True)
class ModelCatalog:
    """`user_directory` has the user's own models; `cache_directory` has those that are downloaded and quantized."""

    user_directory: Path | None
    cache_directory: Path

    @staticmethod
    def from_environment(user_directory: str | None = None) -> ModelCatalog:
        """Create the default catalog. `MINUTARY_MODELS` takes precedence over `user_directory`."""
        user_directory = os.environ.get("MINUTARY_MODELS") or user_directory
        if user_directory and not Path(user_directory).is_dir():
            raise ModelError(f"The folder of models, {user_directory}, does not exist.")
        cache_directory = os.environ.get("MINUTARY_CACHE") or user_cache_path("minutary", appauthor=False)
        return ModelCatalog(Path(user_directory) if user_directory else None, Path(cache_directory))

    def find_model(self, role: ModelRole) -> InstalledModel | None:
        """Return the model for `role` if it is installed. A cached speaker model must have its pinned checksum."""
        if user_model := self._find_user_model(role):
            return user_model
        model = self._locate_cached_model(role)
        if not model.path.exists():
            return None
        if role in SPEAKER_MODEL_ROLES and self._is_cached_model_corrupt(role):  # These are small enough to hash.
            return None
        return model

    def install_model(self, role: ModelRole, progress: Progress = ignore_progress) -> InstalledModel:
        """Return the model for `role`, downloading and preparing it unless it is installed."""
        if model := self.find_model(role):
            return model
        if role == ModelRole.RECOGNIZER:
            self._populate_cache(role, partial(self._quantize_parakeet, progress))
            self._remove_outdated_graphs(PARAKEET_GRAPHS_PREFIX, role)
        elif role == ModelRole.WRITER:
            return self.prepare_writer(progress)
        else:
            self._populate_cache(role, partial(self._download_files, role, progress))
        return self._locate_cached_model(role)

    def prepare_writer(self, progress: Progress = ignore_progress) -> InstalledModel:
        """Return the quantized graph of the user's minutes model, or else of the default one, making it if needed."""
        role = ModelRole.WRITER
        if not self._locate_cache_entry(role).exists():
            self._populate_cache(role, partial(self._quantize_writer, progress))
            self._remove_outdated_graphs(self._locate_cache_entry(role).name.rpartition("-")[0], role)
        return self._locate_cached_model(role)

    def install_optional_model(self, role: ModelRole, progress: Progress = ignore_progress) -> InstalledModel | None:
        """Like `install_model`, but return None if the hub does not deliver.

        After a failure, each later call first sends one quick probe, so that an offline machine does not wait for the
        client's retries at every start. After a refusal, nothing is sent for `REFUSAL_COOLDOWN_SECONDS`.
        """
        if model := self.find_model(role):
            return model
        failure_path = self._locate_failure_record(role)
        previous_failure = self.get_last_failure(role)
        if previous_failure in (DownloadFailure.FORBIDDEN, DownloadFailure.NOT_FOUND):
            failure_age_seconds = abs(time.time() - failure_path.stat().st_mtime)
            if failure_age_seconds < REFUSAL_COOLDOWN_SECONDS:
                return None
        try:
            if previous_failure:
                probe_hub(SOURCES_BY_ROLE[role])
            return self.install_model(role, progress)
        except DownloadError as error:
            self.record_failure(role, error.failure or DownloadFailure.NO_CONNECTION)
            return None

    def repair_model(self, role: ModelRole, progress: Progress = ignore_progress) -> InstalledModel:
        """Like `install_model`, but first discard a cached copy whose checksums are wrong."""
        with self._lock_cache():
            if self._is_cached_model_corrupt(role):
                shutil.rmtree(self._locate_cache_entry(role), ignore_errors=True)
        return self.install_model(role, progress)

    def fetch_parakeet_checkpoint(self, progress: Progress = ignore_progress) -> Path:
        """Return the directory of Parakeet's published float weights, downloading them if necessary."""
        if self.user_directory and (self.user_directory / "parakeet").is_dir():
            return self.user_directory / "parakeet"
        return download_model(PARAKEET, progress)

    def compute_checksums(self, role: ModelRole) -> list[FileChecksum]:
        """Hash the files of the model for `role`, whether or not it is usable. The list is empty if there is none."""
        if user_model := self._find_user_model(role):
            return _compare_checksums(user_model.path, {})
        return self._compute_cached_checksums(role)

    def get_last_failure(self, role: ModelRole) -> DownloadFailure | None:
        """Return why the last automatic download for `role` failed."""
        with suppress(OSError, KeyError, ValueError):
            return DownloadFailure[self._locate_failure_record(role).read_text(encoding="ascii")]
        return None

    def record_failure(self, role: ModelRole, failure: DownloadFailure) -> None:
        with suppress(OSError):  # Without the record, the next start only retries for longer.
            self._locate_failure_record(role).write_text(failure.name, encoding="ascii")

    def _find_user_model(self, role: ModelRole) -> InstalledModel | None:
        if role == ModelRole.RECOGNIZER or self.user_directory is None:
            return None
        name = f"{role}.onnx" if role in SPEAKER_MODEL_ROLES else str(role)
        path = self.user_directory / name
        return InstalledModel(name, path) if path.exists() else None

    def _locate_cache_entry(self, role: ModelRole) -> Path:
        if role == ModelRole.WRITER:
            user_model = self._find_user_model(role)
            prefix = USER_WRITER_GRAPH_PREFIX if user_model else WRITER_GRAPH_PREFIX
            checkpoint_id = identify_directory(user_model.path) if user_model else SMOLLM3.revision
            return self.cache_directory / f"{prefix}-{compute_decoder_graph_hash(checkpoint_id)}"
        return self.cache_directory / (PARAKEET_GRAPHS_NAME if role == ModelRole.RECOGNIZER else role)

    def _locate_cached_model(self, role: ModelRole) -> InstalledModel:
        source = SOURCES_BY_ROLE[role]
        directory = self._locate_cache_entry(role)
        if role in SPEAKER_MODEL_ROLES:
            [file_name] = source.sha256_by_file
            return InstalledModel(f"{source.repository}/{file_name}", directory / f"{role}.onnx")
        return InstalledModel(f"{source.repository} (int8)", directory)

    def _locate_failure_record(self, role: ModelRole) -> Path:
        return self.cache_directory / f"{role}.failure"

    def _compute_cached_checksums(self, role: ModelRole) -> list[FileChecksum]:
        path = self._locate_cached_model(role).path
        if not path.exists():
            return []
        if role in SPEAKER_MODEL_ROLES:
            [pinned_sha256] = SOURCES_BY_ROLE[role].sha256_by_file.values()
            return [FileChecksum(path, compute_sha256(path), pinned_sha256)]
        try:
            manifest = json.loads((path / MANIFEST_NAME).read_bytes())
        except OSError, ValueError:
            manifest = {}
        return _compare_checksums(path, manifest)

    def _is_cached_model_corrupt(self, role: ModelRole) -> bool:
        return any(checksum.is_corrupt for checksum in self._compute_cached_checksums(role))

    def _download_files(self, role: ModelRole, progress: Progress, output_directory: Path) -> None:
        source = SOURCES_BY_ROLE[role]
        download_model(source, progress, output_directory)
        shutil.rmtree(output_directory / ".cache")  # The client's bookkeeping.
        if role in SPEAKER_MODEL_ROLES:
            [file_name] = source.sha256_by_file
            (output_directory / file_name).replace(output_directory / f"{role}.onnx")

    def _quantize_parakeet(self, progress: Progress, output_directory: Path) -> None:
        from safetensors import SafetensorError

        from minutary_engine.models.parakeet_graphs import write_graphs  # Slow to import, and needed only once.

        checkpoint = self.fetch_parakeet_checkpoint(progress)
        try:
            write_graphs(checkpoint, output_directory, lambda fraction: progress("Preparing Parakeet", fraction, 1))
        except (SafetensorError, FileNotFoundError, KeyError, ValueError) as error:
            raise ModelError(f"{checkpoint} does not hold a whole copy of {PARAKEET.repository}.") from error

    def _quantize_writer(self, progress: Progress, output_directory: Path) -> None:
        from safetensors import SafetensorError

        from minutary_engine.models.decoder_graph import write_decoder_graph  # Slow to import, and needed only once.

        user_model = self._find_user_model(ModelRole.WRITER)
        checkpoint = user_model.path if user_model else download_model(SMOLLM3, progress)
        try:
            write_decoder_graph(
                checkpoint, output_directory, lambda fraction: progress("Preparing the minutes model", fraction, 1)
            )
        except (SafetensorError, FileNotFoundError, KeyError, ValueError) as error:
            raise ModelError(
                f"{checkpoint} needs config.json, tokenizer.json and all .safetensors files of one language model."
            ) from error

    def _remove_outdated_graphs(self, prefix: str, role: ModelRole) -> None:
        with self._lock_cache():
            for directory in self.cache_directory.glob(f"{prefix}-*"):
                if directory != self._locate_cache_entry(role):
                    shutil.rmtree(directory, ignore_errors=True)

    def _populate_cache(self, role: ModelRole, write_files: Callable[[Path], None]) -> None:
        """Have `write_files` fill a staging directory, and rename that into place once it is complete and on disk."""
        directory = self._locate_cache_entry(role)
        staging_directory = directory.with_name(f"{directory.name}.draft")
        with self._lock_cache():
            if directory.exists() and self.find_model(role):  # Another process installed it during the wait.
                return
            shutil.rmtree(staging_directory, ignore_errors=True)  # A killed process leaves one behind.
            try:
                staging_directory.mkdir()
                write_files(staging_directory)
                manifest = {path.name: compute_sha256(path) for path in staging_directory.iterdir()}
                (staging_directory / MANIFEST_NAME).write_text(json.dumps(manifest, indent=1), encoding="utf-8")
                for path in staging_directory.iterdir():
                    with path.open("r+b") as file:
                        sync_file(file)
                shutil.rmtree(directory, ignore_errors=True)
                staging_directory.replace(directory)
                self._locate_failure_record(role).unlink(missing_ok=True)
            finally:
                shutil.rmtree(staging_directory, ignore_errors=True)

    @contextmanager
    def _lock_cache(self) -> Iterator[None]:
        try:
            self.cache_directory.mkdir(parents=True, exist_ok=True)
            with FileLock(self.cache_directory / "lock"):
                yield
        except OSError as error:
            cause = error.strerror or error
            raise ModelError(f"Models cannot be saved in {self.cache_directory}: {cause}.") from error


def _compare_checksums(path: Path, manifest: dict[str, str]) -> list[FileChecksum]:
    """Hash the file `path`, or each file in the directory `path` and each that `manifest` lists."""
    if path.is_file():
        return [FileChecksum(path, compute_sha256(path), None)]
    present_names = {file.name for file in path.iterdir() if file.is_file()} - {MANIFEST_NAME}
    checksums = []
    for name in sorted(present_names | manifest.keys()):
        actual = compute_sha256(path / name) if name in present_names else None
        checksums.append(FileChecksum(path / name, actual, manifest.get(name)))
    return checksums
