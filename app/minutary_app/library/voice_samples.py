"""Reads and writes voice samples and their voiceprints, which are the library's biometric data."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection, exists, insert, select

from minutary_app.library.database import insert_rows
from minutary_app.library.schema import meetings, people, samples, speakers, transcripts, voiceprints
from minutary_engine.arrays import Floats
from minutary_engine.identification.voiceprint import Voiceprint
from minutary_engine.transcript import Seconds

PCM16_FULL_SCALE = 32768


@dataclass(frozen=True, slots=True)
class VoiceSample:
    """`audio` is 16 kHz mono speech of one person. `source_spans` are its parts' times, if it is from a meeting."""

    audio: Floats
    voiceprint: Voiceprint
    source_spans: Sequence[tuple[Seconds, Seconds]] | None = None


def insert_sample(connection: Connection, person_id: int, sample: VoiceSample, speaker_id: int | None = None) -> None:
    gain = (PCM16_FULL_SCALE - 1) / np.abs(sample.audio).max()  # Peak normalization keeps a quiet sample's resolution.
    meeting_query = (
        select(meetings.c.added)
        .select_from(speakers.join(transcripts).join(meetings))
        .where(speakers.c.id == speaker_id)
    )
    row = {
        "person_id": person_id,
        "speaker_id": speaker_id,
        "seconds": sample.voiceprint.speech_seconds,
        "sound": np.rint(sample.audio * gain).astype("<i2").tobytes(),
        "source_meeting_added": connection.scalar(meeting_query),
        "source_spans": sample.source_spans,
    }
    [sample_id] = insert_rows(connection, samples, [row])
    insert_voiceprint(connection, sample_id, sample.voiceprint)


def insert_voiceprint(connection: Connection, sample_id: int, voiceprint: Voiceprint) -> None:
    """Store `voiceprint`, unless the sample has been deleted or already has one from the same model."""
    if not connection.scalar(select(exists().where(samples.c.id == sample_id))):
        return
    telephone_embedding = voiceprint.telephone_embedding
    if telephone_embedding is None:
        telephone_embedding = np.zeros_like(voiceprint.embedding)
    row = {
        "sample_id": sample_id,
        "model": voiceprint.model_name,
        "narrow": voiceprint.narrowband_fraction,
        "vector": np.stack([voiceprint.embedding, telephone_embedding]).astype("<f4").tobytes(),
    }
    connection.execute(insert(voiceprints).prefix_with("OR IGNORE"), row)


def read_samples_without_voiceprint(connection: Connection, model_name: str, limit: int) -> dict[int, Floats]:
    """Return the audio, by sample id, of at most `limit` samples that have no voiceprint from `model_name`."""
    embedded_ids = select(voiceprints.c.sample_id).where(voiceprints.c.model == model_name)
    query = select(samples.c.id, samples.c.sound).where(samples.c.id.not_in(embedded_ids)).limit(limit)
    return {row.id: np.frombuffer(row.sound, "<i2") / np.float32(PCM16_FULL_SCALE) for row in connection.execute(query)}


def read_voiceprints_by_name(connection: Connection, model_name: str) -> dict[str, list[Voiceprint]]:
    query = (
        select(people.c.name, samples.c.seconds, voiceprints)
        .select_from(people.join(samples).join(voiceprints))
        .where(voiceprints.c.model == model_name)
        .order_by(samples.c.id)
    )
    voiceprints_by_name = defaultdict(list)
    for row in connection.execute(query):
        embedding, telephone_embedding = np.frombuffer(row.vector, "<f4").reshape(2, -1)
        voiceprint = Voiceprint(model_name, embedding, row.seconds, row.narrow, telephone_embedding)
        voiceprints_by_name[row.name].append(voiceprint)
    return dict(voiceprints_by_name)
