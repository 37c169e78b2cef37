"""The calibration audio on which saliency is measured."""

import io
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import soundfile
import soxr
import wordfreq

from minutary_engine.arrays import Floats
from minutary_engine.asr.word_frequencies import WORDFREQ_ALIASES
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.hints import PARAKEET_LANGUAGES
from minutary_training.simulation.acoustics import Acoustics
from minutary_training.simulation.augmentation import build_augmented_spec, sample_channel
from minutary_training.simulation.simulator import Simulator
from minutary_training.simulation.turns import Turn, TurnStyle


@dataclass(frozen=True, slots=True)
class CalibrationConfig:
    hours: float = 0.5
    clip_seconds: int = 12
    max_speakers: int = 3
    styles: tuple[TurnStyle, ...] = (TurnStyle.TALK, TurnStyle.MEETING)
    vocabulary_size: int = 10_000
    sentence_count: int = 5
    words_per_sentence: int = 10
    espeak_variants: tuple[str, ...] = ("m1", "m3", "f2", "f4")


CALIBRATION_CONFIG = CalibrationConfig()


def generate_calibration_clips(simulator: Simulator, clip_count: int) -> Iterator[tuple[str, Floats]]:
    """Yield languages and samples: an English meeting first, and then alternately synthetic speech and meetings."""
    config = CALIBRATION_CONFIG
    languages = sorted((PARAKEET_LANGUAGES & {*wordfreq.available_languages(), *WORDFREQ_ALIASES}) - {"en"})
    for index in range(clip_count):
        rng = np.random.default_rng(index)
        pair_index, position_in_pair = divmod(index, 2)
        if position_in_pair == 0:
            yield "en", _simulate_english_clip(simulator, config.styles[pair_index % len(config.styles)], rng)
        else:
            language = languages[pair_index % len(languages)]
            yield language, _synthesize_clip(language, simulator.acoustics, rng)


def _simulate_english_clip(simulator: Simulator, style: TurnStyle, rng: np.random.Generator) -> Floats:
    config = CALIBRATION_CONFIG
    speaker_pool = simulator.sample_corpus_speakers(rng)
    speaker_count = min(config.max_speakers, len(speaker_pool))
    spec = build_augmented_spec(speaker_count, config.clip_seconds, style, sample_channel(rng))
    return simulator.simulate_meeting(spec, rng, speaker_pool).samples[: config.clip_seconds * SAMPLE_RATE]


def _synthesize_clip(language: str, acoustics: Acoustics, rng: np.random.Generator) -> Floats:
    """Have eSpeak NG read random words, which are drawn by a Zipf-Mandelbrot law over their frequency ranks."""
    config = CALIBRATION_CONFIG
    words = wordfreq.top_n_list(WORDFREQ_ALIASES.get(language, language), config.vocabulary_size)
    frequencies = 1 / np.arange(3, len(words) + 3)
    probabilities = frequencies / frequencies.sum()
    sentences = [
        " ".join(rng.choice(words, config.words_per_sentence, p=probabilities)) for _ in range(config.sentence_count)
    ]
    voice = f"{language}+{rng.choice(config.espeak_variants)}"
    process = subprocess.run(
        ["espeak-ng", "--stdout", "-v", voice], input=". ".join(sentences).encode(), capture_output=True, check=True
    )
    samples, sample_rate = soundfile.read(io.BytesIO(process.stdout), dtype="float32")
    samples = soxr.resample(samples, sample_rate, SAMPLE_RATE)[: config.clip_seconds * SAMPLE_RATE]
    return acoustics.render_mixture([Turn(voice, 0, samples, "")], sample_channel(rng), rng)
