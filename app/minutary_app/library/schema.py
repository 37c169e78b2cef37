"""The tables of the current format. Every change needs a migration. All `DateTime` columns are in UTC."""

from sqlalchemy import (
    JSON,
    Boolean,
    CheckConstraint,
    Column,
    Date,
    DateTime,
    Float,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

REVISION = "0003"
metadata = MetaData(naming_convention={"ix": "ix_%(table_name)s_%(column_0_name)s"})


def _define_parent_key(column_name: str, table_name: str, *, primary_key: bool = False) -> Column[int]:
    """Define a required foreign key. The row is deleted with its parent."""
    foreign_key = ForeignKey(f"{table_name}.id", ondelete="CASCADE")
    return Column(column_name, Integer, foreign_key, nullable=False, index=not primary_key, primary_key=primary_key)


def _define_optional_key(column_name: str, table_name: str) -> Column[int]:
    """Define a foreign key that becomes null when its target is deleted."""
    return Column(column_name, Integer, ForeignKey(f"{table_name}.id", ondelete="SET NULL"), index=True)


meetings = Table(
    "meetings",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("title", Text, nullable=False),
    Column("added", DateTime, nullable=False),
    Column("duration", Float, nullable=False),
    Column("status", Text, nullable=False),
    Column("error", Text),
    Column("request", JSON),  # The `Request` of an unfinished transcription. It then moves to the transcript.
    Column("damaged", Boolean, nullable=False),
    Column("trashed", Boolean, nullable=False),
    Column("layout", JSON, nullable=False),  # A `TrackLayout`.
    Column("marks", JSON, nullable=False),
    Column("gaps", JSON, nullable=False),
    Column("date", DateTime),  # When it took place. If null, `added` stands for it.
    Column("date_text", Text, nullable=False, server_default=""),  # The date as the user typed it.
    Column("redactions", JSON, nullable=False, server_default="[]"),  # The start and end of each redacted passage.
    Column("searchable", Text, nullable=False, server_default=""),  # The title, from `build_index_text`.
    sqlite_autoincrement=True,  # A deleted meeting's id is never reused.
)
attendees = Table(
    "attendees",
    metadata,
    Column("id", Integer, primary_key=True),
    _define_parent_key("meeting_id", "meetings"),
    Column("position", Integer, nullable=False),
    Column("name", Text, nullable=False),
    Column("separator", Text, nullable=False),  # What the user typed between this name and the next.
    _define_optional_key("person_id", "people"),
)
series = Table(
    "series",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("key", Text, nullable=False, unique=True),  # From `make_name_key`.
    Column("location", Text, nullable=False),
    Column("language", Text, nullable=False),
    Column("template", Text, nullable=False),
)
series_members = Table(
    "series_members",
    metadata,
    Column("id", Integer, primary_key=True),
    _define_parent_key("series_id", "series"),
    Column("name", Text, nullable=False),
    _define_optional_key("person_id", "people"),
)
series_meetings = Table(
    "series_meetings",
    metadata,
    _define_parent_key("meeting_id", "meetings", primary_key=True),
    _define_parent_key("series_id", "series"),
)
meeting_tags = Table(
    "meeting_tags",
    metadata,
    _define_parent_key("meeting_id", "meetings", primary_key=True),
    Column("tag", Text, primary_key=True),  # From `make_name_key`.
)
tracks = Table(
    "tracks",
    metadata,
    Column("id", Integer, primary_key=True),
    _define_parent_key("meeting_id", "meetings"),
    Column("file", Text, nullable=False),  # Relative to the audio directory, so that the library can be moved.
)
transcripts = Table(
    "transcripts",
    metadata,
    Column("id", Integer, primary_key=True),
    _define_parent_key("meeting_id", "meetings"),
    Column("current", Boolean, nullable=False),  # True for exactly one of a meeting's versions.
    Column("made", DateTime, nullable=False),
    Column("engine", Text, nullable=False),
    Column("language", Text),
    Column("models", JSON, nullable=False),
    Column("missed", JSON, nullable=False),
    Column("request", JSON),  # The `Request` that produced it, without `sources`. Null if that is not known.
)
speakers = Table(
    "speakers",
    metadata,
    Column("id", Integer, primary_key=True),
    _define_parent_key("transcript_id", "transcripts"),
    Column("label", Text, nullable=False),  # Such as "Speaker 2".
    Column("name", Text),  # Shown instead of the label. It is kept when the person is forgotten.
    _define_optional_key("person_id", "people"),
    # True if the speaker's last words were reassigned. A speaker whose words were deleted has still attended.
    Column("is_merged", Boolean, nullable=False, server_default="0"),
)
# Triggers keep the FTS5 table `search` synchronized with this one.
segments = Table(
    "segments",
    metadata,
    Column("id", Integer, primary_key=True),
    _define_parent_key("speaker_id", "speakers"),
    Column("start", Float, nullable=False),
    Column("searchable", Text, nullable=False),  # From `build_index_text`.
    Column("words", Text, nullable=False),  # JSON: [text, start, end, confidence] for each word.
)
people = Table(
    "people",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("key", Text, nullable=False, unique=True),  # From `make_name_key`.
    Column("consent", DateTime),  # A person without consent has no samples.
    # The `consent` of each person who was merged into this one. Those values identify the person in earlier backups.
    Column("merged_consents", JSON, nullable=False, server_default="[]"),
)
samples = Table(
    "samples",
    metadata,
    Column("id", Integer, primary_key=True),
    _define_parent_key("person_id", "people"),
    _define_optional_key("speaker_id", "speakers"),  # The speaker from whom it was taken, if it came from a meeting.
    Column("seconds", Float, nullable=False),
    Column("sound", LargeBinary, nullable=False),  # 16 kHz mono, little-endian 16-bit PCM.
    Column("source_meeting_added", DateTime),  # Identifies that meeting in a backup, even if it is deleted here.
    Column("source_spans", JSON(none_as_null=True)),  # The start and end of its parts in the meeting, if known.
    sqlite_autoincrement=True,  # A voiceprint that is being computed must never be stored for another sample.
)
voiceprints = Table(
    "voiceprints",
    metadata,
    Column("sample_id", Integer, ForeignKey("samples.id", ondelete="CASCADE"), primary_key=True),
    Column("model", Text, primary_key=True),
    Column("narrow", Float, nullable=False),  # The fraction of the sample that is narrowband.
    Column("vector", LargeBinary, nullable=False),  # Little-endian float32: the embedding, then the telephone one.
)
minutes = Table(
    "minutes",
    metadata,
    _define_parent_key("meeting_id", "meetings", primary_key=True),
    # Format 0002 gave minutes a title of their own. This preserves one that differed from the meeting's title.
    Column("custom_heading", Text, nullable=False),
    Column("location", Text, nullable=False),
    Column("apologies", Text, nullable=False),
    Column("next_meeting", Text, nullable=False),
    Column("has_suggestions", Boolean, nullable=False),
    Column(
        "draft_source", JSON(none_as_null=True)
    ),  # A `DraftSource`. Null until a language model has written a draft.
)
# The meetings whose minutes the window has yet to draft, oldest request first.
draft_requests = Table(
    "draft_requests",
    metadata,
    Column("id", Integer, primary_key=True),
    _define_parent_key("meeting_id", "meetings"),
)
# The language model's results for a meeting, by the hash of each prompt. They paraphrase the transcript, so erasing any
# of its words must delete all of the meeting's rows. That loses only time.
minutes_cache = Table(
    "minutes_cache",
    metadata,
    _define_parent_key("meeting_id", "meetings", primary_key=True),
    Column("key", Text, primary_key=True),
    Column("value", Text, nullable=False),
)
minutes_items = Table(
    "minutes_items",
    metadata,
    Column("id", Text, primary_key=True),  # A UUID, so that an undone deletion can restore it.
    _define_parent_key("meeting_id", "meetings"),
    Column("topic_id", Text, ForeignKey("minutes_items.id", ondelete="SET NULL"), index=True),
    Column("position", Integer, nullable=False),  # Among the items of the same `topic_id`.
    Column("kind", Text, nullable=False, index=True),
    Column("text", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("is_done", Boolean, nullable=False),
    _define_optional_key("owner_speaker_id", "speakers"),
    _define_optional_key("owner_person_id", "people"),
    Column("owner_name", Text),  # Unless the owner is a speaker. It need not be the name of anyone in `people`.
    Column("due_date", Date),
    Column("due_text", Text),  # As it was typed or spoken, whether or not it is a date.
    Column("evidence_checksum", Integer),  # Of the words from which a language model wrote the item. Else null.
    Column("speaker_mentions", JSON(none_as_null=True)),  # The speaker's id for each name in such an item's `text`.
    Column("searchable", Text, nullable=False, server_default=""),  # The text, from `build_index_text`.
    CheckConstraint("owner_speaker_id IS NULL OR owner_person_id IS NULL"),
)
evidence_spans = Table(
    "evidence_spans",
    metadata,
    Column("item_id", Text, ForeignKey("minutes_items.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("start_seconds", Float, nullable=False),
    Column("end_seconds", Float, nullable=False),
)
# The actions of earlier meetings of its series that a meeting carries over.
matters_arising = Table(
    "matters_arising",
    metadata,
    _define_parent_key("meeting_id", "meetings", primary_key=True),
    Column("item_id", Text, ForeignKey("minutes_items.id", ondelete="CASCADE"), primary_key=True, index=True),
)
# The peaks from which a meeting's waveform is drawn.
outlines = Table(
    "outlines",
    metadata,
    _define_parent_key("meeting_id", "meetings", primary_key=True),
    Column("levels", LargeBinary, nullable=False),
)
terms = Table("terms", metadata, Column("text", Text, primary_key=True))
# Phrases that may be offered as terms. Only their hashes are stored, because they are words of meetings.
corrections = Table(
    "corrections",
    metadata,
    Column("sha256", Text, primary_key=True),
    Column("occurrence_count", Integer, nullable=False),  # How often the user has typed it over other words.
    Column("is_declined", Boolean, nullable=False),
)
