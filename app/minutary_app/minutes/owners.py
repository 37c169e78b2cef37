"""Names an owner who is an unnamed speaker of another transcript version, where the same label may be someone else."""

from collections import Counter
from dataclasses import dataclass

from sqlalchemy import Connection, func, or_, select

from minutary_app.library.meeting_rows import SPEAKER_DISPLAY_NAME
from minutary_app.library.schema import segments, speakers, transcripts
from minutary_app.library.transcripts import deserialize_words
from minutary_engine.transcript import Seconds, Segment

OTHER_VERSION_SUFFIX = " of another version"


@dataclass(frozen=True, slots=True)
class SpeakerMatchConfig:
    """How speakers are matched between two versions, by the times at which they speak."""

    sample_segment_count: int = 20  # A speaker's longest segments. The limit keeps loading fast for a long meeting.
    max_segment_seconds: Seconds = 120  # A segment that starts earlier than this before a sample is not compared.
    min_overlap_fraction: float = 0.5  # Of the sample's duration.


SPEAKER_MATCH_CONFIG = SpeakerMatchConfig()


def resolve_speaker_name(connection: Connection, meeting_id: int, speaker_id: int) -> str:
    """Return the name or label under which the current version shows the speaker `speaker_id` of any version.

    The match must be mutual, so that an action does not pass to someone with whom its owner has been merged.
    """
    speaker = connection.execute(select(speakers).where(speakers.c.id == speaker_id)).one()
    version_query = select(transcripts.c.id).where(transcripts.c.meeting_id == meeting_id, transcripts.c.current)
    current_version_id = connection.execute(version_query).scalar_one()
    if speaker.name or speaker.transcript_id == current_version_id:
        return str(speaker.name or speaker.label)
    match_id = _find_overlapping_speaker(connection, speaker_id, current_version_id)
    if match_id is None or _find_overlapping_speaker(connection, match_id, speaker.transcript_id) != speaker_id:
        return f"{speaker.label}{OTHER_VERSION_SUFFIX}"
    return str(connection.scalar(select(SPEAKER_DISPLAY_NAME).where(speakers.c.id == match_id)))


def _find_overlapping_speaker(connection: Connection, speaker_id: int, version_id: int) -> int | None:
    """Return the id of the speaker of `version_id` who speaks during most of the speech of `speaker_id`."""
    config = SPEAKER_MATCH_CONFIG
    sample_query = (
        select(segments.c.words)
        .where(segments.c.speaker_id == speaker_id)
        .order_by(func.length(segments.c.words).desc(), segments.c.start)
        .limit(config.sample_segment_count)
    )
    samples = [Segment("", deserialize_words(words_json)) for words_json in connection.scalars(sample_query)]
    if not samples:
        return None
    time_ranges = [
        segments.c.start.between(sample.start - config.max_segment_seconds, sample.end) for sample in samples
    ]
    candidate_query = select(segments).join(speakers).where(speakers.c.transcript_id == version_id, or_(*time_ranges))
    overlap_milliseconds: Counter[int] = Counter()
    for row in connection.execute(candidate_query):
        end = deserialize_words(row.words)[-1].end
        for sample in samples:
            if row.start < sample.end and sample.start < end:
                overlap_milliseconds[row.speaker_id] += round(
                    1000 * (min(end, sample.end) - max(row.start, sample.start))
                )
    sample_seconds = sum(sample.end - sample.start for sample in samples)
    for match_id, milliseconds in overlap_milliseconds.most_common(1):
        if milliseconds / 1000 > config.min_overlap_fraction * sample_seconds:
            return match_id
    return None
