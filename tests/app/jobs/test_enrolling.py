"""Enrollment and identification, with real models."""

from collections import defaultdict

import numpy as np
import pytest
import soundfile

from minutary_app.jobs.enrolling import enroll, enroll_speaker
from minutary_app.jobs.identification import build_roster, find_person_in_meetings, load_voiceprints
from minutary_app.jobs.importing import import_meeting
from minutary_app.library.errors import SampleError
from minutary_app.library.records import Request
from minutary_engine.asr.parakeet import Parakeet
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.audio.decoding import read
from minutary_engine.audio.telephone import simulate_telephone_channel
from minutary_engine.diarization.subsegments import SUBSEGMENT_CONFIG
from minutary_engine.errors import ModelError
from minutary_engine.identification.roster import Roster
from minutary_engine.subsegment import EmbeddingModel
from minutary_training.scoring import score_sawer
from minutary_training.seglst import read_seglst
from support.speech import ENROLLMENT_SENTENCES, MEETING_SCRIPT, synthesize_speech
from support.transcription import transcribe_samples


def test_import_meeting_names_speakers_in_each_registration_mode(engine, library, voice_files, simulated_meeting):
    def import_transcript(**options):
        return library.transcript(import_meeting(voice_files["meeting"], library, engine, Request(**options)).id)

    def list_sample_sizes():
        return [(person.sample_count, person.speech_seconds) for person in library.people.all()]

    for name in ("Lisa", "Cori"):
        enroll(name, [voice_files[name]], library, engine, consent=True)
    enrolled_sample_sizes = list_sample_sizes()

    transcript = import_transcript()
    hypothesis = transcript.to_seglst("simulated")
    assert transcript.speakers == ["Lisa", "Speaker 2", "Cori"]
    assert score_sawer(simulated_meeting.reference, hypothesis, unenrolled_speakers=["John"]).error_percent < 3
    assert score_sawer(simulated_meeting.reference, hypothesis).error_percent > 50
    assert import_transcript(attendees=["lisa", "John", "Absent"]).speakers == ["Lisa", "Speaker 2", "Speaker 3"]
    assert import_transcript(anonymous=True).speakers == ["Speaker 1", "Speaker 2", "Speaker 3"]
    assert list_sample_sizes() == enrolled_sample_sizes


def test_person_forgotten_during_transcription_is_not_named(builtin_engine, library, voice_files):
    def forget_when_transcribing(task, _done, _total):
        if task.startswith("Transcribing") and library.people.all():
            library.people.forget("Lisa")

    enroll("Lisa", [voice_files["Lisa"]], library, builtin_engine, consent=True)
    meeting = import_meeting(voice_files["Lisa"], library, builtin_engine, progress=forget_when_transcribing)
    assert meeting.speakers == ("Speaker 1",)


def test_enroll_refuses_poor_samples_with_reason(engine, library, voice_files, tmp_path):
    enroll("John", [voice_files["John"]], library, engine, consent=True)
    silent_path = tmp_path / "silent.wav"
    short_path = tmp_path / "short.wav"
    soundfile.write(silent_path, np.zeros(10 * SAMPLE_RATE), SAMPLE_RATE)
    soundfile.write(short_path, synthesize_speech("Lisa", ENROLLMENT_SENTENCES[0])[: 3 * SAMPLE_RATE], SAMPLE_RATE)
    for paths, expected_reason in [
        ([silent_path], "is silent"),
        ([short_path], "too short"),
        ([voice_files["meeting"]], "two voices"),
        ([voice_files["John"]], "sounds like John"),
        ([voice_files["Lisa"], voice_files["Cori"]], "another person than the other files"),
    ]:
        with pytest.raises(SampleError, match=expected_reason):
            enroll("Ann", paths, library, engine, consent=True)
    assert [person.name for person in library.people.all()] == ["John"]

    enroll("Twin", [voice_files["John"]], library, engine, consent=True, allow_mismatch=True)
    enroll("Ann", [short_path] * 3, library, engine, consent=True)
    assert [person.sample_count for person in library.people.all()] == [3, 1, 1]


def test_find_person_searches_past_meetings_without_transcribing(engine, library, voice_files, monkeypatch):
    first_meeting = import_meeting(voice_files["meeting"], library, engine)
    second_meeting = import_meeting(voice_files["meeting"], library, engine)
    import_meeting(voice_files["Lisa"], library, engine)
    monkeypatch.delattr(Parakeet, "encode")
    enroll_speaker("John", first_meeting.id, "Speaker 2", library, engine, consent=True)
    hits = find_person_in_meetings("john", library, engine)
    assert [(hit.meeting_id, hit.segment.speaker) for hit in hits] == [(second_meeting.id, "Speaker 2")]
    assert "John" not in library.transcript(second_meeting.id).speakers


