"""Full-text search over the current transcripts of all meetings, with SQLite's FTS5."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, func, literal_column, select, table

from minutary_app.library.filters import ALL_MEETINGS, MeetingFilter
from minutary_app.library.inflections import list_inflections
from minutary_app.library.meeting_rows import MEETING_DATE, SPEAKER_DISPLAY_NAME
from minutary_app.library.names import make_name_key
from minutary_app.library.records import SearchHit
from minutary_app.library.schema import meetings, segments, speakers, transcripts
from minutary_app.library.search_text import build_index_text, split_tokens, tokenize_search_term
from minutary_app.library.transcripts import deserialize_words
from minutary_engine.asr.spoken_numbers import CARDINAL_WORDS
from minutary_engine.transcript import Segment, Word, add_word_spacing

MIN_PREFIX_LENGTH = 3  # A shorter last word must match exactly, because it would be the prefix of too many.
MAX_FILTER_SPEAKER_COUNT = 200  # A longer disjunction takes more time than it saves.
_CARDINAL = f"(?i:{'|'.join(sorted(CARDINAL_WORDS))})\\b"
_SPELLED_NUMBER = rf"(?:{_CARDINAL}|\d[\d.]*)(?:(?:-| | point |(?<=hundred) and |(?<=thousand) and ){_CARDINAL})+(?!\S)"
# A quoted phrase; or a number of several words, which must be converted to digits together; or a word.
_TERM_PATTERN = re.compile(f'["\u201c]([^"\u201d]*)["\u201d]|({_SPELLED_NUMBER}|[^\\s"]+)')


@dataclass(frozen=True, slots=True)
class Phrase:
    """Normalized tokens, separated by spaces. With `is_prefix`, the last may be the start of a longer token."""

    text: str
    is_prefix: bool

    def format_for_fts(self) -> str:
        return f'"{self.text}"*' if self.is_prefix else f'"{self.text}"'

    def occurs_in(self, tokens: Sequence[str]) -> bool:
        substring = f" {self.text}" if self.is_prefix else f" {self.text} "
        return substring in f" {' '.join(tokens)} "


def search_segments(
    connection: Connection, query: str, person: str | None, limit: int, meeting_filter: MeetingFilter
) -> list[SearchHit]:
    """Return the last `limit` stored segments that have every term: the latest meeting first, each in time order."""
    match_expression = _build_match_expression(connection, query, person)
    if not match_expression:
        return []
    row_id = literal_column("search.rowid", segments.c.id.type)
    condition = meeting_filter.build_condition() & transcripts.c.current
    if meeting_filter != ALL_MEETINGS:
        # Narrow the index lookup too. Otherwise every occurrence of a common word would be joined and then rejected.
        speaker_ranges = _find_segment_id_ranges(connection, condition)
        if not speaker_ranges:
            return []
        speaker_ids, first_ids, last_ids = zip(*speaker_ranges, strict=True)
        condition &= row_id.between(min(first_ids), max(last_ids))
        if len(speaker_ids) <= MAX_FILTER_SPEAKER_COUNT:
            match_expression += f" AND {_format_speaker_clause(speaker_ids)}"
    indexed_segments = table("search").join(segments, row_id == segments.c.id)
    statement = (
        select(meetings.c.id, meetings.c.title, MEETING_DATE, SPEAKER_DISPLAY_NAME, segments.c.words)
        .select_from(indexed_segments.join(speakers).join(transcripts).join(meetings))
        .where(literal_column("search").match(match_expression), condition)
        .order_by(row_id.desc())
        .limit(limit)
    )
    hits = []
    for meeting_id, title, date, speaker, words_json in connection.execute(statement):
        segment = Segment(speaker, deserialize_words(words_json))
        hits.append(SearchHit(meeting_id, title, date.replace(tzinfo=UTC), segment))
    return sorted(hits, key=lambda hit: (-hit.date.timestamp(), -hit.meeting_id, hit.segment.start))


def find_matched_word_index(words: Sequence[Word], query: str) -> int:
    """Return the index of the word at which the first match of the first term of `query` starts, or 0."""
    terms = parse_query(query)
    if not terms:
        return 0
    word_texts = add_word_spacing(words)

    def contains_term(start_index: int, end_index: int) -> bool:
        tokens = split_tokens(build_index_text("".join(word_texts[start_index:end_index])))
        return any(phrase.occurs_in(tokens) for phrase in terms[0])

    # Normalization can join words, so bisect for the shortest range of words that still matches.
    match_end = bisect_left(range(len(words) + 1), True, key=lambda index: contains_term(0, index))
    if match_end > len(words):
        return 0
    return bisect_left(range(match_end), True, key=lambda index: not contains_term(index + 1, match_end))


def _build_match_expression(connection: Connection, query: str, person: str | None) -> str | None:
    """Return the FTS5 query, or None if nothing can match."""
    clauses = []
    if query.strip():
        terms = parse_query(query)
        if not terms:
            return None
        for phrases in terms:
            clauses.append(f"searchable: ({' OR '.join(phrase.format_for_fts() for phrase in phrases)})")
    if person:
        speaker_ids = _find_speaker_ids(connection, person)
        if not speaker_ids:
            return None
        clauses.append(_format_speaker_clause(speaker_ids))
    return " AND ".join(clauses) or None


def _format_speaker_clause(speaker_ids: Sequence[int]) -> str:
    return f"speaker_id: ({' OR '.join(map(str, speaker_ids))})"


def _find_segment_id_ranges(connection: Connection, condition: ColumnElement[bool]) -> list[Row[*tuple[Any, ...]]]:
    """Return the id, and the lowest and highest segment id, of each speaker of the transcripts that match."""
    id_bounds = [
        select(aggregate(segments.c.id)).where(segments.c.speaker_id == speakers.c.id).scalar_subquery()
        for aggregate in (func.min, func.max)
    ]
    query = select(speakers.c.id, *id_bounds).select_from(speakers.join(transcripts).join(meetings)).where(condition)
    return [row for row in connection.execute(query) if row[1] is not None]


def parse_query(query: str) -> list[list[Phrase]]:
    """Return the spellings and inflections of each word and quoted phrase. The last word may be incomplete."""
    term_matches = _TERM_PATTERN.findall(query)
    terms = []
    for term_number, (quoted_text, word) in enumerate(term_matches, start=1):
        may_be_incomplete = term_number == len(term_matches) and query[-1].isalnum()
        phrases = [
            Phrase(" ".join(tokens), is_prefix=may_be_incomplete and _may_be_prefix(tokens[-1], query))
            for tokens in tokenize_search_term(quoted_text or word)
        ]
        if word and phrases:
            phrases += [Phrase(form, is_prefix=False) for form in list_inflections(phrases[0].text)]
        if phrases:
            terms.append(phrases)
    return terms


def _may_be_prefix(token: str, query: str) -> bool:
    is_converted_number = token.isdigit() and not query[-1].isdigit()  # "hundred" must not find "1000".
    return len(token) >= MIN_PREFIX_LENGTH and not is_converted_number


def _find_speaker_ids(connection: Connection, person: str) -> list[int]:
    """Return the ids of all speakers who have the name `person`, in any spelling."""
    rows = connection.execute(select(speakers.c.id, speakers.c.name).where(speakers.c.name.is_not(None))).all()
    person_key = make_name_key(person)
    distinct_names = {name for _, name in rows}
    matching_names = {name for name in distinct_names if make_name_key(name) == person_key}
    return [speaker_id for speaker_id, name in rows if name in matching_names]
