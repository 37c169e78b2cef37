"""Renders simulated turns through microphones, rooms, noise and a telephone channel."""

from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import signal

from minutary_engine.arrays import Floats
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.audio.decoding import read
from minutary_engine.audio.telephone import simulate_telephone_channel
from minutary_engine.errors import MinutaryError
from minutary_training.simulation.turns import Turn

TRAILING_SILENCE_SAMPLES = SAMPLE_RATE // 2
PRE_PEAK_RESPONSE_SAMPLES = 16  # kept before the direct path of an impulse response
MAX_RESPONSE_SAMPLES = SAMPLE_RATE
MICROPHONE_FILTER_TAPS = 129
MICROPHONE_BANDS_HZ = (0, 150, 400, 1000, 2000, 4000, 6000, 8000)


class Channel(StrEnum):
    CLEAN = "clean"  # the source recordings, unchanged
    HEADSETS = "headsets"  # a microphone for each speaker, and faint noise
    ROOM = "room"  # one microphone, and a position in the room for each speaker
    TELEPHONE = "telephone"  # everyone through one narrowband line


@dataclass(frozen=True, slots=True)
class AcousticsConfig:
    """The random variation of levels. A pair is a uniform range."""

    turn_gain_std_db: float = 2
    speaker_gain_std_db: float = 3
    microphone_band_std_db: float = 3
    room_snr_db: tuple[float, float] = (8, 25)
    close_talk_snr_db: tuple[float, float] = (18, 40)
    peak_amplitude: float = 0.7


ACOUSTICS_CONFIG = AcousticsConfig()


class Stems(NamedTuple):
    """The signals at the microphone, which add up to the mixture."""

    speakers: dict[str, Floats]
    noise: Floats


class Acoustics:
    """Impulse responses and noises. Responses whose names differ only in trailing digits are positions in one room."""

    def __init__(self, response_directory: Path, noise_directory: Path) -> None:
        responses_by_room = defaultdict(list)
        for path in _list_audio_files(response_directory):
            responses_by_room[path.stem.rstrip("0123456789_")].append(_read_impulse_response(path))
        self._rooms = list(responses_by_room.values())
        self._noises = [read(path) for path in _list_audio_files(noise_directory)]

    def render_mixture(self, turns: list[Turn], channel: Channel, rng: np.random.Generator) -> Floats:
        stems = self.render_stems(turns, channel, rng)
        mixture = sum(stems.speakers.values(), stems.noise)
        if channel == Channel.TELEPHONE:
            mixture = simulate_telephone_channel(mixture)
        return (mixture * (ACOUSTICS_CONFIG.peak_amplitude / np.abs(mixture).max())).astype(np.float32)

    def render_stems(self, turns: list[Turn], channel: Channel, rng: np.random.Generator) -> Stems:
        """Return each speaker's signal and the noise, before any telephone channel."""
        config = ACOUSTICS_CONFIG
        sample_count = max(turn.end_sample for turn in turns) + TRAILING_SILENCE_SAMPLES
        position_counts = np.array([len(room) for room in self._rooms])
        room = self._rooms[rng.choice(len(self._rooms), p=position_counts / position_counts.sum())]
        speaker_stems = {}
        for speaker in dict.fromkeys(turn.speaker for turn in turns):
            speaker_turns = [turn for turn in turns if turn.speaker == speaker]
            speaker_stems[speaker] = _render_speaker(speaker_turns, sample_count, channel, room, rng)
        noise = np.zeros(sample_count, np.float32)
        if channel != Channel.CLEAN:
            snr_db = rng.uniform(*(config.room_snr_db if channel == Channel.ROOM else config.close_talk_snr_db))
            speech_rms = sum(speaker_stems.values(), noise).std()
            noise += self.sample_noise(sample_count, rng) * speech_rms * _convert_db_to_gain(-snr_db)
            microphone_response = _sample_microphone_response(rng)
            for stem in (*speaker_stems.values(), noise):
                stem[:] = signal.oaconvolve(stem, microphone_response)[:sample_count]
        return Stems(speaker_stems, noise)

    def sample_noise(self, sample_count: int, rng: np.random.Generator) -> Floats:
        """Return a random noise with an RMS of 1, looped from a random offset."""
        noise = self._noises[rng.integers(len(self._noises))]
        return np.resize(np.roll(noise, rng.integers(len(noise))), sample_count) / noise.std()


def _render_speaker(
    turns: list[Turn], sample_count: int, channel: Channel, room: list[Floats], rng: np.random.Generator
) -> Floats:
    stem = np.zeros(sample_count, np.float32)
    response = _sample_speaker_response(channel, room, rng)
    for turn in turns:
        gain = 1.0
        if channel != Channel.CLEAN:
            gain = _convert_db_to_gain(rng.normal(0, ACOUSTICS_CONFIG.turn_gain_std_db))
        samples = signal.oaconvolve(turn.samples * gain, response)[: sample_count - turn.start_sample]
        stem[turn.start_sample : turn.start_sample + len(samples)] += samples
    return stem


def _sample_speaker_response(channel: Channel, room: list[Floats], rng: np.random.Generator) -> Floats:
    """Return the impulse response from one speaker to the recording."""
    if channel == Channel.CLEAN:
        return np.ones(1, np.float32)
    response = room[rng.integers(len(room))] if channel == Channel.ROOM else _sample_microphone_response(rng)
    return response * _convert_db_to_gain(rng.normal(0, ACOUSTICS_CONFIG.speaker_gain_std_db))


def _sample_microphone_response(rng: np.random.Generator) -> Floats:
    """Return an FIR filter with a random gain in each frequency band."""
    gains = 10 ** (rng.normal(0, ACOUSTICS_CONFIG.microphone_band_std_db, len(MICROPHONE_BANDS_HZ)) / 20)
    return signal.firwin2(MICROPHONE_FILTER_TAPS, MICROPHONE_BANDS_HZ, gains, fs=SAMPLE_RATE).astype(np.float32)


def _convert_db_to_gain(decibels: float) -> float:
    return 10 ** (decibels / 20)


def _read_impulse_response(path: Path) -> Floats:
    """Return the response without its propagation delay, with an L2 norm of 1."""
    response = read(path)
    start = max(int(np.abs(response).argmax()) - PRE_PEAK_RESPONSE_SAMPLES, 0)
    response = response[start : start + MAX_RESPONSE_SAMPLES]
    return response / np.linalg.norm(response)


def _list_audio_files(directory: Path) -> list[Path]:
    paths = sorted(path for path in directory.iterdir() if path.suffix.lower() in {".flac", ".wav"})
    if not paths:
        raise MinutaryError(f"{directory} contains no FLAC or WAV files.")
    return paths
