"""Writes a WAV file that stays valid if the process is killed."""

import time
import wave
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from minutary_app.recording.config import SESSION_CONFIG
from minutary_engine.arrays import Floats, convert_to_pcm16
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.durability import sync_file
from minutary_engine.errors import MinutaryError

BYTES_PER_SAMPLE = 2


@contextmanager
def open_wav_writer(path: Path) -> Iterator[Callable[[Floats], None]]:
    """Yield a function that appends mono samples to `path` and updates the header."""
    with path.open("wb", buffering=0) as file, wave.open(file, "wb") as wav_file:
        wav_file.setnchannels(1)
        wav_file.setsampwidth(BYTES_PER_SAMPLE)
        wav_file.setframerate(SAMPLE_RATE)
        wav_file.writeframes(b"")  # Writes the header.
        last_sync_time = 0.0

        def write_samples(samples: Floats) -> None:
            nonlocal last_sync_time
            try:
                wav_file.writeframes(convert_to_pcm16(samples).tobytes())
                if time.monotonic() - last_sync_time > SESSION_CONFIG.sync_interval_seconds:
                    last_sync_time = time.monotonic()
                    sync_file(file)
            except OSError as error:
                raise MinutaryError(f"The recording was stopped and saved up to here: {error.strerror}.") from error

        yield write_samples
        sync_file(file)
