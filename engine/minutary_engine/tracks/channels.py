"""Decides whether a recording's channels carry different speakers, and measures how loud each one's speaker is."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import dropwhile, islice
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from minutary_engine.arrays import Bools, Floats
from minutary_engine.audio import MEL_FRAME_SECONDS
from minutary_engine.audio.loudness import compute_frame_levels_db
from minutary_engine.tracks.similarity import TrackSimilarity


@dataclass(frozen=True, slots=True)
class ChannelAnalysisConfig:
    analyzed_seconds: int = 300  # From the first sound.
    smoothing_mel_frames: int = 20  # About one syllable.
    # Speech is within `speech_range_db` of this percentile of the loudest channel's levels,
    peak_percentile: float = 95
    speech_range_db: float = 25
    # and at least `min_snr_db` above this percentile of its own channel's.
    noise_floor_percentile: float = 5
    min_snr_db: float = 10
    min_lead_db: float = 9  # Speech is exclusive to a channel that leads all others by this much.
    min_exclusive_mel_frames: int = 50  # For a channel to have a speaker of its own.
    min_exclusive_fraction: float = 0.7  # Of all speech, for the channels to count as separate tracks.
    speech_level_percentile: float = 80  # Of a channel's exclusive speech.

    # Channels that often carry the same sound at similar levels are one room's microphones, or copies. Each limit is a
    # lead in dB, relative to the channels' speech levels, and the fraction of speech that may have a smaller one.
    # The first finds channels that the bleed gate cannot separate, and the second one speaker between two of them.
    shared_speech_limits: tuple[tuple[float, float], ...] = ((14, 0.3), (6, 0.05))
    interval_mel_frames: int = 100
    min_shared_interval_count: int = 2


CHANNEL_ANALYSIS_CONFIG = ChannelAnalysisConfig()


class ChannelAnalysis(NamedTuple):
    speaker_channel_count: int
    """How many channels have a speaker of their own. It is 0 unless the channels can be treated as separate tracks."""
    speech_levels_db: tuple[float, ...]


def analyze_channels(blocks: Iterable[Floats], channel_count: int) -> ChannelAnalysis:
    """Analyze the first `blocks` [channels, samples], which last a second each."""
    config = CHANNEL_ANALYSIS_CONFIG
    similarity = TrackSimilarity(channel_count)
    block_levels_db = []
    for block in islice(dropwhile(lambda block: not block.any(), blocks), config.analyzed_seconds):
        block_levels_db.append([compute_frame_levels_db(channel) for channel in block])
        similarity.feed(block)
    similarity.finish()
    if not block_levels_db or not len(block_levels_db[0][0]):
        return ChannelAnalysis(0, ())
    power = 10 ** (np.concatenate(block_levels_db, axis=1).astype(float) / 10)  # [channels, mel frames]
    levels_db = 10 * np.log10(np.maximum(uniform_filter1d(power, config.smoothing_mel_frames, axis=1), 1e-12))
    loudest_db, second_loudest_db = np.sort(levels_db, axis=0)[[-1, -2]]
    peak_db = float(np.percentile(loudest_db, config.peak_percentile))
    snr_db = levels_db - np.percentile(levels_db, config.noise_floor_percentile, axis=1)[:, None]
    is_loud = loudest_db > peak_db - config.speech_range_db
    is_speech = is_loud & (snr_db > config.min_snr_db) & (levels_db == loudest_db)
    is_exclusive = is_speech & (loudest_db - second_loudest_db > config.min_lead_db)
    has_own_speaker = is_exclusive.sum(axis=1) > config.min_exclusive_mel_frames

    own_channels = np.flatnonzero(has_own_speaker).tolist()
    speech_levels_db = [round(peak_db, 1)] * len(levels_db)
    for channel in own_channels:
        exclusive_levels_db = levels_db[channel, is_exclusive[channel]]
        speech_levels_db[channel] = round(float(np.percentile(exclusive_levels_db, config.speech_level_percentile)), 1)
    is_mostly_exclusive = is_exclusive.sum() > config.min_exclusive_fraction * is_speech.any(axis=0).sum()
    relative_power = power / 10 ** (np.array(speech_levels_db)[:, None] / 10)
    are_separate = is_mostly_exclusive and not _has_shared_speech(relative_power, is_speech.any(axis=0), similarity)
    return ChannelAnalysis(len(own_channels) if are_separate else 0, tuple(speech_levels_db))


def _has_shared_speech(relative_power: Floats, is_speech: Bools, similarity: TrackSimilarity) -> bool:
    """Return whether the two loudest channels too often carry the same speech. Overlapping speakers do not count."""
    config = CHANNEL_ANALYSIS_CONFIG
    speech_interval_count = 0
    shared_leads_db = []
    for start in range(0, len(is_speech), config.interval_mel_frames):
        end = start + config.interval_mel_frames
        if is_speech[start:end].sum() < config.interval_mel_frames / 2:
            continue
        speech_interval_count += 1
        levels_db = 10 * np.log10(relative_power[:, start:end].mean(axis=1))
        second_loudest, loudest = np.argsort(levels_db)[-2:].tolist()
        if similarity.is_same_sound(loudest, second_loudest, start * MEL_FRAME_SECONDS, end * MEL_FRAME_SECONDS):
            shared_leads_db.append(levels_db[loudest] - levels_db[second_loudest])
    return any(
        np.less(shared_leads_db, lead_db).sum()
        >= max(fraction * speech_interval_count, config.min_shared_interval_count)
        for lead_db, fraction in config.shared_speech_limits
    )
