"""Minutes items become rows, and a meeting gets its date, its attendees and the request of each transcript.

Format 0002 stored each meeting's minutes as one JSON object. Its text is preserved exactly, so that exports do not
change; dates, people and speakers are linked where the text identifies one without doubt. The parsing is repeated here
because the application's may change.

The search index is derived data, and must match the queries of whichever version runs this migration. That version
therefore passes its normalization in.
"""

import hashlib
import json
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, time
from typing import Any
from uuid import uuid4

from alembic import context, op
from sqlalchemy import Connection

revision = "0003"
down_revision = "0002"

SCHEMA_STATEMENTS = """
DROP TABLE minutes;
ALTER TABLE meetings ADD COLUMN date DATETIME;
ALTER TABLE meetings ADD COLUMN date_text TEXT NOT NULL DEFAULT '';
ALTER TABLE meetings ADD COLUMN redactions JSON NOT NULL DEFAULT '[]';
ALTER TABLE meetings ADD COLUMN searchable TEXT NOT NULL DEFAULT '';
ALTER TABLE speakers ADD COLUMN is_merged BOOLEAN NOT NULL DEFAULT '0';
UPDATE speakers SET is_merged = NOT EXISTS (SELECT 1 FROM segments WHERE speaker_id = speakers.id);
ALTER TABLE transcripts ADD COLUMN request JSON;
ALTER TABLE people ADD COLUMN merged_consents JSON NOT NULL DEFAULT '[]';
ALTER TABLE samples ADD COLUMN source_meeting_added DATETIME;
ALTER TABLE samples ADD COLUMN source_spans JSON;
CREATE TABLE corrections (
    sha256 TEXT NOT NULL PRIMARY KEY, occurrence_count INTEGER NOT NULL, is_declined BOOLEAN NOT NULL);
CREATE TABLE attendees (
    id INTEGER NOT NULL PRIMARY KEY, meeting_id INTEGER NOT NULL, position INTEGER NOT NULL, name TEXT NOT NULL,
    separator TEXT NOT NULL, person_id INTEGER,
    FOREIGN KEY (meeting_id) REFERENCES meetings (id) ON DELETE CASCADE,
    FOREIGN KEY (person_id) REFERENCES people (id) ON DELETE SET NULL);
CREATE TABLE minutes (
    meeting_id INTEGER NOT NULL PRIMARY KEY, custom_heading TEXT NOT NULL, location TEXT NOT NULL,
    apologies TEXT NOT NULL, next_meeting TEXT NOT NULL, has_suggestions BOOLEAN NOT NULL, draft_source JSON,
    FOREIGN KEY (meeting_id) REFERENCES meetings (id) ON DELETE CASCADE);
CREATE TABLE draft_requests (
    id INTEGER NOT NULL PRIMARY KEY, meeting_id INTEGER NOT NULL,
    FOREIGN KEY (meeting_id) REFERENCES meetings (id) ON DELETE CASCADE);
CREATE TABLE minutes_cache (
    meeting_id INTEGER NOT NULL, "key" TEXT NOT NULL, value TEXT NOT NULL,
    PRIMARY KEY (meeting_id, "key"),
    FOREIGN KEY (meeting_id) REFERENCES meetings (id) ON DELETE CASCADE);
CREATE TABLE minutes_items (
    id TEXT NOT NULL PRIMARY KEY, meeting_id INTEGER NOT NULL, topic_id TEXT, position INTEGER NOT NULL,
    kind TEXT NOT NULL, text TEXT NOT NULL, status TEXT NOT NULL, is_done BOOLEAN NOT NULL,
    owner_speaker_id INTEGER, owner_person_id INTEGER, owner_name TEXT, due_date DATE, due_text TEXT,
    evidence_checksum INTEGER, speaker_mentions JSON, searchable TEXT NOT NULL DEFAULT '',
    CHECK (owner_speaker_id IS NULL OR owner_person_id IS NULL),
    FOREIGN KEY (meeting_id) REFERENCES meetings (id) ON DELETE CASCADE,
    FOREIGN KEY (topic_id) REFERENCES minutes_items (id) ON DELETE SET NULL,
    FOREIGN KEY (owner_speaker_id) REFERENCES speakers (id) ON DELETE SET NULL,
    FOREIGN KEY (owner_person_id) REFERENCES people (id) ON DELETE SET NULL);
CREATE TABLE series (
    id INTEGER NOT NULL PRIMARY KEY, name TEXT NOT NULL, "key" TEXT NOT NULL, location TEXT NOT NULL,
    language TEXT NOT NULL, template TEXT NOT NULL, UNIQUE ("key"));
CREATE TABLE series_members (
    id INTEGER NOT NULL PRIMARY KEY, series_id INTEGER NOT NULL, name TEXT NOT NULL, person_id INTEGER,
    FOREIGN KEY (series_id) REFERENCES series (id) ON DELETE CASCADE,
    FOREIGN KEY (person_id) REFERENCES people (id) ON DELETE SET NULL);
CREATE TABLE series_meetings (
    meeting_id INTEGER NOT NULL PRIMARY KEY, series_id INTEGER NOT NULL,
    FOREIGN KEY (meeting_id) REFERENCES meetings (id) ON DELETE CASCADE,
    FOREIGN KEY (series_id) REFERENCES series (id) ON DELETE CASCADE);
CREATE TABLE meeting_tags (
    meeting_id INTEGER NOT NULL, tag TEXT NOT NULL, PRIMARY KEY (meeting_id, tag),
    FOREIGN KEY (meeting_id) REFERENCES meetings (id) ON DELETE CASCADE);
CREATE TABLE matters_arising (
    meeting_id INTEGER NOT NULL, item_id TEXT NOT NULL, PRIMARY KEY (meeting_id, item_id),
    FOREIGN KEY (meeting_id) REFERENCES meetings (id) ON DELETE CASCADE,
    FOREIGN KEY (item_id) REFERENCES minutes_items (id) ON DELETE CASCADE);
CREATE TABLE evidence_spans (
    item_id TEXT NOT NULL, position INTEGER NOT NULL, start_seconds FLOAT NOT NULL, end_seconds FLOAT NOT NULL,
    PRIMARY KEY (item_id, position),
    FOREIGN KEY (item_id) REFERENCES minutes_items (id) ON DELETE CASCADE)
"""
INDEXED_COLUMNS_BY_TABLE = {
    "attendees": ["meeting_id", "person_id"],
    "draft_requests": ["meeting_id"],
    "matters_arising": ["item_id"],
    "minutes_items": ["meeting_id", "topic_id", "kind", "owner_speaker_id", "owner_person_id"],
    "series_meetings": ["series_id"],
    "series_members": ["series_id", "person_id"],
}
# A name, and the separator after it. A separator in parentheses, as in "Bo (chair, acting)", belongs to the name.
ATTENDEE_PATTERN = re.compile(r"((?:\([^()]*\)|.)+?)(\s*[,;\uff0c\uff1b\u3001][\s,;\uff0c\uff1b\u3001]*|\Z)", re.DOTALL)
INDEX_BATCH_SEGMENTS = 10_000
REINDEX_STATEMENTS = (
    "INSERT INTO search (search, rowid, searchable, speaker_id) VALUES ('delete', :id, :old, :speaker_id)",
    "INSERT INTO search (rowid, searchable, speaker_id) VALUES (:id, :new, :speaker_id)",
    "UPDATE segments SET searchable = :new WHERE id = :id",
)
CURRENT_SPEAKERS_JOIN = "speakers JOIN transcripts ON transcripts.id = transcript_id AND current AND meeting_id = ?"


