"""People: their names, their consent, their voice samples, and the speakers who have their names."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import ColumnElement, Connection, Row, delete, select, update

from minutary_app.library.arguments import validate_meeting_id, validate_strings
from minutary_app.library.database import Database, insert_rows, request_compaction
from minutary_app.library.erasure.eraser import Eraser
from minutary_app.library.erasure.tombstones import format_time
from minutary_app.library.errors import LibraryError
from minutary_app.library.meeting_rows import read_meeting_row
from minutary_app.library.names import make_name_key, normalize_name
from minutary_app.library.records import Person
from minutary_app.library.schema import (
    attendees,
    meetings,
    minutes_items,
    people,
    samples,
    series_members,
    speakers,
    transcripts,
)

if TYPE_CHECKING:  # These import NumPy, which would slow the start of simple commands.
    from minutary_app.library.voice_samples import VoiceSample
    from minutary_engine.arrays import Floats
    from minutary_engine.identification.voiceprint import Voiceprint

VOICEPRINT_BATCH_SIZE = 16
# Each foreign key to a person, with the column that repeats the name so that it outlasts forgetting.
_NAMED_REFERENCES = (
    (speakers.c.person_id, speakers.c.name),
    (attendees.c.person_id, attendees.c.name),
    (series_members.c.person_id, series_members.c.name),
    (minutes_items.c.owner_person_id, minutes_items.c.owner_name),
)


class People:
    """Names are matched by `make_name_key`. A `speaker` argument is a label or a name in the current transcript."""

    def __init__(self, database: Database, eraser: Eraser) -> None:
        self._database = database
        self._eraser = eraser

    def all(self) -> list[Person]:
        """Return everyone, in order of name."""
        appearance_query = (
            select(speakers.c.person_id, transcripts.c.meeting_id)
            .distinct()
            .select_from(speakers.join(transcripts).join(meetings))
            .where(transcripts.c.current, ~meetings.c.trashed)
            .order_by(transcripts.c.meeting_id)
        )
        sample_durations = defaultdict(list)
        meeting_ids = defaultdict(list)
        with self._database.open_transaction() as connection:
            for person_id, seconds in connection.execute(select(samples.c.person_id, samples.c.seconds)):
                sample_durations[person_id].append(seconds)
            for person_id, meeting_id in connection.execute(appearance_query):
                meeting_ids[person_id].append(meeting_id)
            rows = connection.execute(select(people).order_by(people.c.key)).all()
        return [
            Person(
                name=row.name,
                consent_time=row.consent.replace(tzinfo=UTC) if row.consent else None,
                sample_count=len(sample_durations[row.id]),
                speech_seconds=sum(sample_durations[row.id]),
                meeting_ids=tuple(meeting_ids[row.id]),
            )
            for row in rows
        ]

    def find_person(self, name: str) -> Person | None:
        name_key = make_name_key(name)
        return next((person for person in self.all() if make_name_key(person.name) == name_key), None)

    def enroll_person(self, name: str, new_samples: Sequence[VoiceSample], *, consent: bool) -> None:
        """Store samples of a person, who is added if new. `consent` is required unless it is already on record."""
        with self._database.open_transaction(write=True) as connection:
            person = _get_or_create_person(connection, name)
            _store_voice_samples(connection, person, new_samples, consent=consent)

    def name_speaker(
        self, id: int, speaker: str, name: str, *, sample: VoiceSample | None = None, consent: bool = False
    ) -> None:
        """Identify a speaker of meeting `id` as the person `name`, and store `sample` as that person's voice.

        Samples that were taken from this speaker for another person are deleted, and `sample` replaces earlier ones.
        """
        meeting_id = validate_meeting_id(id)
        validate_strings(speaker=speaker, name=name)
        with self._database.open_transaction(write=True) as connection:
            speaker_ids = [row.id for row in _get_speakers(connection, meeting_id, speaker)]
            person = _get_or_create_person(connection, name)
            is_stale = samples.c.speaker_id.in_(speaker_ids)
            if sample is None:
                is_stale = is_stale & (samples.c.person_id != person.id)
            _delete_samples(connection, is_stale)
            statement = update(speakers).where(speakers.c.id.in_(speaker_ids))
            connection.execute(statement.values(name=person.name, person_id=person.id))
            if sample is not None:
                _store_voice_samples(connection, person, [sample], consent=consent, speaker_id=speaker_ids[0])

    def unname_speaker(self, meeting_id: int, speaker: str) -> None:
        """Remove a speaker's name, and the samples that were taken from that speaker."""
        with self._database.open_transaction(write=True) as connection:
            speaker_ids = [row.id for row in _get_speakers(connection, meeting_id, speaker)]
            _delete_samples(connection, samples.c.speaker_id.in_(speaker_ids))
            connection.execute(update(speakers).where(speakers.c.id.in_(speaker_ids)).values(name=None, person_id=None))

    def get_speaker_name(self, meeting_id: int, speaker: str) -> str:
        """Return the name or label that the transcript shows for `speaker`."""
        with self._database.open_transaction() as connection:
            row = _get_speakers(connection, meeting_id, speaker)[0]
        return row.name or row.label

    def rename(self, name: str, new: str) -> None:
        """Rename a person, in every meeting too."""
        validate_strings(name=name, new=new)
        new_name = normalize_name(new)
        with self._database.open_transaction(write=True) as connection:
            person = _get_person(connection, name)
            namesake = _find_person_row(connection, new_name)
            if namesake and namesake.id != person.id:
                raise LibraryError(f"There is a {namesake.name} already; if they are the same person, merge the two.")
            statement = update(people).where(people.c.id == person.id)
            connection.execute(statement.values(name=new_name, key=make_name_key(new_name)))
            _update_references(connection, person.id, person.id, new_name)

    def merge(self, name: str, into: str) -> None:
        """Make two entries one person, with the name `into` and the samples, meetings and consent of both."""
        validate_strings(name=name, into=into)
        with self._database.open_transaction(write=True) as connection:
            source = _get_person(connection, name)
            target = _get_person(connection, into)
            if source.id == target.id:
                raise LibraryError(f"{target.name} is named twice; a merge takes two people.")
            _update_references(connection, source.id, target.id, target.name)
            connection.execute(update(samples).where(samples.c.person_id == source.id).values(person_id=target.id))
            consent_time = target.consent or source.consent
            merged_consents = [*target.merged_consents, *source.merged_consents]
            if source.consent and target.consent:
                merged_consents.append(format_time(source.consent))
            statement = update(people).where(people.c.id == target.id)
            connection.execute(statement.values(consent=consent_time, merged_consents=merged_consents))
            connection.execute(delete(people).where(people.c.id == source.id))

    def read_sample_audio(self, name: str) -> list[bytes]:
        """Return each of a person's samples as 16 kHz mono, little-endian 16-bit PCM."""
        with self._database.open_transaction() as connection:
            person = _get_person(connection, name)
            query = select(samples.c.sound).where(samples.c.person_id == person.id).order_by(samples.c.id)
            return list(connection.scalars(query))

    def forget(self, name: str) -> list[Path]:
        """Erase a person's samples and voiceprints, also from backups. Meetings keep their audio and their text.

        Return the directories that may still hold the voice, such as a backup on a drive that is not connected.
        """
        validate_strings(name=name)
        name_key = make_name_key(name)
        failed_directories = self._eraser.forget_voice(name_key)
        with self._database.open_transaction(write=True) as connection:
            has_name_only = (people.c.key == name_key) & people.c.consent.is_(None)
            is_known = connection.execute(delete(people).where(has_name_only)).rowcount > 0
            if failed_directories is not None:
                return failed_directories
            # A speaker keeps the name of a person who was forgotten, which shows that this call is a repetition.
            speaker_names = connection.scalars(select(speakers.c.name).where(speakers.c.name.is_not(None)).distinct())
            is_known = is_known or name_key in map(make_name_key, speaker_names)
        failed_directories = self._eraser.finish_erasures()
        if not is_known:
            raise LibraryError(
                f"Nobody in the library or in a backup within reach is called {name}. "
                "Whoever was forgotten earlier is erased from each backup once it can be written."
            )
        return failed_directories

    def get_voiceprints(
        self, model_name: str, compute_voiceprints: Callable[[Iterable[Floats]], list[Voiceprint]]
    ) -> dict[str, list[Voiceprint]]:
        """Return everyone's voiceprints from `model_name`. Missing ones are computed from the samples and stored."""
        from minutary_app.library import voice_samples

        while True:
            with self._database.open_transaction() as connection:
                batch = voice_samples.read_samples_without_voiceprint(connection, model_name, VOICEPRINT_BATCH_SIZE)
                if not batch:
                    return voice_samples.read_voiceprints_by_name(connection, model_name)
            voiceprints = compute_voiceprints(batch.values())
            with self._database.open_transaction(write=True) as connection:
                for sample_id, voiceprint in zip(batch, voiceprints, strict=True):
                    voice_samples.insert_voiceprint(connection, sample_id, voiceprint)