def test_voiceprints_are_recomputed_for_new_embedder(full_engine, builtin_engine, library, voice_files):
    enroll("John", [voice_files["John"]], library, builtin_engine, consent=True)
    with pytest.raises(ModelError, match="cannot be compared"):
        full_engine.transcribe(voice_files["meeting"], roster=build_roster(library, builtin_engine))
    assert "John" in import_meeting(voice_files["meeting"], library, full_engine).speakers
    assert len(load_voiceprints(library, builtin_engine)["John"][0].embedding) == 128
    assert len(load_voiceprints(library, full_engine)["John"][0].embedding) == 192


def test_downloaded_embedder_runs_on_every_subsegment_only_with_roster(full_engine, voice_files):
    samples = read(voice_files["John"])

    def list_embedding_presence(roster):
        with full_engine.start(roster=roster) as session:
            session.feed(samples)
            session.flush()
            attributed_subsegments = session.backends[0].assign_speakers(None, None)
        return [
            EmbeddingModel.DOWNLOADED in subsegment.embeddings
            for _, subsegment in attributed_subsegments
            if subsegment.speech_seconds >= SUBSEGMENT_CONFIG.min_embedding_seconds
        ]

    assert set(list_embedding_presence(Roster({"John": full_engine.compute_voiceprints([samples])}))) == {True}
    assert set(list_embedding_presence(None)) == {True, False}


def test_voiceprint_detects_telephone_bandwidth(builtin_engine, voice_files):
    samples = read(voice_files["John"])
    voiceprints = builtin_engine.compute_voiceprints([samples, simulate_telephone_channel(samples)])
    assert [voiceprint.narrowband_fraction for voiceprint in voiceprints] == [0, 1]


def test_wideband_enrollment_is_identified_on_telephone(full_engine, library, voice_files, simulated_meeting):
    enroll("John", [voice_files["John"]], library, full_engine, consent=True)
    [enrolled] = load_voiceprints(library, full_engine)["John"]
    [caller] = full_engine.compute_voiceprints([simulate_telephone_channel(synthesize_speech(*MEETING_SCRIPT[1]))])
    assert caller.embedding @ enrolled.telephone_embedding > caller.embedding @ enrolled.embedding + 0.1

    call_samples = simulate_telephone_channel(simulated_meeting.samples)
    transcript = transcribe_samples(full_engine, call_samples, roster=build_roster(library, full_engine))
    assert transcript.speakers == ["Speaker 1", "John", "Speaker 3"]


@pytest.mark.parametrize(("engine_fixture", "min_named_count"), [("full_engine", 3), ("builtin_engine", 0)])
def test_headset_enrollment_gives_no_wrong_name_across_a_room(
    engine_fixture, min_named_count, library, shared_data, tmp_path, request
):
    engine = request.getfixturevalue(engine_fixture)
    headset_paths = sorted(shared_data.glob("meetings/headset/ES2004a*.flac"))
    for name, samples in extract_non_overlapped_speech(headset_paths).items():
        if len(samples) > 6 * SAMPLE_RATE:
            soundfile.write(tmp_path / f"{name}.wav", samples, SAMPLE_RATE)
            enroll(name, [tmp_path / f"{name}.wav"], library, engine, consent=True)
    assigned_names = set()
    for path in shared_data.glob("meetings/distant/*.flac"):
        reference_words = read_seglst(path.with_suffix(".words.json"))
        transcript = library.transcript(import_meeting(path, library, engine).id)
        for name in set(transcript.speakers) & {word["speaker"] for word in reference_words}:
            assert compute_speaker_precision(transcript, reference_words, name) > 0.6
            assigned_names.add(name)
    print("Enrolled:", [person.name for person in library.people.all()], "Named:", assigned_names)
    assert len(assigned_names) >= min_named_count


def compute_speaker_precision(transcript, reference_words, name):
    """Return the fraction of the words attributed to `name` that lie within 0.2 s of that person's reference words."""
    spans = [(word["start_time"] - 0.2, word["end_time"] + 0.2) for word in reference_words if word["speaker"] == name]
    times = [word.midpoint for segment in transcript.segments if segment.speaker == name for word in segment.words]
    return np.mean([any(start < time < end for start, end in spans) for time in times])


def extract_non_overlapped_speech(paths):
    """Return each speaker's samples from the times when nobody else speaks."""
    clips_by_speaker = defaultdict(list)
    for path in paths:
        samples = read(path)
        words = read_seglst(path.with_suffix(".words.json"))
        masks = {word["speaker"]: np.zeros(len(samples), bool) for word in words}
        for word in words:
            masks[word["speaker"]][int(word["start_time"] * SAMPLE_RATE) : int(word["end_time"] * SAMPLE_RATE)] = True
        has_one_speaker = sum(masks.values()) == 1
        for speaker, mask in masks.items():
            clips_by_speaker[speaker].append(samples[mask & has_one_speaker])
    return {speaker: np.concatenate(clips) for speaker, clips in clips_by_speaker.items()}
