"""Concatenates the consecutive files of one recording."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from minutary_engine.arrays import Floats
from minutary_engine.audio import MAX_RECORDING_SECONDS, SAMPLE_RATE
from minutary_engine.audio.decoding import AudioFile, regroup_into_blocks
from minutary_engine.errors import AudioError
from minutary_engine.transcript import Seconds


class AudioParts:
    """Reads like one `AudioFile`. The parts keep their channels only if they all have the same number."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._files = [AudioFile(path) for path in paths]
        channel_counts = {file.channel_count for file in self._files}
        self.channel_count = channel_counts.pop() if len(channel_counts) == 1 else 1
        stated_seconds = sum(file.duration or 0 for file in self._files)
        self._check_duration(stated_seconds)
        self.duration: Seconds | None = stated_seconds if all(file.duration for file in self._files) else None

    @property
    def is_damaged(self) -> bool:
        return any(file.is_damaged for file in self._files)

    def read_channel_blocks(self) -> Iterator[Floats]:
        """Yield blocks [channels, samples]."""
        return regroup_into_blocks(self._read_parts())

    def _read_parts(self) -> Iterator[Floats]:
        sample_count = 0
        for file in self._files:
            is_downmixed = file.channel_count != self.channel_count
            for block in (samples[None] for samples in file) if is_downmixed else file.read_channel_blocks():
                sample_count += block.shape[1]
                self._check_duration(sample_count / SAMPLE_RATE)
                yield block

    def _check_duration(self, seconds: Seconds) -> None:
        if seconds > MAX_RECORDING_SECONDS:
            raise AudioError(
                f"{self._files[0].path} and its other parts are longer than the limit of "
                f"{MAX_RECORDING_SECONDS // 3600} hours."
            )
