import lhotse
import pytest
import soundfile

from minutary_engine.errors import MinutaryError
from minutary_training.corpora.lhotse_manifests import convert_lhotse_to_corpus
from minutary_training.corpora.recordings import read_reference
from minutary_training.corpora.utterances import Split, read_utterances_by_speaker


@pytest.fixture
def manifest_paths(voice_files, simulated_meeting, tmp_path):
    """The manifests of a meeting with nine supervisions, and of a recording of John with one."""
    recordings = [lhotse.Recording.from_file(voice_files[name]) for name in ("meeting", "John")]
    supervisions = [
        lhotse.SupervisionSegment(
            str(index), "meeting", segment["start_time"], 1, speaker=segment["speaker"], text=segment["words"]
        )
        for index, segment in enumerate(simulated_meeting.reference)
    ]
    supervisions.append(lhotse.SupervisionSegment("single", "John", 0, 5, speaker="John", text="When the train"))
    recordings_path = tmp_path / "recordings.jsonl.gz"
    supervisions_path = tmp_path / "supervisions.jsonl"
    lhotse.RecordingSet.from_recordings(recordings).to_file(recordings_path)
    lhotse.SupervisionSet.from_segments(supervisions).to_file(supervisions_path)
    return recordings_path, supervisions_path


def test_lhotse_conversion_writes_audio_references_and_utterance_manifest(manifest_paths, simulated_meeting, tmp_path):
    meeting_path, _ = convert_lhotse_to_corpus(*manifest_paths, tmp_path / "corpus")
    assert soundfile.info(meeting_path).frames == len(simulated_meeting.samples)
    expected_texts = [segment["words"] for segment in simulated_meeting.reference]
    assert [segment["words"] for segment in read_reference(meeting_path)] == expected_texts
    assert list(read_utterances_by_speaker(tmp_path / "corpus", Split.TRAIN)) == ["corpus-John"]


def test_lhotse_conversion_names_line_with_unknown_recording(manifest_paths, tmp_path):
    _, supervisions_path = manifest_paths
    text = supervisions_path.read_text()
    supervisions_path.write_text(text.replace('"recording_id": "John"', '"recording_id": "Jon"'))
    with pytest.raises(MinutaryError, match="line 10: recording_id"):
        list(convert_lhotse_to_corpus(*manifest_paths, tmp_path / "corpus"))
