"""Writes a meeting's audio as one FLAC file."""

import filecmp
from collections.abc import Sequence
from pathlib import Path

from minutary_app.export.errors import ExportError
from minutary_app.files import write_atomically
from minutary_app.playback import mix_sources
from minutary_engine.audio.encoding import open_flac_writer

BLOCK_SAMPLES = 100_000


def write_mixed_flac(track_paths: Sequence[Path], output_path: Path) -> None:
    """Raise `ExportError` if `output_path` holds anything but this same export: it may be an original recording."""
    with write_atomically(output_path, overwrite=True) as temporary_path:
        with open_flac_writer(temporary_path) as write:
            for block in mix_sources(track_paths, 0, BLOCK_SAMPLES):
                write(block)
        if output_path.exists() and not filecmp.cmp(temporary_path, output_path, shallow=False):
            raise ExportError(
                f"{output_path} may be an original recording and is never replaced; export to another directory."
            )
