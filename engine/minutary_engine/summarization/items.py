"""What summarization produces: items for the minutes, each with the passages that support it."""

from dataclasses import dataclass
from enum import StrEnum

from minutary_engine.transcript import Seconds


class ItemKind(StrEnum):
    SUMMARY = "summary"
    TOPIC = "topic"
    POINT = "point"
    DECISION = "decision"
    ACTION = "action"
    QUESTION = "question"


@dataclass(frozen=True, slots=True)
class TimeSpan:
    start: Seconds
    end: Seconds


@dataclass(frozen=True, slots=True)
class SummaryItem:
    """`owner` is a speaker's label or a name, and `due` is a deadline as it was spoken. Either may be empty."""

    kind: ItemKind
    text: str
    evidence: tuple[TimeSpan, ...]
    owner: str = ""
    due: str = ""
