"""Writes a stream of samples as FLAC."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import av

from minutary_engine.arrays import Floats, convert_to_pcm16
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.durability import sync_file


@contextmanager
def open_flac_writer(path: Path) -> Iterator[Callable[[Floats], None]]:
    """Yield a function that appends samples to `path`. The file is complete and on disk when the block exits."""
    with path.open("wb") as file:
        with av.open(file, "w", format="flac") as container:
            stream = container.add_stream("flac", rate=SAMPLE_RATE, layout="mono", format="s16")

            def append_samples(samples: Floats) -> None:
                frame = av.AudioFrame.from_ndarray(convert_to_pcm16(samples)[None], "s16", "mono")
                frame.sample_rate = SAMPLE_RATE
                container.mux(stream.encode(frame))

            yield append_samples
            container.mux(stream.encode(None))
        sync_file(file)
