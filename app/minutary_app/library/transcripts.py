"""Reads and writes transcripts as rows. A meeting has any number of versions, of which one is current."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from itertools import starmap

from sqlalchemy import Connection, delete, exists, insert, select, update

from minutary_app.library.database import insert_rows, request_compaction
from minutary_app.library.errors import LibraryError
from minutary_app.library.meeting_rows import read_meeting_row
from minutary_app.library.names import find_unused_label, make_name_key
from minutary_app.library.records import Request, TranscriptVersion
from minutary_app.library.schema import meetings, people, segments, speakers, transcripts
from minutary_app.library.search_text import build_index_text
from minutary_engine.transcript import Segment, Transcript, Word, is_speaker_label, sort_segments

FTS_SECURE_DELETE_SQLITE_VERSION = (3, 42)
_JSON_DECODER = json.JSONDecoder()


def serialize_words(words: Sequence[Word]) -> str:
    """Return the canonical JSON of `words`: equal words always give equal text."""
    rows = [(word.text, float(word.start), float(word.end), float(word.confidence)) for word in words]
    return json.dumps(rows, ensure_ascii=False, separators=(",", ":"))


def deserialize_words(words_json: str) -> tuple[Word, ...]:
    rows, _end_index = _JSON_DECODER.raw_decode(words_json)  # Faster than `json.loads`, which scans for whitespace.
    return tuple(starmap(Word, rows))


def insert_version(
    connection: Connection, meeting_id: int, engine: str, transcript: Transcript, request: Request | None
) -> None:
    """Store `transcript` as a new version, and make it the current one."""
    row = {
        "meeting_id": meeting_id,
        "current": True,
        "made": datetime.now(UTC),
        "engine": engine,
        "language": transcript.language,
        "models": dict(transcript.models),
        "missed": transcript.missed,
        # The library has its own copy of the audio by now, and must not retain the paths of the user's files.
        "request": asdict(replace(request, sources=())) if request else None,
    }
    [version_id] = insert_rows(connection, transcripts, [row])
    set_current_version(connection, meeting_id, version_id)
    speaker_ids = _insert_speakers(connection, version_id, transcript.speakers)
    _insert_segments(connection, transcript.segments, speaker_ids)


def set_current_version(connection: Connection, meeting_id: int, version_id: int) -> None:
    is_of_meeting = transcripts.c.meeting_id == meeting_id
    if version_id not in connection.scalars(select(transcripts.c.id).where(is_of_meeting)).all():
        raise LibraryError(f"Meeting {meeting_id} has no such version.")
    connection.execute(update(transcripts).where(is_of_meeting).values(current=transcripts.c.id == version_id))


def read_current_version(connection: Connection, meeting_id: int) -> TranscriptVersion:
    duration = read_meeting_row(connection, meeting_id).duration
    version_query = select(transcripts).where(transcripts.c.meeting_id == meeting_id, transcripts.c.current)
    version = connection.execute(version_query).first()
    if version is None:
        raise LibraryError(
            f"Meeting {meeting_id} has not been transcribed; `minutary meetings transcribe {meeting_id}` does that."
        )
    is_of_version = speakers.c.transcript_id == version.id
    segment_query = select(speakers.c.label, segments.c.words).join(segments).where(is_of_version)
    segment_rows = connection.execute(segment_query.order_by(segments.c.id))
    transcript = Transcript(
        segments=sort_segments(Segment(label, deserialize_words(words_json)) for label, words_json in segment_rows),
        duration=duration,
        models=version.models,
        missed=tuple((start, end) for start, end in version.missed),
        language=version.language,
    )
    speaker_rows = connection.execute(select(speakers).where(is_of_version))
    names_by_label = {row.label: row.name for row in speaker_rows if row.name}
    return TranscriptVersion(version.id, transcript, names_by_label)


def replace_segments(
    connection: Connection, version_id: int, removed: Sequence[Segment], added: Sequence[Segment]
) -> None:
    """Delete the `removed` segments and insert the `added` ones. Their speakers are labels."""
    speaker_rows = connection.execute(select(speakers).where(speakers.c.transcript_id == version_id))
    speaker_ids = {row.label: row.id for row in speaker_rows}
    for label in {segment.speaker for segment in added} - speaker_ids.keys():
        [speaker_ids[label]] = insert_rows(connection, speakers, [{"transcript_id": version_id, "label": label}])
    removed_ids = _find_segment_ids(connection, removed, speaker_ids)
    _reject_redacted_words(connection, version_id, added)
    _delete_segments_securely(connection, removed_ids)
    _insert_segments(connection, added, speaker_ids)
    _update_merged_flags(connection, removed, added, speaker_ids)


def _update_merged_flags(
    connection: Connection, removed: Sequence[Segment], added: Sequence[Segment], speaker_ids: Mapping[str, int]
) -> None:
    """Flag each speaker who has no segments left because words were reassigned, and not because they were deleted."""
    added_words = {word for segment in added for word in segment.words}
    reassigned_labels = {segment.speaker for segment in removed if not added_words.isdisjoint(segment.words)}
    has_segments = exists().where(segments.c.speaker_id == speakers.c.id)
    for label in {segment.speaker for segment in (*removed, *added)}:
        statement = update(speakers).where(speakers.c.id == speaker_ids[label])
        connection.execute(statement.values(is_merged=~has_segments if label in reassigned_labels else False))


def _reject_redacted_words(connection: Connection, version_id: int, new_segments: Sequence[Segment]) -> None:
    """An undo in another window could otherwise bring back words that were deleted before the redaction."""
    query = select(meetings.c.redactions).join(transcripts).where(transcripts.c.id == version_id)
    for start, end in connection.scalar(query) or ():
        if any(start < word.midpoint < end for segment in new_segments for word in segment.words):
            raise LibraryError("That passage has been redacted, so this edit was not made.")


def _delete_segments_securely(connection: Connection, segment_ids: Sequence[int]) -> None:
    """Remove the words from the index at once. The option is slow for whole meetings, so it is set only here."""
    statement = "INSERT INTO search (search, rank) VALUES ('secure-delete', ?)"
    has_option = sqlite3.sqlite_version_info >= FTS_SECURE_DELETE_SQLITE_VERSION
    if has_option:
        connection.exec_driver_sql(statement, (1,))
    connection.execute(delete(segments).where(segments.c.id.in_(segment_ids)))
    if has_option:
        connection.exec_driver_sql(statement, (0,))
    request_compaction(connection)


def _find_segment_ids(
    connection: Connection, target_segments: Sequence[Segment], speaker_ids: Mapping[str, int]
) -> list[int]:
    """Find each segment by its content, so that a stale edit cannot overwrite another process's change."""
    query = select(segments).where(
        segments.c.speaker_id.in_(speaker_ids.values()),
        segments.c.start.in_({segment.start for segment in target_segments}),
    )
    ids_by_content = defaultdict(list)
    for row in connection.execute(query):
        ids_by_content[row.speaker_id, row.words].append(row.id)
    segment_ids = []
    for segment in target_segments:
        matching_ids = ids_by_content[speaker_ids.get(segment.speaker), serialize_words(segment.words)]
        if not matching_ids:
            raise LibraryError("The transcript has been changed elsewhere, so this edit was not made.")
        segment_ids.append(matching_ids.pop())
    return segment_ids


def _insert_speakers(connection: Connection, version_id: int, display_names: Sequence[str]) -> dict[str, int]:
    """Label the speakers, and link those who have a known person's name. Return their ids by display name.

    A display name that is a label stays one, because an imported file need not number its speakers in order.
    """
    used_labels = set(display_names)
    person_ids = {row.key: row.id for row in connection.execute(select(people))}
    rows = []
    for index, display_name in enumerate(display_names):
        label = display_name if is_speaker_label(display_name) else find_unused_label(index, used_labels)
        used_labels.add(label)
        name = None if display_name == label else display_name
        person_id = None if name is None else person_ids.get(make_name_key(name))
        rows.append({"transcript_id": version_id, "label": label, "name": name, "person_id": person_id})
    return dict(zip(display_names, insert_rows(connection, speakers, rows), strict=True))


def _insert_segments(connection: Connection, new_segments: Sequence[Segment], speaker_ids: Mapping[str, int]) -> None:
    rows = [
        {
            "speaker_id": speaker_ids[segment.speaker],
            "start": segment.start,
            "searchable": build_index_text(segment.text),
            "words": serialize_words(segment.words),
        }
        for segment in new_segments
    ]
    if rows:
        connection.execute(insert(segments), rows)
