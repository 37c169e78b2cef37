"""The array types that the stages exchange, and basic operations on them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Bools = NDArray[np.bool_]
type Span = tuple[int, int]
"""A start index and an exclusive end index."""


def normalize_l2(vectors: Floats) -> Floats:
    """Scale the last axis to unit length. A zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def find_true_spans(mask: Bools) -> list[Span]:
    """Return the span of each maximal sequence of true values."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def convert_to_pcm16(samples: Floats) -> NDArray[np.int16]:
    return np.clip(np.rint(samples * 32768), -32768, 32767).astype(np.int16)
