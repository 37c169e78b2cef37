import pytest

from minutary_engine.errors import MinutaryError
from minutary_training.corpora.recordings import list_valid_recordings, write_reference


def test_invalid_reference_error_names_segment_and_field(simulated_meeting, tmp_path):
    audio_path = simulated_meeting.save(tmp_path / "meeting.flac")
    first_segment, second_segment, *_ = simulated_meeting.reference
    write_reference(audio_path, [first_segment, {**second_segment, "end_time": 0}])
    with pytest.raises(MinutaryError, match="segment 2: end_time"):
        list_valid_recordings(tmp_path)
