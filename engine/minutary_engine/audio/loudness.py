"""Measures and normalizes the level of audio."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d

from minutary_engine.arrays import Floats
from minutary_engine.audio import MEL_FRAME_SAMPLES


@dataclass(frozen=True, slots=True)
class LoudnessConfig:
    """The target level, and how a steady tone is told from speech."""

    target_rms: float = 0.05
    # A tone's power varies by less than this ratio (1 dB) over this many frames. No speech is so steady.
    max_tone_power_ratio: float = 1.25
    min_tone_mel_frames: int = 15
    tone_margin_mel_frames: int = 12  # Widens a tone to include its onset and decay.
    # A tone with this many times the power of all other audio is attenuated to as many times below it.
    tone_excess_power_ratio: float = 10


LOUDNESS_CONFIG = LoudnessConfig()


def compute_frame_levels_db(samples: Floats) -> Floats:
    """Return the level of each whole mel frame, relative to full scale."""
    frame_count = len(samples) // MEL_FRAME_SAMPLES
    frames = samples[: frame_count * MEL_FRAME_SAMPLES].reshape(-1, MEL_FRAME_SAMPLES)
    return 10 * np.log10(frames.var(axis=1) + 1e-12)


def normalize_loudness(samples: Floats) -> Floats:
    """Scale `samples` to the target level. The models' features have floors that would swallow quiet speech."""
    samples = _attenuate_loud_tones(samples)
    gain = LOUDNESS_CONFIG.target_rms / max(float(samples.std()), 1e-6)
    return (samples * gain).astype(np.float32, copy=False)


def _attenuate_loud_tones(samples: Floats) -> Floats:
    """Turn down a beep that is far louder than everything else, since it would determine the gain."""
    config = LOUDNESS_CONFIG
    power = uniform_filter1d(10 ** (compute_frame_levels_db(samples).astype(float) / 10), 5).clip(1e-12)
    local_max = maximum_filter1d(power, config.min_tone_mel_frames)
    local_min = minimum_filter1d(power, config.min_tone_mel_frames)
    is_steady = local_max < config.max_tone_power_ratio * local_min
    is_tone = maximum_filter1d(is_steady, config.min_tone_mel_frames + config.tone_margin_mel_frames)
    if is_tone.all() or not is_tone.any():
        return samples
    max_other_power = power[~is_tone].max()
    if power[is_tone].max() < config.tone_excess_power_ratio * max_other_power:
        return samples
    power_gains = np.minimum(max_other_power / config.tone_excess_power_ratio / maximum_filter1d(power, 9), 1)
    frame_gains = np.sqrt(power_gains, where=is_tone, out=np.ones(len(power)))
    sample_gains = np.repeat(frame_gains, MEL_FRAME_SAMPLES)
    return samples * np.pad(sample_gains, (0, len(samples) % MEL_FRAME_SAMPLES), "edge")
