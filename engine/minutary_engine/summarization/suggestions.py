"""Quotes the sentences that the user has marked or selected, with the owner and deadline of an action."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter

from minutary_engine.summarization.assignments import MAX_ANSWER_DISTANCE, find_deadline, find_owner
from minutary_engine.summarization.cues import ENGLISH_CUES
from minutary_engine.summarization.items import ItemKind, SummaryItem, TimeSpan
from minutary_engine.summarization.passages import build_sentence
from minutary_engine.summarization.utterances import split_into_utterances
from minutary_engine.transcript import Seconds, Segment


@dataclass(frozen=True, slots=True)
class SuggestionConfig:
    """How marks and answers are matched to utterances."""

    mark_reaction_seconds: Seconds = 2  # The user sets a mark this long after the words that it refers to.
    mark_lookback_segments: int = 3  # Segments overlap, so an earlier one may still be in progress at a mark.
    answer_overlap_seconds: Seconds = 1  # An answer may start this long before the request ends.


SUGGESTION_CONFIG = SuggestionConfig()


def quote_marks(segments: Sequence[Segment], marks: Sequence[Seconds]) -> list[SummaryItem]:
    """Return a key point with the sentence at each of `marks`."""
    items = []
    for mark in marks:
        if utterance := _find_nearest_utterance(segments, mark - SUGGESTION_CONFIG.mark_reaction_seconds):
            items.append(quote_utterance(utterance, ItemKind.POINT, segments, {}))
    return items


def quote_utterance(
    utterance: Segment, kind: ItemKind, segments: Sequence[Segment], names_by_label: Mapping[str, str]
) -> SummaryItem:
    """Return an item with the utterance's text. An action also gets its owner and deadline, if they were stated."""
    evidence = (TimeSpan(utterance.start, utterance.end),)
    if kind != ItemKind.ACTION:
        return SummaryItem(kind, utterance.text, evidence)
    owner = _find_owner_label(utterance, segments, names_by_label)
    return SummaryItem(kind, utterance.text, evidence, owner, find_deadline(utterance.text, ENGLISH_CUES))


def _find_nearest_utterance(segments: Sequence[Segment], moment: Seconds) -> Segment | None:
    """Return the utterance that is being spoken at `moment`, or else the nearest one."""
    next_index = bisect_right(segments, moment, key=attrgetter("start"))
    nearby_segments = segments[max(next_index - SUGGESTION_CONFIG.mark_lookback_segments, 0) : next_index + 1]
    candidates = split_into_utterances(nearby_segments) or nearby_segments
    return min(candidates, key=lambda utterance: max(utterance.start - moment, moment - utterance.end), default=None)


def _find_owner_label(utterance: Segment, segments: Sequence[Segment], names_by_label: Mapping[str, str]) -> str:
    config = SUGGESTION_CONFIG
    first_index = bisect_left(segments, utterance.end - config.answer_overlap_seconds, key=attrgetter("start"))
    exchange = [utterance, *segments[first_index : first_index + MAX_ANSWER_DISTANCE]]
    names = {segment.speaker: segment.speaker for segment in exchange} | dict(names_by_label)
    sentences = [build_sentence(Segment(names[segment.speaker], segment.words), "en") for segment in exchange]
    owner = find_owner(sentences, 0, names.values(), ENGLISH_CUES)
    return next((label for label, name in names.items() if name == owner), "")