def find_person_id(connection: Connection, name: str) -> int | None:
    person = _find_person_row(connection, name)
    return person.id if person else None


def _find_person_row(connection: Connection, name: str) -> Row[Any] | None:
    return connection.execute(select(people).where(people.c.key == make_name_key(name))).first()


def _get_person(connection: Connection, name: str) -> Row[Any]:
    person = _find_person_row(connection, name)
    if person is None:
        raise LibraryError(f"Nobody in the library is called {name}.")
    return person


def _get_or_create_person(connection: Connection, name: str) -> Row[Any]:
    name = normalize_name(name)
    if _find_person_row(connection, name) is None:
        insert_rows(connection, people, [{"name": name, "key": make_name_key(name)}])
    return _get_person(connection, name)


def _update_references(connection: Connection, old_person_id: int, new_person_id: int, new_name: str) -> None:
    """Update the speakers, attendees, series members and owners of minutes items that refer to `old_person_id`."""
    for id_column, name_column in _NAMED_REFERENCES:
        statement = update(id_column.table).where(id_column == old_person_id)
        connection.execute(statement.values({id_column: new_person_id, name_column: new_name}))


def _delete_samples(connection: Connection, condition: ColumnElement[bool]) -> None:
    if connection.execute(delete(samples).where(condition)).rowcount:
        request_compaction(connection)


