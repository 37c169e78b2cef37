"""Applies tombstones to a database. This uses plain SQL, because a backup keeps the format in which it was made."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from minutary_app.library.connections import REQUEST_COMPACTION_STATEMENT
from minutary_app.library.erasure.minutes import PassageText, redact_minutes_items, redact_minutes_page
from minutary_app.library.erasure.tombstones import Tombstone, TombstoneKind, hash_sample
from minutary_app.library.inventory import REDACTION_POLICIES, RedactionPolicy
from minutary_app.library.meeting_rows import MissingMeetingError
from minutary_app.library.search_text import build_index_text
from minutary_app.library.transcripts import deserialize_words, serialize_words
from minutary_engine.transcript import Seconds, Segment, Word

SPEAKERS_OF_MEETING = (
    "SELECT speakers.id FROM speakers JOIN transcripts ON transcripts.id = transcript_id AND meeting_id = ?"
)


def create_meeting_tombstone(connection: sqlite3.Connection, kind: TombstoneKind, meeting_id: int) -> Tombstone:
    rows = connection.execute("SELECT added FROM meetings WHERE id = ?", [meeting_id]).fetchall()
    if not rows:
        raise MissingMeetingError.for_id(meeting_id)
    tombstone = Tombstone(kind=kind, meeting_id=meeting_id, meeting_added=rows[0][0])
    return replace(tombstone, track_names=find_track_names(connection, tombstone))


def create_passage_tombstone(
    connection: sqlite3.Connection, meeting_id: int, start: Seconds, end: Seconds
) -> Tombstone:
    """The hashes find samples in a backup that has lost their link to the meeting."""
    tombstone = replace(create_meeting_tombstone(connection, TombstoneKind.PASSAGE, meeting_id), start=start, end=end)
    sample_audio = _find_samples_of_unknown_span(connection, meeting_id).values()
    return replace(tombstone, sample_hashes=tuple(map(hash_sample, sample_audio)))


def erase_rows(connection: sqlite3.Connection, tombstones: Sequence[Tombstone]) -> None:
    """Apply `tombstones` in one transaction. Applying one again changes nothing."""
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        previous_change_count = connection.total_changes
        for tombstone in tombstones:
            _delete_samples_by_hash(connection, tombstone)
            _delete_samples_by_span(connection, tombstone)
            connection.executemany("DELETE FROM people WHERE consent = ?", zip(tombstone.consents))
            if not _has_meeting(connection, tombstone):
                continue
            parameters = [tombstone.meeting_id]
            match tombstone.kind:
                case TombstoneKind.MEETING:
                    connection.execute("DELETE FROM meetings WHERE id = ?", parameters)
                    _delete_corrections(connection)
                case TombstoneKind.AUDIO:
                    connection.execute("DELETE FROM tracks WHERE meeting_id = ?", parameters)
                    connection.execute("DELETE FROM outlines WHERE meeting_id = ?", parameters)
                case TombstoneKind.PASSAGE:
                    _redact_passage(connection, tombstone)
        if connection.total_changes != previous_change_count:
            connection.execute(REQUEST_COMPACTION_STATEMENT)


def find_track_names(connection: sqlite3.Connection, tombstone: Tombstone) -> tuple[str, ...]:
    """Return the names of the audio files that the tombstone's meeting has in this database."""
    if not _has_meeting(connection, tombstone):
        return ()
    rows = connection.execute("SELECT file FROM tracks WHERE meeting_id = ?", [tombstone.meeting_id])
    return tuple(name for (name,) in rows)


def read_consents(connection: sqlite3.Connection) -> dict[int, list[str]]:
    """Return the consent times that identify each person who has consented, by id."""
    merged_column = "merged_consents" if _has_column(connection, "people", "merged_consents") else "'[]'"
    rows = connection.execute(f"SELECT id, consent, {merged_column} FROM people WHERE consent IS NOT NULL")
    return {person_id: [consent, *json.loads(merged_json)] for person_id, consent, merged_json in rows}


def _has_column(connection: sqlite3.Connection, table_name: str, column_name: str) -> bool:
    query = "SELECT 1 FROM pragma_table_info(?) WHERE name = ?"
    return bool(connection.execute(query, [table_name, column_name]).fetchall())


def _has_meeting(connection: sqlite3.Connection, tombstone: Tombstone) -> bool:
    query = "SELECT 1 FROM meetings WHERE id = ? AND added = ?"
    return bool(connection.execute(query, [tombstone.meeting_id, tombstone.meeting_added]).fetchall())


def _find_samples_of_unknown_span(connection: sqlite3.Connection, meeting_id: int) -> dict[int, bytes]:
    """Return the audio, by id, of the samples that may come from anywhere in the meeting, as those of format 0002."""
    query = f"SELECT id, sound FROM samples WHERE speaker_id IN ({SPEAKERS_OF_MEETING})"
    if _has_column(connection, "samples", "source_spans"):
        query += " AND source_spans IS NULL"
    return dict(connection.execute(query, [meeting_id]))


