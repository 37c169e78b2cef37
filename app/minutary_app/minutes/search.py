"""Searches the titles and the minutes of all meetings, which include the user's notes and agendas.

These are short, so their normalized text is scanned. A second full-text index would be one more copy to erase.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from sqlalchemy import Connection, Row, Select, func, literal_column, or_, select

from minutary_app.library.filters import ALL_MEETINGS, MeetingFilter
from minutary_app.library.meeting_rows import MEETING_DATE
from minutary_app.library.meetings import Library
from minutary_app.library.records import SearchHit
from minutary_app.library.schema import evidence_spans, meetings, minutes_items
from minutary_app.library.search import Phrase, parse_query
from minutary_app.library.search_text import split_tokens
from minutary_app.minutes.document import ItemStatus
from minutary_app.minutes.speaker_names import MENTIONS_JSON, SpeakerNameCache
from minutary_engine.summarization.items import ItemKind
from minutary_engine.transcript import Seconds

MAX_PREFILTER_TERM_COUNT = 8  # SQLite limits the depth of an expression.
MIN_PREFILTER_LENGTH = 3
FIRST_MOMENT = (
    select(evidence_spans.c.start_seconds)
    .where(evidence_spans.c.item_id == minutes_items.c.id, evidence_spans.c.position == 0)
    .scalar_subquery()
)


@dataclass(frozen=True, slots=True)
class MinutesHit:
    """`kind` is None if the meeting's title matches."""

    meeting_id: int
    title: str
    date: datetime
    kind: ItemKind | None
    text: str
    moment: Seconds | None = None


def search_library(
    library: Library,
    query: str,
    person: str | None = None,
    limit: int = 200,
    meeting_filter: MeetingFilter = ALL_MEETINGS,
) -> list[MinutesHit | SearchHit]:
    """Return titles, then items, then segments, each latest meeting first. With `person`, return only segments.

    If there are more than `limit` in all, segments get at least half of it.
    """
    segment_hits = library.search(query, person, limit, meeting_filter)
    terms = parse_query(query)
    if person or not terms:
        return list(segment_hits)
    minutes_limit = max(limit // 2, limit - len(segment_hits))
    with library.database.open_transaction() as connection:
        title_hits = list(islice(_find_titles(connection, terms, meeting_filter), minutes_limit))
        item_hits = list(islice(_find_items(connection, terms, meeting_filter), minutes_limit - len(title_hits)))
    item_hits.sort(key=lambda hit: (-hit.date.timestamp(), -hit.meeting_id, hit.moment or 0))
    return [*title_hits, *item_hits, *segment_hits[: limit - len(title_hits) - len(item_hits)]]


def _find_titles(
    connection: Connection, terms: Sequence[Sequence[Phrase]], meeting_filter: MeetingFilter
) -> Iterator[MinutesHit]:
    query = select(meetings.c.searchable, meetings.c.id, meetings.c.title, MEETING_DATE)
    query = query.where(meeting_filter.build_condition()).order_by(MEETING_DATE.desc())
    for _searchable, meeting_id, title, date in _find_matching_rows(connection, query, terms):
        yield MinutesHit(meeting_id, title, date.replace(tzinfo=UTC), None, title)


def _find_items(
    connection: Connection, terms: Sequence[Sequence[Phrase]], meeting_filter: MeetingFilter
) -> Iterator[MinutesHit]:
    """Yield the items that were stored last first."""
    item = minutes_items.c
    query = (
        select(item.searchable, meetings.c.id, meetings.c.title, MEETING_DATE, item.kind, item.text)
        .add_columns(MENTIONS_JSON, FIRST_MOMENT)
        .join_from(minutes_items, meetings)
        .where(item.status != ItemStatus.DISMISSED, meeting_filter.build_condition())
        .order_by(literal_column("minutes_items.rowid").desc())
    )
    speaker_names = SpeakerNameCache(connection)
    for row in _find_matching_rows(connection, query, terms):
        _searchable, meeting_id, title, date, kind, text, mentions_json, moment = row
        text = speaker_names.update_mentions(meeting_id, text, mentions_json)
        yield MinutesHit(meeting_id, title, date.replace(tzinfo=UTC), ItemKind(kind), text, moment)


def _find_matching_rows(
    connection: Connection, query: Select[*tuple[Any, ...]], terms: Sequence[Sequence[Phrase]]
) -> Iterator[Row[*tuple[Any, ...]]]:
    """Yield the rows whose column `searchable` has all `terms`. SQLite first excludes most rows by substrings."""
    column = query.selected_columns.searchable
    for phrases in terms[:MAX_PREFILTER_TERM_COUNT]:
        longest_tokens = [max(phrase.text.split(), key=len) for phrase in phrases]
        prefix_length = max(min(map(len, longest_tokens)) - 1, MIN_PREFILTER_LENGTH)  # Inflections then share one.
        substrings = {token[:prefix_length] for token in longest_tokens}
        query = query.where(or_(*(func.instr(column, substring) > 0 for substring in substrings)))
    with connection.execute(query) as rows:
        for row in rows:
            tokens = split_tokens(row.searchable)
            if all(any(phrase.occurs_in(tokens) for phrase in phrases) for phrases in terms):
                yield row
