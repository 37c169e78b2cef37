"""Writes the library's own copy of a recording while it is being decoded."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from minutary_app.library.meetings import Library
from minutary_engine.arrays import Floats
from minutary_engine.audio.encoding import open_flac_writer
from minutary_engine.tracks.source import TrackSource


@contextmanager
def copy_tracks_to_library(source: TrackSource, library: Library) -> Iterator[tuple[list[Path], Iterator[Floats]]]:
    """Yield the paths of new library tracks, and the blocks [tracks, samples] of `source`.

    The tracks are complete once the blocks are exhausted. They are deleted on exit unless a meeting refers to them.
    """
    with ExitStack() as reservations, ExitStack() as writers:
        track_paths = [reservations.enter_context(library.tracks.create_track()) for _ in source.layout.names]
        append_functions = [writers.enter_context(open_flac_writer(path)) for path in track_paths]

        def copy_blocks() -> Iterator[Floats]:
            for block in source:
                for append_samples, samples in zip(append_functions, block, strict=True):
                    append_samples(samples)
                yield block
            writers.close()

        yield track_paths, copy_blocks()