def upgrade() -> None:
    connection = op.get_bind()
    old_rows = connection.exec_driver_sql(
        "SELECT meeting_id, title, page FROM minutes JOIN meetings ON meetings.id = meeting_id"
    ).all()
    for statement in SCHEMA_STATEMENTS.split(";"):
        op.execute(statement)
    for table, columns in INDEXED_COLUMNS_BY_TABLE.items():
        for column in columns:
            op.create_index(f"ix_{table}_{column}", table, [column])
    person_ids = {row.key: row.id for row in connection.exec_driver_sql("SELECT key, id FROM people")}
    for meeting_id, meeting_title, page_json in old_rows:
        page = json.loads(page_json, object_hook=_replace_surrogates)
        _migrate_header(connection, meeting_id, meeting_title, page)
        _migrate_attendees(connection, meeting_id, page.get("present", ""), person_ids)
        _migrate_items(connection, meeting_id, page.get("items", []), person_ids)
    build_index_text = context.config.attributes["build_index_text"]
    _update_search_index(connection, build_index_text)
    for table, column in (("meetings", "title"), ("minutes_items", "text")):
        for row_id, text in connection.exec_driver_sql(f"SELECT id, {column} FROM {table}").all():
            statement = f"UPDATE {table} SET searchable = ? WHERE id = ?"
            connection.exec_driver_sql(statement, (build_index_text(text), row_id))
    _migrate_terms(connection)


