"""Removes a redacted passage from a meeting's minutes, in plain SQL."""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from minutary_app.library.erasure.tombstones import Tombstone
from minutary_app.library.search_text import build_index_text
from minutary_engine.summarization.items import ItemKind
from minutary_engine.transcript import CJK_PATTERN, Seconds

MASK = "[\N{HORIZONTAL ELLIPSIS}]"
MIN_MASKED_WORD_LENGTH = 4  # A shorter word is masked only within a phrase.
MASKED_PHRASE_TOKEN_COUNT = 3
_TOKEN_PATTERN = re.compile(rf"(?=\w){CJK_PATTERN.pattern}|(?:(?!{CJK_PATTERN.pattern})\w)+")
_ADJACENT_MASKS_PATTERN = re.compile(rf"{re.escape(MASK)}(?:\W*?{re.escape(MASK)})+")


@dataclass
class PassageText:
    """What a redaction removed from all versions of a transcript, and what it left."""

    first_segment_start: Seconds  # Of the segments that the passage overlaps.
    removed_texts: list[str] = field(default_factory=list)
    kept_texts: list[str] = field(default_factory=list)

    def mask_quotations(self, text: str) -> str:
        """Replace the words and phrases of `text` that were said in the passage and nowhere else in the meeting."""
        masked_spans = set()
        for phrase, token_spans in _generate_phrases(text):
            if phrase in self._exclusive_phrases:
                masked_spans.update(token_spans)
        if not masked_spans:
            return text
        masked_text = _TOKEN_PATTERN.sub(lambda match: MASK if match.span() in masked_spans else match[0], text)
        return _ADJACENT_MASKS_PATTERN.sub(MASK, masked_text)

    @cached_property
    def _exclusive_phrases(self) -> set[str]:
        return _collect_phrases(self.removed_texts) - _collect_phrases(self.kept_texts)


def redact_minutes_items(connection: sqlite3.Connection, tombstone: Tombstone, passage_text: PassageText) -> None:
    """Delete the generated summary and the items whose evidence overlaps the passage. Mask quotations in the rest."""
    parameters = [tombstone.meeting_id]
    span_query = (
        "SELECT id, start_seconds, end_seconds FROM evidence_spans JOIN minutes_items ON id = item_id "
        "WHERE meeting_id = ?"
    )
    removed_ids = {
        item_id for item_id, *span in connection.execute(span_query, parameters) if tombstone.overlaps_span(*span)
    }
    summary_query = "SELECT id FROM minutes_items WHERE meeting_id = ? AND kind = ? AND evidence_checksum IS NOT NULL"
    removed_ids.update(item_id for (item_id,) in connection.execute(summary_query, [*parameters, ItemKind.SUMMARY]))
    item_query = "SELECT id, topic_id, text, due_text FROM minutes_items WHERE meeting_id = ?"
    rows = connection.execute(item_query, parameters).fetchall()
    parent_ids = {topic_id for item_id, topic_id, _text, _due_text in rows if item_id not in removed_ids}
    for item_id, _topic_id, text, due_text in rows:
        if item_id in removed_ids and item_id not in parent_ids:
            connection.execute("DELETE FROM minutes_items WHERE id = ?", [item_id])
            continue
        # A topic that still has items keeps its row, but not its title.
        new_text = MASK if item_id in removed_ids else passage_text.mask_quotations(text)
        new_due_text = due_text and passage_text.mask_quotations(due_text)
        statement = "UPDATE minutes_items SET text = ?, searchable = ?, due_text = ? WHERE id = ?"
        connection.execute(statement, [new_text, build_index_text(new_text), new_due_text, item_id])


def redact_minutes_page(connection: sqlite3.Connection, tombstone: Tombstone, passage_text: PassageText) -> None:
    """Do the same for format 0002, which has one JSON object, and only the start of each item's evidence."""
    query = "SELECT page FROM minutes WHERE meeting_id = ?"
    for (page_json,) in connection.execute(query, [tombstone.meeting_id]).fetchall():
        page = json.loads(page_json)
        kept_items = []
        for item in page.get("items", []):
            if item["moment"] is None or not passage_text.first_segment_start <= item["moment"] < tombstone.end:
                kept_items.append(item | {name: passage_text.mask_quotations(item[name]) for name in ("text", "due")})
        page["items"] = kept_items
        connection.execute("UPDATE minutes SET page = ? WHERE meeting_id = ?", [json.dumps(page), tombstone.meeting_id])


def _collect_phrases(texts: Iterable[str]) -> set[str]:
    return {phrase for text in texts for phrase, _token_spans in _generate_phrases(text)}


def _generate_phrases(text: str) -> Iterator[tuple[str, list[tuple[int, int]]]]:
    """Yield each long word and each sequence of tokens, case-folded, with the offsets of its tokens in `text`."""
    matches = list(_TOKEN_PATTERN.finditer(text))
    for index, match in enumerate(matches):
        if len(match[0]) >= MIN_MASKED_WORD_LENGTH:
            yield match[0].casefold(), [match.span()]
        sequence = matches[index : index + MASKED_PHRASE_TOKEN_COUNT]
        if len(sequence) == MASKED_PHRASE_TOKEN_COUNT:
            yield " ".join(token[0] for token in sequence).casefold(), [token.span() for token in sequence]
