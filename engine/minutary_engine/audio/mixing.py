"""Mixes channels down to mono, without letting one cancel or echo another."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from minutary_engine.arrays import Floats
from minutary_engine.audio.alignment import align_channels


@dataclass(frozen=True, slots=True)
class DownmixConfig:
    min_polarity_correlation: float = 0.3  # A weaker correlation with the mixture leaves a channel's polarity as it is.


DOWNMIX_CONFIG = DownmixConfig()


def downmix_blocks(blocks: Iterable[Floats], channel_count: int) -> Iterator[Floats]:
    """Yield the mono mix of each block [channels, samples]. This reads ahead, so it does not suit live audio."""
    return map(Downmixer().mix_channels, align_channels(blocks, channel_count) if channel_count > 1 else blocks)


class Downmixer:
    """Averages the channels of consecutive blocks, inverting any channel that is wired with reversed polarity."""

    def __init__(self) -> None:
        self._smoothed_correlations: dict[int, float] = defaultdict(float)
        self._polarities: dict[int, int] = defaultdict(lambda: 1)

    def mix_channels(self, channels: Floats) -> Floats:
        """[channels, samples] -> [samples]"""
        mixture = np.zeros(channels.shape[1], np.float32)
        for index, channel in enumerate(channels):
            self._update_polarity(index, channel, mixture)
            mixture += self._polarities[index] * channel
        return mixture / np.float32(len(channels))

    def _update_polarity(self, index: int, channel: Floats, mixture: Floats) -> None:
        norm_product = float(np.sqrt(np.square(mixture).sum() * np.square(channel).sum()))
        if not norm_product:
            return
        correlation = float((mixture * channel).sum()) / norm_product
        smoothed_correlation = (self._smoothed_correlations[index] + correlation) / 2
        self._smoothed_correlations[index] = smoothed_correlation
        if abs(smoothed_correlation) > DOWNMIX_CONFIG.min_polarity_correlation:
            self._polarities[index] = 1 if smoothed_correlation > 0 else -1