def _migrate_terms(connection: Connection) -> None:
    """Keep only the glossary in `terms`. Its other rows, which are words of meetings, become hashes."""
    for text, listed, count in connection.exec_driver_sql("SELECT * FROM terms WHERE listed IS NOT 1").all():
        sha256 = hashlib.sha256(text.encode()).hexdigest()
        _insert_row(connection, "corrections", sha256=sha256, occurrence_count=count, is_declined=listed is not None)
    op.execute("DELETE FROM terms WHERE listed IS NOT 1")
    op.execute("ALTER TABLE terms DROP COLUMN listed")
    op.execute("ALTER TABLE terms DROP COLUMN corrections")


def _update_search_index(connection: Connection, build_index_text: Callable[[str], str]) -> None:
    """Format 0002 indexed each text in NFKC with spaces added, which loses nothing that a search distinguishes."""
    last_id = 0
    query = "SELECT id, speaker_id, searchable FROM segments WHERE id > ? ORDER BY id LIMIT ?"
    while rows := connection.exec_driver_sql(query, (last_id, INDEX_BATCH_SEGMENTS)).all():
        last_id = rows[-1].id
        changes = []
        for segment_id, speaker_id, old_text in rows:
            new_text = build_index_text(old_text)
            if not old_text.isascii() or new_text != old_text.lower():  # The tokenizer ignores the case of ASCII.
                changes.append({"id": segment_id, "speaker_id": speaker_id, "old": old_text, "new": new_text})
        if changes:
            for statement in REINDEX_STATEMENTS:
                connection.exec_driver_sql(statement, changes)


def _migrate_header(connection: Connection, meeting_id: int, meeting_title: str, page: dict[str, Any]) -> None:
    """The user may have typed both titles, so one that differs from the meeting's remains as the minutes' heading."""
    minutes_title = page.get("title", "")
    _insert_row(
        connection,
        "minutes",
        meeting_id=meeting_id,
        custom_heading="" if minutes_title == meeting_title else minutes_title,
        location=page.get("place", ""),
        apologies=page.get("apologies", ""),
        next_meeting=page.get("next_meeting", ""),
        has_suggestions=page.get("suggested", False),
    )
    date_text = page.get("date", "")
    timestamp = None
    if day := _parse_iso_date(date_text):
        with suppress(OverflowError, OSError, ValueError):  # The platform may not support the year.
            utc_time = datetime.combine(day, time(12)).astimezone(UTC)  # Local noon.
            timestamp = utc_time.replace(tzinfo=None).isoformat(" ", "microseconds")
    connection.exec_driver_sql(
        "UPDATE meetings SET date = ?, date_text = ? WHERE id = ?", (timestamp, date_text, meeting_id)
    )


