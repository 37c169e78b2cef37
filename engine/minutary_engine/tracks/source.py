"""Reads a meeting's tracks from one file, from its consecutive parts, or from a file for each track."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

import numpy as np

from minutary_engine.arrays import Floats
from minutary_engine.audio.decoding import AudioFile, stack_channels
from minutary_engine.audio.mixing import downmix_blocks
from minutary_engine.audio.parts import AudioParts
from minutary_engine.errors import AudioError
from minutary_engine.tracks.channels import analyze_channels
from minutary_engine.tracks.layout import MONO_LAYOUT, TrackLayout
from minutary_engine.tracks.zoom import parse_participant_name

MAX_TRACK_COUNT = 16


class TrackSource:
    """Iterating yields blocks [tracks, samples]. One file has several tracks if its channels carry different people.

    Each of `paths` is a track. With `are_parts`, they are instead concatenated and treated as one file.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        layout: TrackLayout | None = None,
        *,
        speaker_count: int | None = None,
        are_parts: bool = False,
    ) -> None:
        if len(paths) > MAX_TRACK_COUNT and not are_parts:
            raise AudioError(f"A meeting has at most {MAX_TRACK_COUNT} tracks.")
        self._paths = paths
        self._files: Sequence[AudioFile | AudioParts] = [AudioParts(paths)] if are_parts else [*map(AudioFile, paths)]
        self._are_channels_tracks = False
        self.name = paths[0].name
        self.duration = max(file.duration or 0 for file in self._files) or None
        self.layout = layout or self._detect_layout(speaker_count)

    @property
    def is_damaged(self) -> bool:
        return any(file.is_damaged for file in self._files)

    def __iter__(self) -> Iterator[Floats]:
        if self._are_channels_tracks:
            return self._files[0].read_channel_blocks()
        return self._read_files_as_tracks()

    def _detect_layout(self, speaker_count: int | None) -> TrackLayout:
        if len(self._files) > 1:
            analysis = analyze_channels(self._read_files_as_tracks(), len(self._files))
            return TrackLayout(tuple(map(parse_participant_name, self._paths)), levels=analysis.speech_levels_db)
        channel_count = self._files[0].channel_count
        if not 1 < channel_count <= MAX_TRACK_COUNT:
            return MONO_LAYOUT
        analysis = analyze_channels(self._files[0].read_channel_blocks(), channel_count)
        if not 1 < analysis.speaker_channel_count <= (speaker_count or MAX_TRACK_COUNT):
            return MONO_LAYOUT
        # Every channel is a track: its speaker may talk only at the same time as others, or after the analyzed part.
        self._are_channels_tracks = True
        return TrackLayout((None,) * channel_count, levels=analysis.speech_levels_db)

    def _read_files_as_tracks(self) -> Iterator[Floats]:
        mono_streams = [downmix_blocks(file.read_channel_blocks(), file.channel_count) for file in self._files]
        for blocks in zip_longest(*mono_streams, fillvalue=np.zeros(0, np.float32)):
            yield stack_channels([block[None] for block in blocks])
