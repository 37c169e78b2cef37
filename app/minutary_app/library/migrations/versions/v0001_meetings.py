"""Meetings, transcripts, people, minutes and the glossary."""

from alembic import op

revision = "0001"
down_revision = None

CREATE_TABLE_STATEMENTS = """
CREATE TABLE meetings (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, title TEXT NOT NULL, added DATETIME NOT NULL,
    duration FLOAT NOT NULL, status TEXT NOT NULL, error TEXT, request JSON, damaged BOOLEAN NOT NULL,
    trashed BOOLEAN NOT NULL, layout JSON NOT NULL, marks JSON NOT NULL, gaps JSON NOT NULL);
CREATE TABLE tracks (
    id INTEGER NOT NULL PRIMARY KEY, meeting_id INTEGER NOT NULL, file TEXT NOT NULL,
    FOREIGN KEY (meeting_id) REFERENCES meetings (id) ON DELETE CASCADE);
CREATE TABLE transcripts (
    id INTEGER NOT NULL PRIMARY KEY, meeting_id INTEGER NOT NULL, current BOOLEAN NOT NULL, made DATETIME NOT NULL,
    engine TEXT NOT NULL, language TEXT, models JSON NOT NULL, missed JSON NOT NULL,
    FOREIGN KEY (meeting_id) REFERENCES meetings (id) ON DELETE CASCADE);
CREATE TABLE people (id INTEGER NOT NULL PRIMARY KEY, name TEXT NOT NULL, key TEXT NOT NULL, consent DATETIME,
    UNIQUE (key));
CREATE TABLE speakers (
    id INTEGER NOT NULL PRIMARY KEY, transcript_id INTEGER NOT NULL, label TEXT NOT NULL, name TEXT, person_id INTEGER,
    FOREIGN KEY (transcript_id) REFERENCES transcripts (id) ON DELETE CASCADE,
    FOREIGN KEY (person_id) REFERENCES people (id) ON DELETE SET NULL);
CREATE TABLE segments (
    id INTEGER NOT NULL PRIMARY KEY, speaker_id INTEGER NOT NULL, start FLOAT NOT NULL, searchable TEXT NOT NULL,
    words TEXT NOT NULL,
    FOREIGN KEY (speaker_id) REFERENCES speakers (id) ON DELETE CASCADE);
CREATE TABLE samples (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, person_id INTEGER NOT NULL, speaker_id INTEGER,
    seconds FLOAT NOT NULL, sound BLOB NOT NULL,
    FOREIGN KEY (person_id) REFERENCES people (id) ON DELETE CASCADE,
    FOREIGN KEY (speaker_id) REFERENCES speakers (id) ON DELETE SET NULL);
CREATE TABLE voiceprints (
    sample_id INTEGER NOT NULL, model TEXT NOT NULL, narrow FLOAT NOT NULL, vector BLOB NOT NULL,
    PRIMARY KEY (sample_id, model),
    FOREIGN KEY (sample_id) REFERENCES samples (id) ON DELETE CASCADE);
CREATE TABLE minutes (
    meeting_id INTEGER NOT NULL PRIMARY KEY, page JSON NOT NULL,
    FOREIGN KEY (meeting_id) REFERENCES meetings (id) ON DELETE CASCADE);
CREATE TABLE outlines (
    meeting_id INTEGER NOT NULL PRIMARY KEY, levels BLOB NOT NULL,
    FOREIGN KEY (meeting_id) REFERENCES meetings (id) ON DELETE CASCADE);
CREATE TABLE terms (text TEXT NOT NULL PRIMARY KEY, listed BOOLEAN, corrections INTEGER NOT NULL)
"""
INDEXED_COLUMNS_BY_TABLE = {
    "tracks": ["meeting_id"],
    "transcripts": ["meeting_id"],
    "speakers": ["transcript_id", "person_id"],
    "segments": ["speaker_id"],
    "samples": ["person_id", "speaker_id"],
}


def upgrade() -> None:
    for statement in CREATE_TABLE_STATEMENTS.split(";"):
        op.execute(statement)
    for table, columns in INDEXED_COLUMNS_BY_TABLE.items():
        for column in columns:
            op.create_index(f"ix_{table}_{column}", table, [column])
