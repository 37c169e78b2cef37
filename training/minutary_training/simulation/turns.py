"""Decides who speaks when in a simulated meeting."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

import numpy as np

from minutary_engine.arrays import Floats
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.transcript import Seconds, Word
from minutary_training.simulation.phrases import Phrase, count_samples
from minutary_training.simulation.turn_patterns import Talkspurt

LEADING_SILENCE_SAMPLES = SAMPLE_RATE // 4


class TurnStyle(StrEnum):
    READING = "reading"  # whole utterances in turn, with little or no pause and no overlap
    TALK = "talk"  # unequal shares, turns of any length, short replies, some overlap: SDR-LLM's third task
    TIMING = "timing"  # whole utterances between long silences: its first task
    INTERLEAVED = "interleaved"  # whole utterances that overlap by up to a second: its second task
    MEETING = "meeting"  # the turn-taking of a real meeting
    CROSSTALK = "crosstalk"  # the same, from the excerpts with the most overlap

    @property
    def uses_whole_utterances(self) -> bool:
        return self in (TurnStyle.READING, TurnStyle.TIMING, TurnStyle.INTERLEAVED)


@dataclass(frozen=True, slots=True)
class TurnTakingConfig:
    """The distributions of turn lengths and gaps. A negative gap is an overlap, and a pair is a uniform range."""

    talk_share_concentration: float = 1.5
    """The parameter of the Dirichlet distribution of the speakers' shares in the talk style."""
    equal_share_concentration: float = 50
    """Likewise in the styles of whole utterances."""
    first_turn_deadline_fraction: float = 0.8
    """Each speaker gets priority for a first turn from a random time within this fraction of the meeting."""
    reading_gap_seconds: tuple[Seconds, Seconds] = (0, 0.6)
    """Half of the gaps in the reading style; the others are 0."""
    timing_gap_seconds: tuple[Seconds, Seconds] = (0.5, 6)
    interleaved_gap_seconds: tuple[Seconds, Seconds] = (-1, 0.5)
    short_reply_probability: float = 0.35
    short_reply_gap_seconds: tuple[Seconds, Seconds] = (-0.1, 0.4)
    short_reply_search_phrases: int = 12
    """A short reply is the shortest of this many of the speaker's next phrases."""
    min_turn_seconds: Seconds = 1
    mean_extra_turn_seconds: Seconds = 4
    overlap_probability: float = 0.25
    mean_overlap_seconds: Seconds = 0.4
    mean_pause_seconds: Seconds = 0.5
    pattern_search_phrases: int = 24
    """A talkspurt of a real meeting is filled from this many of the speaker's next phrases."""
    crosstalk_candidate_count: int = 8
    """The crosstalk style takes the most overlapped of this many excerpts."""


TURN_TAKING_CONFIG = TurnTakingConfig()


@dataclass(frozen=True, slots=True)
class Turn:
    speaker: str
    start_sample: int
    samples: Floats
    text: str
    recognized_words: tuple[Word, ...] = ()  # with times in the meeting

    @classmethod
    def from_phrases(cls, speaker: str, start_sample: int, phrases: list[Phrase]) -> Self:
        words: list[Word] = []
        phrase_start_sample = start_sample
        for phrase in phrases:
            words.extend(word.shift_times(phrase_start_sample / SAMPLE_RATE) for word in phrase.recognized_words)
            phrase_start_sample += len(phrase.samples)
        samples = np.concatenate([phrase.samples for phrase in phrases])
        text = " ".join(phrase.text for phrase in phrases)
        return cls(speaker, start_sample, samples, text, tuple(words))

    @property
    def end_sample(self) -> int:
        return self.start_sample + len(self.samples)


def sample_turns(
    phrases_by_speaker: dict[str, list[Phrase]], style: TurnStyle, seconds: Seconds, rng: np.random.Generator
) -> list[Turn]:
    """Sample turns until `seconds` have passed or the phrases run out. Everyone speaks, and no phrase is used twice."""
    config = TURN_TAKING_CONFIG
    queues = {speaker: deque(phrases) for speaker, phrases in phrases_by_speaker.items()}
    concentration = config.talk_share_concentration if style == TurnStyle.TALK else config.equal_share_concentration
    shares = dict(zip(queues, rng.dirichlet(np.full(len(queues), concentration)), strict=True))
    deadlines = rng.uniform(0, config.first_turn_deadline_fraction * seconds, len(queues))
    pending_deadlines = dict(zip(queues, deadlines, strict=True))  # of the speakers who have not spoken yet
    end_samples = dict.fromkeys(queues, 0)
    turns: list[Turn] = []
    current_sample = 0
    while current_sample < seconds * SAMPLE_RATE or any(queues[speaker] for speaker in pending_deadlines):
        excluded_speaker = turns[-1].speaker if turns and len(queues) > 1 else None
        candidates = [speaker for speaker, queue in queues.items() if queue and speaker != excluded_speaker]
        if not candidates:
            break
        overdue = [name for name in candidates if pending_deadlines.get(name, np.inf) * SAMPLE_RATE < current_sample]
        speaker = _sample_speaker(overdue or candidates, shares, rng)
        if style == TurnStyle.TALK:
            phrases, gap_seconds = _sample_talk_turn(queues[speaker], rng, is_first_turn=speaker in pending_deadlines)
        else:
            phrases = _pop_utterance(queues[speaker])
            gap_seconds = _sample_utterance_gap(style, rng)
        pending_deadlines.pop(speaker, None)
        earliest_sample = turns[-1].start_sample if turns else LEADING_SILENCE_SAMPLES
        start_sample = max(current_sample + int(gap_seconds * SAMPLE_RATE), end_samples[speaker], earliest_sample)
        turns.append(Turn.from_phrases(speaker, start_sample, phrases))
        end_samples[speaker] = turns[-1].end_sample
        current_sample = max(end_samples.values())
    return turns


