"""The full-text index. It has the speaker's id as a token, so that one query finds what a person said."""

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.execute(
        "CREATE VIRTUAL TABLE search USING fts5(searchable, speaker_id, content=segments, content_rowid=id, "
        "columnsize=0, tokenize=\"unicode61 remove_diacritics 2 categories 'L* N* Co M*'\")"
    )
    op.execute(
        "CREATE TRIGGER segment_added AFTER INSERT ON segments BEGIN "
        "INSERT INTO search (rowid, searchable, speaker_id) VALUES (new.id, new.searchable, new.speaker_id); END"
    )
    op.execute(
        "CREATE TRIGGER segment_removed AFTER DELETE ON segments BEGIN INSERT INTO search "
        "(search, rowid, searchable, speaker_id) VALUES ('delete', old.id, old.searchable, old.speaker_id); END"
    )
    op.execute("INSERT INTO search (search) VALUES ('rebuild')")
