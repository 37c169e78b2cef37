"""Samples the turn-taking of real meetings, without their audio or their words."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import combinations
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from minutary_engine.transcript import Seconds, Segment
from minutary_training.corpora.ami import read_ami_meetings


@dataclass(frozen=True, slots=True)
class TalkspurtConfig:
    """How word times become talkspurts."""

    min_pause_seconds: Seconds = 0.3
    """A pause of this length ends a talkspurt."""
    max_word_seconds: Seconds = 0.8
    """AMI's word times often include the following pause, so longer words are truncated."""


TALKSPURT_CONFIG = TalkspurtConfig()


class Talkspurt(NamedTuple):
    start: Seconds
    end: Seconds
    speaker: str


class TurnPatternSampler:
    """Uses AMI's training meetings, except those of which `data_directory` has recordings for scoring."""

    def __init__(self, data_directory: Path) -> None:
        scored_meetings = {path.name.partition("_")[0] for path in data_directory.glob("meetings/*/*.flac")}
        self._talkspurts_by_meeting = [
            _extract_talkspurts(meeting.segments)
            for meeting in read_ami_meetings(data_directory, "train")
            if meeting.name not in scored_meetings
        ]

    def sample_pattern(self, seconds: Seconds, rng: np.random.Generator, candidate_count: int = 1) -> list[Talkspurt]:
        """Return the one of `candidate_count` random excerpts that has the most overlap, with times from its start."""
        excerpts = [self._sample_excerpt(seconds, rng) for _ in range(candidate_count)]
        return max(excerpts, key=_sum_overlap_seconds)

    def _sample_excerpt(self, seconds: Seconds, rng: np.random.Generator) -> list[Talkspurt]:
        talkspurts = self._talkspurts_by_meeting[rng.integers(len(self._talkspurts_by_meeting))]
        pause_seconds = TALKSPURT_CONFIG.min_pause_seconds
        possible_start_count = bisect_left(talkspurts, talkspurts[-1].end - seconds, key=attrgetter("start"))
        first_index = int(rng.integers(max(possible_start_count, 1)))
        origin = talkspurts[first_index].start - pause_seconds
        end_index = bisect_left(talkspurts, origin + seconds - pause_seconds, key=attrgetter("start"))
        return [
            Talkspurt(talkspurt.start - origin, min(talkspurt.end - origin, seconds), talkspurt.speaker)
            for talkspurt in talkspurts[first_index:end_index]
        ]


def _extract_talkspurts(segments: list[Segment]) -> list[Talkspurt]:
    """Merge the words of each segment across short pauses, and sort the result by start time."""
    talkspurts: list[Talkspurt] = []
    for segment in segments:
        for index, word in enumerate(segment.words):
            end = min(word.end, word.start + TALKSPURT_CONFIG.max_word_seconds)
            if index > 0 and word.start - talkspurts[-1].end < TALKSPURT_CONFIG.min_pause_seconds:
                talkspurts[-1] = talkspurts[-1]._replace(end=end)
            else:
                talkspurts.append(Talkspurt(word.start, end, segment.speaker))
    return sorted(talkspurts)


def _sum_overlap_seconds(talkspurts: list[Talkspurt]) -> Seconds:
    return sum(max(min(earlier.end, later.end) - later.start, 0) for earlier, later in combinations(talkspurts, 2))