def fill_turn_pattern(pattern: list[Talkspurt], phrases_by_speaker: dict[str, list[Phrase]]) -> list[Turn]:
    """Return a turn for each talkspurt, made of the consecutive phrases that best match its duration."""
    pattern_speakers = dict.fromkeys(talkspurt.speaker for talkspurt in pattern)
    speaker_mapping = dict(zip(pattern_speakers, phrases_by_speaker, strict=False))
    unused_phrases = {speaker: list(phrases) for speaker, phrases in phrases_by_speaker.items()}
    end_samples = dict.fromkeys(phrases_by_speaker, LEADING_SILENCE_SAMPLES)
    turns = []
    for talkspurt in pattern:
        speaker = speaker_mapping.get(talkspurt.speaker)
        if speaker is None or not unused_phrases[speaker]:
            continue
        phrases = _pop_closest_duration(unused_phrases[speaker], talkspurt.end - talkspurt.start)
        start_sample = max(int(talkspurt.start * SAMPLE_RATE), end_samples[speaker])
        turns.append(Turn.from_phrases(speaker, start_sample, phrases))
        end_samples[speaker] = turns[-1].end_sample
    return sorted(turns, key=lambda turn: turn.start_sample)


def _sample_speaker(candidates: list[str], shares: Mapping[str, float], rng: np.random.Generator) -> str:
    weights = np.array([shares[speaker] for speaker in candidates])
    return candidates[rng.choice(len(candidates), p=weights / weights.sum())]


def _sample_utterance_gap(style: TurnStyle, rng: np.random.Generator) -> Seconds:
    config = TURN_TAKING_CONFIG
    # Every style draws this, so that a seed keeps giving the meetings that the published figures were measured on.
    reading_gap = float(rng.choice([0, rng.uniform(*config.reading_gap_seconds)]))
    match style:
        case TurnStyle.TIMING:
            return rng.uniform(*config.timing_gap_seconds)
        case TurnStyle.INTERLEAVED:
            return rng.uniform(*config.interleaved_gap_seconds)
        case _:
            return reading_gap


def _sample_talk_turn(
    queue: deque[Phrase], rng: np.random.Generator, *, is_first_turn: bool
) -> tuple[list[Phrase], Seconds]:
    """Return the phrases of a short reply or of a full turn, and the gap before them."""
    config = TURN_TAKING_CONFIG
    if not is_first_turn and rng.random() < config.short_reply_probability:
        return [_pop_shortest_phrase(queue)], rng.uniform(*config.short_reply_gap_seconds)
    phrases = _pop_min_duration(queue, config.min_turn_seconds + rng.exponential(config.mean_extra_turn_seconds))
    if rng.random() < config.overlap_probability:
        return phrases, -rng.exponential(config.mean_overlap_seconds)
    return phrases, rng.exponential(config.mean_pause_seconds)


def _pop_utterance(queue: deque[Phrase]) -> list[Phrase]:
    phrases = [queue.popleft()]
    while queue and not phrases[-1].ends_utterance:
        phrases.append(queue.popleft())
    return phrases


def _pop_min_duration(queue: deque[Phrase], min_seconds: Seconds) -> list[Phrase]:
    phrases: list[Phrase] = []
    while queue and count_samples(phrases) < min_seconds * SAMPLE_RATE:
        phrases.append(queue.popleft())
    return phrases


def _pop_shortest_phrase(queue: deque[Phrase]) -> Phrase:
    search_count = min(len(queue), TURN_TAKING_CONFIG.short_reply_search_phrases)
    shortest_index = min(range(search_count), key=lambda index: len(queue[index].samples))
    phrase = queue[shortest_index]
    del queue[shortest_index]
    return phrase


def _pop_closest_duration(phrases: list[Phrase], seconds: Seconds) -> list[Phrase]:
    """Remove and return the consecutive phrases whose total duration is closest to `seconds`."""
    sample_counts = [len(phrase.samples) for phrase in phrases[: TURN_TAKING_CONFIG.pattern_search_phrases]]
    boundaries = np.cumsum([0, *sample_counts])
    durations = boundaries - boundaries[:, None]  # [start boundary, end boundary]
    errors = np.where(durations > 0, np.abs(durations - seconds * SAMPLE_RATE), np.inf)
    start_index, end_index = divmod(int(errors.argmin()), len(boundaries))
    selected = phrases[start_index:end_index]
    del phrases[start_index:end_index]
    return selected
