"""Saves each window's result to a file, so that a job that was killed resumes where it stopped.

The file is a header followed by pickled (key, result) pairs. It holds embeddings of everyone who spoke, so its owner
deletes it when the job ends.
"""

import hashlib
import pickle
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import BinaryIO

from minutary_engine.audio.windows import Window
from minutary_engine.backends.cascade.window import ProcessWindow, WindowResult
from minutary_engine.models.versions import compute_engine_hash


@contextmanager
def cache_window_results(process_window: ProcessWindow, path: Path | None, settings: object) -> Iterator[ProcessWindow]:
    """Yield `process_window`, skipping the windows that `path` has with the same audio and `repr(settings)`."""
    if path is None:
        yield process_window
        return
    path.touch(0o600)
    write_lock = Lock()
    with path.open("r+b") as file:
        offsets_by_key = _index_and_repair(file)

        def load_or_process_window(window: Window) -> WindowResult:
            key = _compute_window_key(window, settings)
            if key in offsets_by_key:
                with path.open("rb") as reader:
                    reader.seek(offsets_by_key[key])
                    return pickle.load(reader)[1]
            result = process_window(window)
            with write_lock:
                pickle.dump((key, result), file)
                file.flush()
            return result

        yield load_or_process_window


def _index_and_repair(file: BinaryIO) -> dict[bytes, int]:
    """Return the offset of each complete entry, and leave `file` truncated and positioned after the last one.

    A file that another version of the engine wrote is emptied without being unpickled.
    """
    header = f"Minutary checkpoint {compute_engine_hash()}\n".encode()
    if file.read(len(header)) != header:
        file.seek(0)
        file.truncate()
        file.write(header)
        return {}
    offsets_by_key = {}
    end_offset = file.tell()
    with suppress(Exception):  # The last entry may be incomplete, and pickle fails on that in many ways.
        while True:
            key, _ = pickle.load(file)
            offsets_by_key[key] = end_offset
            end_offset = file.tell()
    file.seek(end_offset)
    file.truncate()
    return offsets_by_key


def _compute_window_key(window: Window, settings: object) -> bytes:
    digest = hashlib.sha256(repr((settings, window.start, window.end)).encode())
    digest.update(window.audio.frame_indices.tobytes())
    digest.update(window.audio.samples.tobytes())
    return digest.digest()
