import sqlite3
from contextlib import closing

import numpy as np
import pytest

from minutary_app.library.backups import create_backup
from minutary_app.library.errors import LibraryError
from minutary_app.library.restoring import restore_backup
from minutary_app.library.voice_samples import VoiceSample
from minutary_engine.arrays import normalize_l2
from minutary_engine.identification.voiceprint import Voiceprint
from support.libraries import read_all_bytes
from support.transcripts import GREETING_TRANSCRIPT, store_meeting


def generate_sample(seed):
    rng = np.random.default_rng(seed)
    return VoiceSample(rng.uniform(-1, 1, 40_000), Voiceprint("a model", normalize_l2(rng.normal(size=192)), 2.5, 0))


def read_embedding_bytes(library):
    """Return the stored embeddings of each person, by name."""
    embeddings_by_name = {}
    for name, voiceprints in library.people.get_voiceprints("a model", compute_voiceprints=None).items():
        embeddings_by_name[name] = [voiceprint.embedding.tobytes() for voiceprint in voiceprints]
    return embeddings_by_name


def extract_fragments(blob):
    """Return 16-byte fragments from the first half of `blob`. A voiceprint's second half is zeros here."""
    return [blob[offset : offset + 16] for offset in range(0, len(blob) // 2 - 16, 50)]


def test_enroll_requires_consent(library):
    with pytest.raises(LibraryError, match="has not consented"):
        library.people.enroll_person("Ann", [generate_sample(0)], consent=False)
    assert library.people.all() == []


def test_name_speaker_with_sample_requires_consent(library):
    meeting = store_meeting(library)
    with pytest.raises(LibraryError, match="has not consented"):
        library.people.name_speaker(meeting.id, "Speaker 1", "Ann", sample=generate_sample(0))
    assert library.people.all() == []
    assert library.transcript(meeting.id) == GREETING_TRANSCRIPT


def test_name_speaker_without_sample_needs_no_consent(library):
    meeting = store_meeting(library)
    library.people.name_speaker(meeting.id, "speaker 1", "Ann")
    assert library.transcript(meeting.id).speakers == ["Ann", "Speaker 2"]
    assert library.people.find_person("ann").consent_time is None
    assert read_embedding_bytes(library) == {}


@pytest.mark.parametrize("correction", ["unname", "rename"])
def test_correcting_speaker_name_removes_its_sample(library, correction):
    library.people.enroll_person("Ann", [generate_sample(0)], consent=True)
    meeting = store_meeting(library)
    original_embeddings = read_embedding_bytes(library)
    library.people.name_speaker(meeting.id, "Speaker 2", "Ann", sample=generate_sample(1))
    assert len(read_embedding_bytes(library)["Ann"]) == 2
    if correction == "unname":
        library.people.unname_speaker(meeting.id, "Ann")
        assert library.transcript(meeting.id) == GREETING_TRANSCRIPT
    else:
        library.people.name_speaker(meeting.id, "Ann", "Bo")
    assert read_embedding_bytes(library) == original_embeddings


def test_rename_and_merge_update_every_meeting(library):
    first_meeting = store_meeting(library)
    second_meeting = store_meeting(library)
    library.people.name_speaker(first_meeting.id, "Speaker 1", "Ann", sample=generate_sample(0), consent=True)
    library.people.name_speaker(second_meeting.id, "Speaker 2", "A. Lee")
    with pytest.raises(LibraryError, match="merge"):
        library.people.rename("A. Lee", "ANN")
    library.people.merge("Ann", "a. lee")
    library.people.rename("A. Lee", "O'Lee; DROP TABLE people")
    [person] = library.people.all()
    assert person.sample_count == 1
    assert person.meeting_ids == (first_meeting.id, second_meeting.id)
    assert person.consent_time
    assert library.transcript(first_meeting.id).speakers == [person.name, "Speaker 2"]
    assert library.transcript(second_meeting.id).speakers == ["Speaker 1", person.name]


def test_forget_leaves_no_embedding_or_sample_in_any_file(library):
    meeting = store_meeting(library)
    # Another open connection, such as the window's, keeps the write-ahead log from being deleted.
    with closing(sqlite3.connect(library.home / "library.sqlite")) as other_connection:
        other_connection.execute("SELECT * FROM people").fetchall()
        for seed in range(1, 20):
            library.people.enroll_person(f"Other {seed}", [generate_sample(seed)], consent=True)
        library.people.name_speaker(meeting.id, "Speaker 1", "Ann", sample=generate_sample(0), consent=True)
        query = "SELECT sound, vector FROM samples, voiceprints ON id = sample_id AND id = 20"
        [(audio_blob, embedding_blob)] = other_connection.execute(query).fetchall()
        restore_backup(library.home, create_backup(library.home, library.home / "elsewhere"))
        fragments = extract_fragments(audio_blob) + extract_fragments(embedding_blob)
        bytes_before = read_all_bytes(library.home)
        assert np.mean([fragment in bytes_before for fragment in fragments]) > 0.9
        library.people.forget("Ann")
        bytes_after = read_all_bytes(library.home)
    assert not any(fragment in bytes_after for fragment in fragments)
    assert len(library.people.all()) == 19
    assert len(read_embedding_bytes(library)) == 19
    assert library.transcript(meeting.id).speakers == ["Ann", "Speaker 2"]
    assert meeting.audio[0].exists()


def test_sample_outlasts_meeting_it_was_taken_from(library):
    meeting = store_meeting(library)
    library.people.name_speaker(meeting.id, "Speaker 1", "Ann", sample=generate_sample(0), consent=True)
    library.delete(meeting.id)
    library.people.unname_speaker(store_meeting(library).id, "Speaker 1")
    assert list(read_embedding_bytes(library)) == ["Ann"]
