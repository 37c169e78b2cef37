"""Engine behavior that shows only through the app: stored tracks, Zoom's files, and the command's environment."""

import numpy as np
import pytest
import soundfile

from minutary_app.jobs.enrolling import enroll_speaker
from minutary_app.jobs.importing import import_meeting, transcribe_queued_meeting
from minutary_app.library.records import Request
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.tracks.layout import TrackLayout
from support.audio import compute_peak_correlation, write_media_file
from support.speech import MEETING_SCRIPT, simulate_call, synthesize_speech
from support.transcription import transcribe_samples


@pytest.fixture(scope="module")
def call():
    return simulate_call()


def test_enrolled_sample_excludes_echo(builtin_engine, library, call):
    near_end, far_end = call.samples
    tracks = np.stack([near_end + 0.7 * np.roll(far_end, 640), far_end])
    layout = TrackLayout((None, None), call=True)
    transcript = transcribe_samples(builtin_engine, tracks, layout=layout)
    with library.tracks.create_track() as microphone_path, library.tracks.create_track() as computer_path:
        soundfile.write(microphone_path, tracks[0], SAMPLE_RATE)
        soundfile.write(computer_path, tracks[1], SAMPLE_RATE)
        meeting = library.add_meeting("Call", [microphone_path, computer_path], transcript, layout=layout)
    enroll_speaker("Lisa", meeting.id, "Speaker 2", library, builtin_engine, consent=True)
    sample = np.frombuffer(library.people.read_sample_audio("Lisa")[0], "<i2").astype(float)
    assert compute_peak_correlation(sample, synthesize_speech(*MEETING_SCRIPT[2])) > 0.15
    assert compute_peak_correlation(sample, synthesize_speech(*MEETING_SCRIPT[5])) < 0.15


@pytest.fixture
def zoom_paths(call, tmp_path):
    directory = tmp_path / "Weekly" / "Audio Record"
    directory.mkdir(parents=True)
    return [
        write_media_file(directory / "audioAnnLee11234567890.m4a", "aac", [call.samples[0]]),
        write_media_file(directory / "audio张伟21234567890.m4a", "aac", [call.samples[1]]),
    ]


def test_import_takes_names_and_title_from_zoom_files(builtin_engine, library, zoom_paths):
    meeting = import_meeting(zoom_paths, library, builtin_engine)
    assert meeting.title == "Weekly"
    assert meeting.speakers == ("张伟", "Ann Lee")
    assert len(meeting.audio) == 2


def test_anonymous_request_takes_no_names_from_zoom_files(builtin_engine, library, zoom_paths):
    meeting = import_meeting(zoom_paths, library, builtin_engine, Request(anonymous=True))
    assert meeting.speakers == ("Speaker 1", "Speaker 2")
    library.queue.requeue_meeting(meeting.id)
    transcribe_queued_meeting(meeting.id, library, builtin_engine)
    assert library.meeting(meeting.id).speakers == ("Speaker 1", "Speaker 2")


def test_transcribe_command_stores_no_runtime_telemetry(run_minutary, voice_files, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    environment = {"HOME": str(home), "XDG_CACHE_HOME": str(home), "ORT_DISABLE_TELEMETRY": "0", "CI": ""}
    assert run_minutary("transcribe", voice_files["meeting"], env=environment).returncode == 0
    assert list(home.rglob("*")) == []  # ONNX Runtime would store a device identifier and a queue of events here.