def _delete_samples_by_span(connection: sqlite3.Connection, tombstone: Tombstone) -> None:
    """This also reaches a sample that has outlasted its meeting."""
    if tombstone.kind == TombstoneKind.PASSAGE and _has_column(connection, "samples", "source_spans"):
        query = "SELECT id, source_spans FROM samples WHERE source_meeting_added = ? AND source_spans IS NOT NULL"
        for sample_id, spans_json in connection.execute(query, [tombstone.meeting_added]).fetchall():
            if any(tombstone.overlaps_span(*span) for span in json.loads(spans_json)):
                connection.execute("DELETE FROM samples WHERE id = ?", [sample_id])


def _delete_samples_by_hash(connection: sqlite3.Connection, tombstone: Tombstone) -> None:
    """Find samples under whichever person has them here, unless that person consented after the erasure."""
    if tombstone.sample_hashes:
        query = "SELECT samples.id, sound FROM samples JOIN people ON people.id = person_id WHERE consent < ?"
        rows = connection.execute(query, [tombstone.recorded])
        sample_ids = [sample_id for sample_id, audio in rows if hash_sample(audio) in tombstone.sample_hashes]
        connection.executemany("DELETE FROM samples WHERE id = ?", zip(sample_ids))


def _delete_corrections(connection: sqlite3.Connection) -> None:
    """Corrections do not record their meeting, so all are deleted."""
    if _has_column(connection, "terms", "listed"):
        connection.execute("DELETE FROM terms WHERE listed IS NOT 1")
    else:
        connection.execute("DELETE FROM corrections WHERE NOT is_declined")


def _redact_passage(connection: sqlite3.Connection, tombstone: Tombstone) -> None:
    parameters = [tombstone.meeting_id]
    # These may have been computed again from the audio, if silencing it failed at the first attempt.
    connection.execute("DELETE FROM outlines WHERE meeting_id = ?", parameters)
    if not _add_redaction_mark(connection, tombstone):
        return
    passage_text = _redact_segments(connection, tombstone)
    if _has_column(connection, "minutes", "page"):
        redact_minutes_page(connection, tombstone, passage_text)
    else:
        redact_minutes_items(connection, tombstone, passage_text)
    sample_ids = _find_samples_of_unknown_span(connection, tombstone.meeting_id)
    connection.executemany("DELETE FROM samples WHERE id = ?", zip(sample_ids))
    for table_name, policy in REDACTION_POLICIES.items():
        if policy is RedactionPolicy.DELETE_MEETING_ROWS and _has_column(connection, table_name, "meeting_id"):
            connection.execute(f"DELETE FROM {table_name} WHERE meeting_id = ?", parameters)
    # A backup may have the meeting from before its import. Transcribing the original file would restore the passage.
    connection.execute("UPDATE meetings SET request = json_remove(request, '$.sources') WHERE id = ?", parameters)
    _delete_corrections(connection)


def _add_redaction_mark(connection: sqlite3.Connection, tombstone: Tombstone) -> bool:
    """Return False if the meeting has the mark already. Format 0002 gets it when it is restored."""
    if not _has_column(connection, "meetings", "redactions"):
        return True
    [(marks_json,)] = connection.execute("SELECT redactions FROM meetings WHERE id = ?", [tombstone.meeting_id])
    marks = json.loads(marks_json)
    if [tombstone.start, tombstone.end] in marks:
        return False
    marks_json = json.dumps(sorted([*marks, [tombstone.start, tombstone.end]]))
    connection.execute("UPDATE meetings SET redactions = ? WHERE id = ?", [marks_json, tombstone.meeting_id])
    return True


def _redact_segments(connection: sqlite3.Connection, tombstone: Tombstone) -> PassageText:
    """Remove the passage's words from every version, and split each segment that continues after the passage."""

    def compare_with_passage(word: Word) -> int:
        if tombstone.overlaps_span(word.start, word.end):
            return 0
        return -1 if word.start < tombstone.start else 1

    passage_text = PassageText(first_segment_start=tombstone.start)
    query = f"SELECT id, speaker_id, words FROM segments WHERE speaker_id IN ({SPEAKERS_OF_MEETING})"
    for segment_id, speaker_id, words_json in connection.execute(query, [tombstone.meeting_id]).fetchall():
        groups = groupby(deserialize_words(words_json), compare_with_passage)
        parts = [(side, Segment("", tuple(words))) for side, words in groups]
        is_affected = len(parts) > 1 or parts[0][0] == 0
        if is_affected:
            connection.execute("DELETE FROM segments WHERE id = ?", [segment_id])
            passage_text.first_segment_start = min(passage_text.first_segment_start, parts[0][1].start)
        for side, part in parts:
            (passage_text.kept_texts if side else passage_text.removed_texts).append(part.text)
            if side and is_affected:
                row = [speaker_id, part.start, build_index_text(part.text), serialize_words(part.words)]
                connection.execute(
                    "INSERT INTO segments (speaker_id, start, searchable, words) VALUES (?, ?, ?, ?)", row
                )
    return passage_text