def _migrate_attendees(connection: Connection, meeting_id: int, text: str, person_ids: dict[str, int]) -> None:
    for position, (name, separator) in enumerate(ATTENDEE_PATTERN.findall(text)):
        _insert_row(
            connection,
            "attendees",
            meeting_id=meeting_id,
            position=position,
            name=name,
            separator=separator,
            person_id=person_ids.get(_make_name_key(name)),
        )


def _migrate_items(
    connection: Connection, meeting_id: int, items: list[dict[str, Any]], person_ids: dict[str, int]
) -> None:
    """Place each item under the topic that precedes it, which keeps the order."""
    speaker_query = f"SELECT label, speakers.id AS id FROM {CURRENT_SPEAKERS_JOIN}"
    speaker_ids = {row.label: row.id for row in connection.exec_driver_sql(speaker_query, (meeting_id,))}
    next_positions: dict[str | None, int] = {}
    topic_id = None
    for item in items:
        item_id = uuid4().hex
        is_topic = item["kind"] == "topic"
        parent_id = None if is_topic else topic_id
        position = next_positions.get(parent_id, 0)
        next_positions[parent_id] = position + 1
        if is_topic:
            topic_id = item_id
        due_date = _parse_iso_date(item["due"])
        _insert_row(
            connection,
            "minutes_items",
            id=item_id,
            meeting_id=meeting_id,
            topic_id=parent_id,
            position=position,
            kind=item["kind"],
            text=item["text"],
            status=item["state"],
            is_done=False,
            due_date=due_date.isoformat() if due_date else None,
            due_text=item["due"] or None,
            **_resolve_owner(item["owner"], speaker_ids, person_ids),
        )
        if item["moment"] is not None:
            _insert_row(
                connection,
                "evidence_spans",
                item_id=item_id,
                position=0,
                start_seconds=item["moment"],
                end_seconds=_find_evidence_end(connection, meeting_id, item["moment"]),
            )


def _resolve_owner(owner: str, speaker_ids: dict[str, int], person_ids: dict[str, int]) -> dict[str, Any]:
    """Return the owner's columns. The old text was a label in the current transcript, or any name."""
    if not owner:
        return {}
    if owner in speaker_ids:
        return {"owner_speaker_id": speaker_ids[owner]}
    return {"owner_person_id": person_ids.get(_make_name_key(owner)), "owner_name": owner}


def _find_evidence_end(connection: Connection, meeting_id: int, moment: float) -> float:
    """Only the start was stored. Return the end of the last segment that had begun by then, or `moment` if later."""
    words_json = connection.exec_driver_sql(
        f"SELECT words FROM {CURRENT_SPEAKERS_JOIN} JOIN segments ON speaker_id = speakers.id "
        "WHERE start <= ? ORDER BY start DESC LIMIT 1",
        (meeting_id, moment),
    ).scalar()
    if words_json is None:
        return moment
    _text, _start, end, _confidence = json.loads(words_json)[-1]
    return max(moment, end)


def _parse_iso_date(text: str) -> date | None:
    """Parse YYYY-MM-DD. Other forms, such as 03/04/2027, are ambiguous and remain text."""
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text.strip()):
        with suppress(ValueError):
            return date.fromisoformat(text.strip())
    return None


def _make_name_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _replace_surrogates(json_object: dict[str, Any]) -> dict[str, Any]:
    """JSON could store lone surrogates, but a text column cannot."""
    for key, value in json_object.items():
        if isinstance(value, str):
            json_object[key] = value.encode(errors="replace").decode()
    return json_object


def _insert_row(connection: Connection, table: str, **column_values: Any) -> None:
    columns = ", ".join(column_values)
    placeholders = ", ".join(f":{column}" for column in column_values)
    connection.exec_driver_sql(f"INSERT INTO {table} ({columns}) VALUES ({placeholders})", column_values)
