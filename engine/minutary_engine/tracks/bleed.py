"""Mutes a microphone while it picks up only the speakers of other microphones."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from minutary_engine.arrays import Bools, Floats
from minutary_engine.audio import MEL_FRAME_SAMPLES
from minutary_engine.audio.loudness import compute_frame_levels_db


@dataclass(frozen=True, slots=True)
class BleedGateConfig:
    """When a microphone is muted. Levels are relative to each track's own speech level."""

    min_bleed_attenuation_db: float = 11  # A track this far below the loudest one picks up only someone else.
    min_speech_level_db: float = -22
    smoothing_mel_frames: int = 12
    # A loud voice reverberates in the other microphones after it stops, so its level is held for a while.
    peak_hold_mel_frames: int = 25
    peak_hold_shift_mel_frames: int = 8
    gate_hold_mel_frames: int = 31

    # Where bleed is known to be weaker, a track is muted only up to this margin above it, so soft speech passes.
    bleed_margin_db: float = 12
    # Bleed is measured in blocks in which one track is the loudest, and above this level, for so many frames.
    min_source_level_db: float = -10
    min_source_mel_frames: int = 20
    measurement_count_range: tuple[int, int] = (3, 50)  # Before the estimate is used, and that are kept.
    attenuation_percentile: float = 25


BLEED_GATE_CONFIG = BleedGateConfig()


class BleedGate:
    """Learns over consecutive, overlapping blocks how much each track bleeds into the others."""

    def __init__(self, speech_levels_db: tuple[float, ...]) -> None:
        self._speech_levels_db = np.array(speech_levels_db)
        track_count = len(speech_levels_db)
        # For each source track, the recent measurements [tracks] of its attenuation in the others.
        max_count = BLEED_GATE_CONFIG.measurement_count_range[1]
        self._measurements_db = [deque[Floats](maxlen=max_count) for _ in range(track_count)]
        # [source tracks, tracks]: how far below the source a track must be to be muted.
        self._thresholds_db = np.full((track_count, track_count), BLEED_GATE_CONFIG.min_bleed_attenuation_db, float)

    def mute_bleed(self, tracks: Floats) -> Floats:
        """Mute each of `tracks` [tracks, samples] wherever it is much quieter than another."""
        config = BLEED_GATE_CONFIG
        frame_power = 10 ** (np.stack([compute_frame_levels_db(track) for track in tracks]) / 10)
        smoothed_power = uniform_filter1d(frame_power, config.smoothing_mel_frames, axis=1)
        levels_db = 10 * np.log10(np.maximum(smoothed_power, 1e-12)) - self._speech_levels_db[:, None]
        held_levels_db = maximum_filter1d(
            levels_db, config.peak_hold_mel_frames, axis=1, origin=config.peak_hold_shift_mel_frames
        )
        bleed_limits_db = (held_levels_db[:, None] - self._thresholds_db[..., None]).max(axis=0)
        is_loudest = levels_db == levels_db.max(axis=0)
        is_own_speech = ((levels_db > bleed_limits_db) | is_loudest) & (levels_db > config.min_speech_level_db)
        is_gate_open = maximum_filter1d(is_own_speech, config.gate_hold_mel_frames, axis=1)
        gains = uniform_filter1d(is_gate_open.astype(float), 3, axis=1)
        # While every track is quiet the loudest stays open, for soft speech and the pauses in it.
        gains = np.maximum(gains, is_loudest & (held_levels_db.max(axis=0) < config.min_speech_level_db))
        self._update_thresholds(levels_db, is_loudest & (levels_db > config.min_source_level_db))
        return tracks * np.repeat(gains, MEL_FRAME_SAMPLES, axis=1)

    def _update_thresholds(self, levels_db: Floats, is_source: Bools) -> None:
        """Both arguments are [tracks, mel frames]."""
        config = BLEED_GATE_CONFIG
        for source in np.flatnonzero(is_source.sum(axis=1) >= config.min_source_mel_frames):
            measurements_db = self._measurements_db[source]
            # Peaks over the whole block are compared, because bleed can arrive late over a network.
            measurements_db.append(levels_db[source].max() - levels_db.max(axis=1))
            if len(measurements_db) >= config.measurement_count_range[0]:
                attenuations_db = np.percentile(measurements_db, config.attenuation_percentile, axis=0)
                thresholds_db = attenuations_db - config.bleed_margin_db
                self._thresholds_db[source] = np.maximum(thresholds_db, config.min_bleed_attenuation_db)
