"""Simulates a corpus: a directory of NAME.flac, each with its reference NAME.json."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from minutary_engine.transcript import Seconds
from minutary_training.simulation.acoustics import Channel
from minutary_training.simulation.simulator import MeetingSpec, Simulator
from minutary_training.simulation.turns import TurnStyle


@dataclass(frozen=True, slots=True)
class MeetingSetSpec:
    """Each meeting draws its speaker count and duration at random, and takes the channels in rotation."""

    meeting_count: int
    seed: int
    style: TurnStyle
    speaker_counts: Sequence[int]
    durations_seconds: Sequence[Seconds]
    channels: Sequence[Channel] = tuple(Channel)
    speed_factors: tuple[float, ...] = (1.0,)
    same_corpus_speakers: bool = False
    """Whether a meeting's speakers come from one source corpus, if that has `min_corpus_speakers`."""
    min_corpus_speakers: int = 50


def simulate_meeting_set(
    get_simulator: Callable[[], Simulator], spec: MeetingSetSpec, output_directory: Path
) -> Iterator[Path]:
    """Yield each meeting's audio path. Existing meetings are kept, so `get_simulator` may never be called."""
    output_directory.mkdir(parents=True, exist_ok=True)
    for index in range(spec.meeting_count):
        rng = np.random.default_rng([spec.seed, index])
        speaker_count = int(rng.choice(spec.speaker_counts))
        seconds = float(rng.choice(spec.durations_seconds))
        channel = spec.channels[index % len(spec.channels)]
        audio_path = output_directory / f"{spec.style}-{spec.seed}-{index:03}-{channel}-{speaker_count}.flac"
        if not audio_path.with_suffix(".json").exists():  # the reference is written last
            simulator = get_simulator()
            speaker_pool = None
            if spec.same_corpus_speakers:
                corpus_speakers = simulator.sample_corpus_speakers(rng)
                if len(corpus_speakers) >= max(speaker_count, spec.min_corpus_speakers):
                    speaker_pool = corpus_speakers
            meeting_spec = MeetingSpec(speaker_count, seconds, spec.style, channel, spec.speed_factors)
            simulator.simulate_meeting(meeting_spec, rng, speaker_pool).save(audio_path)
        yield audio_path
