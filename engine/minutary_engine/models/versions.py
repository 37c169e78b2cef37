"""Content hashes that identify models and code, in place of version numbers that someone has to remember to raise.

Source files are hashed too, so a frozen build must ship the engine's .py files.
"""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from minutary_assets import LANGUAGE_HEAD_PATH, PRUNED_NEURONS_PATH
from minutary_engine.models.sources import PARAKEET

SHORT_HASH_LENGTH = 12
ENGINE_DIRECTORY = Path(__file__).parents[1]
GRAPH_SOURCE_NAMES = ("graph.py", "parakeet_graphs.py", "parakeet_weights.py")
DECODER_SOURCE_NAMES = ("graph.py", "decoder_graph.py", "decoder_shape.py")


def compute_short_hash(paths: Iterable[Path], salt: str = "") -> str:
    """Return a prefix of the SHA-256 of `salt` and the files' contents."""
    digest = hashlib.sha256(salt.encode())
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()[:SHORT_HASH_LENGTH]


def format_versioned_name(name: str, *weight_paths: Path) -> str:
    """Return `name` with the hash of a model's files, which distinguishes models of the same name."""
    return f"{name} ({compute_short_hash(weight_paths)})"


def compute_parakeet_graphs_hash() -> str:
    """Hash all that determines the prepared graphs: the code that builds them, the pruning, and the checkpoint."""
    source_paths = [ENGINE_DIRECTORY / "models" / name for name in GRAPH_SOURCE_NAMES]
    return compute_short_hash([*source_paths, PRUNED_NEURONS_PATH], PARAKEET.revision)


def compute_decoder_graph_hash(checkpoint_id: str) -> str:
    """Hash the code that builds a decoder's graph, with the identifier of its checkpoint."""
    return compute_short_hash([ENGINE_DIRECTORY / "models" / name for name in DECODER_SOURCE_NAMES], checkpoint_id)


def identify_directory(directory: Path) -> str:
    """Return the names, sizes and modification times of the files in `directory`, whose contents are slow to hash."""
    return str([(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in sorted(directory.iterdir())])


@cache
def compute_engine_hash() -> str:
    """Hash the engine's code, and those of its assets that no name in a transcript's `models` identifies."""
    return compute_short_hash([*sorted(ENGINE_DIRECTORY.rglob("*.py")), PRUNED_NEURONS_PATH, LANGUAGE_HEAD_PATH])
