from minutary_engine.subsegment import collect_attributed_words
from minutary_training.corpora.recordings import write_reference
from minutary_training.speech_llm.recording_cache import load_cached_recording
from support.speech import MEETING_SCRIPT, simulate_meeting

RELEASE_0_2_0_PICKLE = b"cminutary_engine.speakers.runs\nRun\n."  # refers to a class that no longer exists


def test_cache_entry_of_older_release_is_rebuilt(builtin_engine, tmp_path):
    meeting = simulate_meeting(MEETING_SCRIPT[3:4])
    audio_path = meeting.save(tmp_path / "reply.flac")
    write_reference(audio_path, meeting.reference)
    (tmp_path / "reply.pickle").write_bytes(RELEASE_0_2_0_PICKLE)
    recording = load_cached_recording(audio_path, builtin_engine, tmp_path)
    words = [word.normalized_text for _, word in collect_attributed_words(recording.attributed_subsegments)]
    assert words == ["yes", "of", "course"]
    assert recording.speaker_ids_by_name == {"John": 0}
    reloaded = load_cached_recording(audio_path, None, tmp_path)  # without an engine, so it must come from the cache
    assert reloaded.word_speakers == recording.word_speakers
