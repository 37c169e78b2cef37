"""The recording loop and the timeline, in this process and with fake devices."""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from minutary_app.library.records import Request
from minutary_app.recording import wav_writer
from minutary_app.recording.permissions import PermissionState
from minutary_app.recording.protocol import Command, TrackRole
from minutary_app.recording.session import RecordingSession
from minutary_app.recording.stream import AudioBlock
from minutary_app.recording.timeline import Timeline
from minutary_app.recording.track import Track
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.errors import MinutaryError

TICK_SECONDS = 0.1


class FakeEnvironment:
    """The clocks, the pipe and the device of a session. Each poll of the pipe advances the clocks by one tick."""

    def __init__(self):
        self.monotonic_time = 0.0
        self.suspended_seconds = 0
        self.tick_index = 0
        self.stop_tick_index = None
        self.blocks_by_tick = {}
        self.statuses = []
        self.written_chunks = []
        self.restart_count = 0
        self.error = None
        self.permission = PermissionState.GRANTED
        self.last_block_time = 0.0
        self.last_signal_time = 0.0

    def poll(self, timeout_seconds):
        self.tick_index += 1
        self.monotonic_time += TICK_SECONDS
        return self.tick_index == self.stop_tick_index

    def recv(self):
        return Command.STOP

    def send(self, status):
        self.statuses.append(status)

    def read_blocks(self):
        return self.blocks_by_tick.pop(self.tick_index, [])

    def restart_process(self):
        self.restart_count += 1

    def run_session(self, library):
        meeting_id = library.queue.enqueue_meeting("Live", Request())
        track = Track(TrackRole.MICROPHONE, self, self.written_chunks.append)
        RecordingSession(self, library, meeting_id, [track]).run_until_stopped()
        return library.meeting(meeting_id)


@pytest.fixture
def environment(monkeypatch):
    fake = FakeEnvironment()
    fake_time = SimpleNamespace(
        monotonic=lambda: fake.monotonic_time,
        time=lambda: fake.monotonic_time + (fake.suspended_seconds if fake.tick_index > 2 else 0),
    )
    monkeypatch.setattr("minutary_app.recording.clock.time", fake_time)
    return fake


def test_session_marks_gap_and_restarts_device_after_suspend(environment, library):
    environment.suspended_seconds = 600
    environment.stop_tick_index = 6
    meeting = environment.run_session(library)
    assert meeting.gaps == [[0.2, 0.2]]
    assert environment.restart_count == 1
    assert environment.statuses[-1].elapsed_seconds == pytest.approx(0.4)


def test_session_warns_then_stops_as_disk_fills(environment, library, monkeypatch):
    free_bytes = iter([1e12, 1e12, 1e8, 1e6])
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=next(free_bytes)))
    with pytest.raises(MinutaryError, match="stopped and saved, as the disk is full"):
        environment.run_session(library)
    assert [status.remaining_disk_seconds for status in environment.statuses] == [None, None, 3125, 31.25]


def test_session_keeps_position_after_brief_dropout_and_pads_to_end(environment, library):
    samples = np.ones(SAMPLE_RATE // 10, np.float32)
    environment.blocks_by_tick = {
        1: [AudioBlock(0 * samples, 0.1, starts_stream=True)],
        5: [AudioBlock(samples, 0.5, starts_stream=True)],
    }
    environment.stop_tick_index = 9
    environment.run_session(library)
    track_samples = np.concatenate(environment.written_chunks)
    assert np.flatnonzero(track_samples)[0] == 0.4 * SAMPLE_RATE
    assert len(track_samples) == 0.9 * SAMPLE_RATE


def test_wav_writer_syncs_to_storage_medium(tmp_path, monkeypatch):
    synced_files = []
    monkeypatch.setattr(wav_writer, "sync_file", synced_files.append)
    with wav_writer.open_wav_writer(tmp_path / "track.wav") as write_samples:
        write_samples(np.zeros(SAMPLE_RATE, np.float32))
        assert len(synced_files) == 1
    assert len(synced_files) == 2


@pytest.mark.parametrize("drift_ratio", [-3e-4, 3e-4])
def test_timeline_corrects_drift_for_two_hours(drift_ratio):
    timeline = Timeline()
    generator = np.random.default_rng(0)
    samples = np.ones(SAMPLE_RATE // 5, np.float32)
    errors_seconds = []
    for block_count in range(1, 5 * 7200):
        end_seconds = block_count / 5 * (1 + drift_ratio)
        timeline.align_samples(samples, end_seconds + generator.exponential(0.01))
        errors_seconds.append(abs(timeline.sample_count / SAMPLE_RATE - end_seconds))
    assert max(errors_seconds[100:]) < 0.025  # Two tracks are then within 50 ms of each other.


def test_timeline_pads_missing_audio_and_stays_aligned():
    timeline = Timeline()
    timeline.align_samples(np.ones(SAMPLE_RATE), 1)
    padding = timeline.create_padding(10)
    timeline.align_samples(np.ones(SAMPLE_RATE // 10), 10.1)
    assert not padding.any()
    assert timeline.sample_count == 10.1 * SAMPLE_RATE