def _store_voice_samples(
    connection: Connection,
    person: Row[Any],
    new_samples: Sequence[VoiceSample],
    *,
    consent: bool,
    speaker_id: int | None = None,
) -> None:
    from minutary_app.library.voice_samples import insert_sample

    if not person.consent:
        if not consent:
            raise LibraryError(f"A voiceprint is biometric data, and {person.name} has not consented to one.")
        connection.execute(update(people).where(people.c.id == person.id).values(consent=datetime.now(UTC)))
    for sample in new_samples:
        insert_sample(connection, person.id, sample, speaker_id)


def _get_speakers(connection: Connection, meeting_id: int, speaker: str) -> list[Row[Any]]:
    """Return the speakers who have this label or name. One name may have been given to several."""
    read_meeting_row(connection, meeting_id)  # Reports a missing meeting as such.
    query = select(speakers).join(transcripts).where(transcripts.c.meeting_id == meeting_id, transcripts.c.current)
    speaker_key = make_name_key(speaker)
    matches = []
    for row in connection.execute(query):
        if make_name_key(row.label) == speaker_key or (row.name and make_name_key(row.name) == speaker_key):
            matches.append(row)
    if not matches:
        raise LibraryError(f"Meeting {meeting_id} has no speaker called {speaker}.")
    return matches
