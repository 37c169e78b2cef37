"""Combines speakers, turns and a channel into a meeting whose reference is known exactly."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np
import soundfile

from minutary_engine.arrays import Bools, Floats
from minutary_engine.asr.parakeet import Parakeet
from minutary_engine.audio import ENCODER_FRAME_SAMPLES, MEL_FRAME_SAMPLES, MEL_FRAMES_PER_ENCODER_FRAME, SAMPLE_RATE
from minutary_engine.errors import MinutaryError
from minutary_engine.transcript import Seconds, SegLSTEntry
from minutary_training.corpora.recordings import write_reference
from minutary_training.corpora.utterances import SourceUtterance, Split, read_utterances_by_speaker
from minutary_training.simulation.acoustics import Acoustics, Channel
from minutary_training.simulation.phrases import Phrase, count_samples, detect_speech_frames, split_into_phrases
from minutary_training.simulation.turn_patterns import TurnPatternSampler
from minutary_training.simulation.turns import TURN_TAKING_CONFIG, Turn, TurnStyle, fill_turn_pattern, sample_turns

MIN_ACTIVE_MEL_FRAMES = 3  # of the mel frames in an encoder frame, for it to count as speech


@dataclass(frozen=True, slots=True)
class MeetingSpec:
    speaker_count: int
    seconds: Seconds
    style: TurnStyle
    channel: Channel
    speed_factors: tuple[float, ...] = (1.0,)  # a factor other than 1 makes a new speaker, named SPEAKER@FACTOR


@dataclass(frozen=True, slots=True)
class SimulatedMeeting:
    samples: Floats
    turns: list[Turn]

    @property
    def speakers(self) -> list[str]:
        return sorted({turn.speaker for turn in self.turns})

    def compute_speaker_activity(self, speakers: list[str]) -> Bools:
        """Return [encoder frames, speakers]: whether each speaker is audible in each frame."""
        frame_count = len(self.samples) // ENCODER_FRAME_SAMPLES
        mel_activity = np.zeros((frame_count * MEL_FRAMES_PER_ENCODER_FRAME, len(speakers)), bool)
        for turn in self.turns:
            turn_activity = detect_speech_frames(turn.samples)
            target = mel_activity[turn.start_sample // MEL_FRAME_SAMPLES :, speakers.index(turn.speaker)]
            target[: len(turn_activity)] |= turn_activity[: len(target)]
        # An encoder frame is centred on its first mel frame.
        centred = np.roll(mel_activity, MEL_FRAMES_PER_ENCODER_FRAME // 2, axis=0)
        active_counts = centred.reshape(-1, MEL_FRAMES_PER_ENCODER_FRAME, len(speakers)).sum(axis=1)
        return active_counts >= MIN_ACTIVE_MEL_FRAMES

    def save(self, audio_path: Path) -> None:
        """Write the audio, and then its reference beside it."""
        reference = [
            SegLSTEntry(
                session_id=audio_path.stem,
                speaker=turn.speaker,
                start_time=turn.start_sample / SAMPLE_RATE,
                end_time=turn.end_sample / SAMPLE_RATE,
                words=turn.text,
            )
            for turn in self.turns
        ]
        soundfile.write(audio_path, self.samples, SAMPLE_RATE)
        write_reference(audio_path, reference)


class Simulator:
    """Simulates meetings from the `voices`, `rir` and `noise` directories in `data_directory`.

    With `recognizer`, turns have text. That text may be model-labelled only in the training split.
    """

    def __init__(self, data_directory: Path, split: Split, recognizer: Parakeet | None = None) -> None:
        requires_text = recognizer is not None and split != Split.TRAIN
        self.utterances_by_speaker: dict[str, list[SourceUtterance]] = {}
        for speaker, utterances in read_utterances_by_speaker(data_directory / "voices", split).items():
            if usable_utterances := [utterance for utterance in utterances if utterance.text or not requires_text]:
                self.utterances_by_speaker[speaker] = usable_utterances
        self.acoustics = Acoustics(data_directory / "rir", data_directory / "noise")
        self._data_directory = data_directory
        self._split_into_phrases = cache(partial(split_into_phrases, recognizer=recognizer))

    def simulate_meeting(
        self, spec: MeetingSpec, rng: np.random.Generator, speaker_pool: list[str] | None = None
    ) -> SimulatedMeeting:
        turns = self.simulate_turns(spec, rng, speaker_pool)
        return SimulatedMeeting(self.acoustics.render_mixture(turns, spec.channel, rng), turns)

    def sample_corpus_speakers(self, rng: np.random.Generator) -> list[str]:
        """Return all speakers of one random corpus, so that accent and recording conditions do not tell them apart."""
        speakers = list(self.utterances_by_speaker)
        corpus = _get_corpus_name(speakers[rng.integers(len(speakers))])
        return [speaker for speaker in speakers if _get_corpus_name(speaker) == corpus]

    def simulate_turns(
        self, spec: MeetingSpec, rng: np.random.Generator, speaker_pool: list[str] | None = None
    ) -> list[Turn]:
        """Draw speakers from `speaker_pool`, or else from the whole split, and arrange their phrases into turns."""
        speakers = speaker_pool or list(self.utterances_by_speaker)
        if spec.speaker_count > len(speakers):
            raise MinutaryError(
                f"A meeting of {spec.speaker_count} people cannot be simulated with {len(speakers)} speakers."
            )
        phrases_by_speaker = {}
        for index in rng.choice(len(speakers), spec.speaker_count, replace=False):
            speaker = speakers[index]
            speed_factor = spec.speed_factors[rng.integers(len(spec.speed_factors))]
            phrases = self._sample_phrases(speaker, spec, rng)
            if speed_factor != 1:
                speaker = f"{speaker}@{speed_factor}"
                phrases = [phrase.change_speed(speed_factor) for phrase in phrases]
            phrases_by_speaker[speaker] = phrases
        if spec.style not in (TurnStyle.MEETING, TurnStyle.CROSSTALK):
            return sample_turns(phrases_by_speaker, spec.style, spec.seconds, rng)
        candidate_count = TURN_TAKING_CONFIG.crosstalk_candidate_count if spec.style == TurnStyle.CROSSTALK else 1
        pattern = self._pattern_sampler.sample_pattern(spec.seconds, rng, candidate_count)
        return fill_turn_pattern(pattern, phrases_by_speaker)

    def reserve_enrollment_samples(self, seconds: Seconds) -> dict[str, Floats]:
        """Return `seconds` of each speaker's speech, from a session that is then excluded from meetings.

        Speakers without a second session that is long enough are excluded altogether.
        """
        sample_count = int(seconds * SAMPLE_RATE)
        enrollment_samples = {}
        remaining_utterances = {}
        for speaker, utterances in self.utterances_by_speaker.items():
            # The largest session always remains for meetings.
            for session in sorted(_group_by_session(utterances), key=len)[:-1]:
                samples = np.concatenate([utterance.read_samples() for utterance in session])
                if len(samples) >= sample_count:
                    enrollment_samples[speaker] = samples[:sample_count]
                    remaining_utterances[speaker] = [utterance for utterance in utterances if utterance not in session]
                    break
        self.utterances_by_speaker = remaining_utterances
        return enrollment_samples

    @cached_property
    def _pattern_sampler(self) -> TurnPatternSampler:
        return TurnPatternSampler(self._data_directory)

    def _sample_phrases(self, speaker: str, spec: MeetingSpec, rng: np.random.Generator) -> list[Phrase]:
        """Return enough phrases to fill the meeting, exhausting one recording session before starting another."""
        utterances = self.utterances_by_speaker[speaker]
        shuffled = [utterances[index] for index in rng.permutation(len(utterances))]
        phrases: list[Phrase] = []
        for session in _group_by_session(shuffled):
            for utterance in session:
                if count_samples(phrases) >= spec.seconds * SAMPLE_RATE:
                    return phrases
                phrases += self._split_into_phrases(utterance, keep_whole=spec.style.uses_whole_utterances)
        return phrases


def _get_corpus_name(speaker: str) -> str:
    return speaker.partition("-")[0]


def _group_by_session(utterances: Iterable[SourceUtterance]) -> list[list[SourceUtterance]]:
    """Return the sessions in order of first occurrence."""
    sessions = defaultdict(list)
    for utterance in utterances:
        sessions[utterance.session].append(utterance)
    return list(sessions.values())
