"""Removes from each track the echo and bleed of the others, so that each utterance appears once."""

from collections.abc import Iterable, Iterator

import numpy as np

from minutary_engine.arrays import Floats
from minutary_engine.tracks.bleed import BleedGate
from minutary_engine.tracks.echo import STFT_HOP_SAMPLES, EchoCanceller
from minutary_engine.tracks.layout import TrackLayout

# A block is processed with context on both sides. Each length is a whole number of STFT frames and of mel frames.
BLOCK_SAMPLES = 30 * STFT_HOP_SAMPLES
LEFT_CONTEXT_SAMPLES = 20 * STFT_HOP_SAMPLES
RIGHT_CONTEXT_SAMPLES = 5 * STFT_HOP_SAMPLES
PADDED_BLOCK_SAMPLES = LEFT_CONTEXT_SAMPLES + BLOCK_SAMPLES + RIGHT_CONTEXT_SAMPLES


class TrackIsolator:
    """Takes and returns [tracks, samples], with a latency of about half a second."""

    def __init__(self, layout: TrackLayout) -> None:
        self._layout = layout
        self._echo_canceller = EchoCanceller()
        self._bleed_gate = BleedGate(layout.levels)
        self._buffer: Floats = np.zeros((len(layout), LEFT_CONTEXT_SAMPLES), np.float32)

    def feed(self, tracks: Floats) -> Floats:
        if not (self._layout.call or self._layout.levels):
            return tracks
        self._buffer = np.concatenate([self._buffer, tracks], axis=1, dtype=np.float32)
        blocks = [tracks[:, :0]]
        while self._buffer.shape[1] >= PADDED_BLOCK_SAMPLES:
            padded_block = self._isolate_block(self._buffer[:, :PADDED_BLOCK_SAMPLES])
            blocks.append(padded_block[:, LEFT_CONTEXT_SAMPLES:-RIGHT_CONTEXT_SAMPLES])
            self._buffer = self._buffer[:, BLOCK_SAMPLES:]
        return np.concatenate(blocks, axis=1, dtype=np.float32)

    def finish(self) -> Floats:
        remaining_sample_count = self._buffer.shape[1] - LEFT_CONTEXT_SAMPLES
        silence = np.zeros((len(self._layout), BLOCK_SAMPLES + RIGHT_CONTEXT_SAMPLES), np.float32)
        return self.feed(silence)[:, :remaining_sample_count]

    def _isolate_block(self, tracks: Floats) -> Floats:
        if not self._layout.call:
            return self._bleed_gate.mute_bleed(tracks)
        first_frame = LEFT_CONTEXT_SAMPLES // STFT_HOP_SAMPLES
        new_frames = slice(first_frame, first_frame + BLOCK_SAMPLES // STFT_HOP_SAMPLES)
        microphone = self._echo_canceller.cancel_echo(tracks[0], tracks[1], new_frames)
        return np.stack([microphone, tracks[1]])


def isolate_tracks(blocks: Iterable[Floats], layout: TrackLayout) -> Iterator[Floats]:
    isolator = TrackIsolator(layout)
    yield from map(isolator.feed, blocks)
    yield isolator.finish()
