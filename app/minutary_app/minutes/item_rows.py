"""Converts between the list of a meeting's items and their rows, in which each item has a position under its topic."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, delete, insert, select, update

from minutary_app.library.meeting_rows import SPEAKER_DISPLAY_NAME
from minutary_app.library.people import find_person_id
from minutary_app.library.schema import evidence_spans, minutes_items, speakers, transcripts
from minutary_app.library.search_text import build_index_text
from minutary_app.minutes.document import Due, ItemId, ItemStatus, MinutesItem, Owner
from minutary_app.minutes.mentions import find_mentions, replace_mentions
from minutary_app.minutes.owners import resolve_speaker_name
from minutary_engine.summarization.items import ItemKind, TimeSpan
from minutary_engine.text import replace_surrogates


class _Placement(NamedTuple):
    """`topic_id` is None for a topic, and for the items before the first topic."""

    topic_id: ItemId | None
    position: int


def read_items(connection: Connection, meeting_id: int) -> tuple[MinutesItem, ...]:
    """Return the items in document order."""
    is_of_meeting = minutes_items.c.meeting_id == meeting_id
    item_rows = connection.execute(select(minutes_items).where(is_of_meeting).order_by(minutes_items.c.position)).all()
    rows_by_topic = defaultdict(list)
    for row in item_rows:
        rows_by_topic[row.topic_id].append(row)
    if not rows_by_topic:
        return ()
    span_query = select(evidence_spans).join(minutes_items).where(is_of_meeting).order_by(evidence_spans.c.position)
    spans_by_item = defaultdict(list)
    for row in connection.execute(span_query):
        spans_by_item[row.item_id].append(TimeSpan(row.start_seconds, row.end_seconds))
    speaker_ids = {row.owner_speaker_id for row in item_rows} - {None}
    speaker_ids.update(speaker_id for row in item_rows for speaker_id in (row.speaker_mentions or {}).values())
    speaker_names = {speaker_id: resolve_speaker_name(connection, meeting_id, speaker_id) for speaker_id in speaker_ids}
    ordered_rows = _traverse_preorder(rows_by_topic, None)
    return tuple(_build_item(row, spans_by_item[row.id], speaker_names) for row in ordered_rows)


def write_items(
    connection: Connection, meeting_id: int, old_items: Sequence[MinutesItem], new_items: Sequence[MinutesItem]
) -> None:
    """Replace the stored `old_items` with `new_items`, writing only the rows that differ."""
    old_items_by_id = {item.id: item for item in old_items}
    placement_query = select(*minutes_items.c["id", "topic_id", "position"])
    placement_rows = connection.execute(placement_query.where(minutes_items.c.meeting_id == meeting_id))
    stored_placements = {row.id: _Placement(row.topic_id, row.position) for row in placement_rows}
    speaker_query = select(speakers.c.id, SPEAKER_DISPLAY_NAME).join(transcripts)
    speaker_rows = connection.execute(
        speaker_query.where(transcripts.c.meeting_id == meeting_id, transcripts.c.current)
    )
    speaker_names = {row[0]: row[1] for row in speaker_rows}
    for item, placement in zip(new_items, _compute_placements(new_items), strict=True):
        if item != old_items_by_id.get(item.id):
            _upsert_item(connection, meeting_id, item, placement, speaker_names)
        elif placement != stored_placements[item.id]:
            connection.execute(update(minutes_items).where(minutes_items.c.id == item.id), placement._asdict())
    if removed_ids := old_items_by_id.keys() - {item.id for item in new_items}:
        connection.execute(delete(minutes_items).where(minutes_items.c.id.in_(removed_ids)))


def _traverse_preorder(
    rows_by_topic: Mapping[ItemId | None, Sequence[Row[Any]]], topic_id: ItemId | None
) -> Iterator[Row[Any]]:
    for row in rows_by_topic.get(topic_id, ()):
        yield row
        yield from _traverse_preorder(rows_by_topic, row.id)


def _build_item(row: Row[Any], evidence: Sequence[TimeSpan], speaker_names: Mapping[int, str]) -> MinutesItem:
    if row.owner_speaker_id is None:
        owner = Owner.from_text(row.owner_name or "")
    else:
        owner = Owner(speaker_names[row.owner_speaker_id], row.owner_speaker_id)
    mentions = row.speaker_mentions or {}
    names_by_spelling = {spelling: speaker_names[speaker_id] for spelling, speaker_id in mentions.items()}
    return MinutesItem(
        id=row.id,
        kind=ItemKind(row.kind),
        text=replace_mentions(row.text, names_by_spelling),
        evidence=tuple(evidence),
        owner=owner,
        due=Due(row.due_text, row.due_date) if row.due_text else None,
        status=ItemStatus(row.status),
        is_done=row.is_done,
        evidence_checksum=row.evidence_checksum,
    )


def _compute_placements(items: Sequence[MinutesItem]) -> Iterator[_Placement]:
    """Place each item under the last topic before it."""
    child_counts: Counter[ItemId | None] = Counter()
    topic_id = None
    for item in items:
        parent_id = topic_id
        if item.kind == ItemKind.TOPIC:
            parent_id = None
            topic_id = item.id
        yield _Placement(parent_id, child_counts[parent_id])
        child_counts[parent_id] += 1


def _upsert_item(
    connection: Connection, meeting_id: int, item: MinutesItem, placement: _Placement, speaker_names: Mapping[int, str]
) -> None:
    """Record which of the current `speaker_names` a drafted item mentions, so that its text follows a renaming."""
    column_values = {
        "kind": item.kind,
        "text": replace_surrogates(item.text),
        "searchable": build_index_text(replace_surrogates(item.text)),
        "status": item.status,
        "is_done": item.is_done,
        "evidence_checksum": item.evidence_checksum,
        "speaker_mentions": find_mentions(item.text, speaker_names) if item.is_drafted else None,
        "due_date": item.due.date if item.due else None,
        "due_text": replace_surrogates(item.due_text) or None,
        **placement._asdict(),
        **_resolve_owner_columns(connection, meeting_id, item.owner),
    }
    # An item that another meeting has under the same id must fail as a duplicate, not be overwritten.
    is_item = (minutes_items.c.id == item.id) & (minutes_items.c.meeting_id == meeting_id)
    if connection.execute(update(minutes_items).where(is_item), column_values).rowcount:
        connection.execute(delete(evidence_spans).where(evidence_spans.c.item_id == item.id))
    else:
        connection.execute(insert(minutes_items), {"id": item.id, "meeting_id": meeting_id, **column_values})
    for position, span in enumerate(item.evidence):
        row = {"item_id": item.id, "position": position, "start_seconds": span.start, "end_seconds": span.end}
        connection.execute(insert(evidence_spans), row)


def _resolve_owner_columns(connection: Connection, meeting_id: int, owner: Owner | None) -> dict[str, Any]:
    """Link `owner` to a speaker of the meeting if possible, and else to a person if possible."""
    columns: dict[str, Any] = {"owner_speaker_id": None, "owner_person_id": None, "owner_name": None}
    if owner is None:
        return columns
    name = replace_surrogates(owner.name)
    is_owner: ColumnElement[bool]
    if owner.speaker_id is None:
        is_owner = transcripts.c.current & (speakers.c.label == name)
    else:
        is_owner = speakers.c.id == owner.speaker_id
    speaker_query = select(speakers.c.id).join(transcripts).where(transcripts.c.meeting_id == meeting_id, is_owner)
    columns["owner_speaker_id"] = connection.scalar(speaker_query)
    if columns["owner_speaker_id"] is None:
        columns["owner_person_id"] = find_person_id(connection, name)
        columns["owner_name"] = name
    return columns
