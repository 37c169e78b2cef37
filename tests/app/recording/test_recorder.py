"""The recorder with its real processes, against a real sound server."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile

from minutary_app.library.meetings import Library
from minutary_app.library.records import MeetingStatus, Request
from minutary_app.recording.protocol import Alarm, Command, RecorderStatus, TrackRole
from minutary_app.recording.recorder import Recorder
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.audio.loudness import compute_frame_levels_db
from minutary_engine.errors import MinutaryError
from support.audio import compute_peak_correlation
from support.sound_server import DEFAULT_MICROPHONE, DEFAULT_OUTPUT, create_tone, measure_tone_seconds
from support.speech import MEETING_SCRIPT, synthesize_speech
from support.waiting import wait_until

DEFAULT_DEVICES = dict.fromkeys(TrackRole, "")
TIMEOUT_SECONDS = 90
EXPECTED_HZ = 500  # The tone on the device that must be recorded.
OTHER_HZ = 2000  # The tone on the devices that must not be.


class RunningRecording:
    def __init__(self, library, device_names):
        self._library = library
        self.recorder = Recorder(library, device_names, Request())
        self.events = self.recorder.receive_events()
        self.start_event = next(self.events)

    def wait_for_status(self, condition):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        for event in self.events:
            assert time.monotonic() < deadline, event
            if isinstance(event, RecorderStatus) and condition(event):
                return event
        pytest.fail("The recording ended.")

    def wait_for_signal(self):
        return self.wait_for_status(lambda status: min(status.peak_levels.values()) > 0.1)

    def record_for(self, duration_seconds):
        end_seconds = self.wait_for_status(lambda status: True).elapsed_seconds + duration_seconds
        return self.wait_for_status(lambda status: status.elapsed_seconds > end_seconds)

    def stop_recording(self):
        """Return the stored meeting and the samples of each track."""
        self.recorder.send_command(Command.STOP)
        list(self.events)
        meeting = self._library.meeting(self.start_event.meeting_id)
        return meeting, [soundfile.read(path)[0] for path in meeting.audio]


@pytest.fixture
def start_recording(sound, library):
    recordings = []

    def start(device_names=DEFAULT_DEVICES):
        recordings.append(RunningRecording(library, device_names))
        return recordings[-1]

    yield start
    for recording in recordings:
        recording.events.close()


def list_child_pids(pid):
    return [int(child) for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()]


def is_process_running(pid):
    try:
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def start_record_command(*arguments):
    """Start `minutary record` in its own process group, as a shell would."""
    return subprocess.Popen(
        [sys.executable, "-m", "minutary_app", "record", *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
    )


def test_record_command_captions_and_transcribes_both_tracks(sound, model_cache_environment):
    with start_record_command("--title", "Call") as process:
        try:
            assert process.stderr.readline().startswith("Recording meeting 1.")
            sound.play_to_microphone(synthesize_speech(*MEETING_SCRIPT[0])).wait()
            sound.play_to_output(synthesize_speech(*MEETING_SCRIPT[1])).wait()
            caption = next(line for line in process.stderr if "Speaker 2: " in line or "no captions" in line)
        finally:
            os.killpg(process.pid, signal.SIGINT)
        transcript = process.communicate()[0]
    [meeting] = Library().meetings()
    assert process.returncode == 0
    assert "Speaker 2: I have looked" in caption
    assert "Speaker 1: Good morning" in transcript
    assert "Speaker 2: I have looked at the numbers" in transcript
    assert meeting.status == MeetingStatus.DONE
    assert len(meeting.audio) == 2


def test_list_devices_qualifies_duplicate_names_and_omits_monitors(sound, run_minutary):
    sound.add_microphone("left", "USB Microphone")
    sound.add_microphone("right", "USB Microphone")
    sound.add_output("hdmi_monitor", "Display")
    lines = run_minutary("record", "--list-devices").stdout.splitlines()
    assert "--microphone  USB Microphone [left]" in lines
    assert "--microphone  USB Microphone [right]" in lines
    assert "--computer  Display" in lines
    assert "--microphone  Monitor of Display" not in lines


def test_recorder_killed_loses_at_most_one_second(sound, start_recording, library):
    recording = start_recording()
    recording.recorder.send_command(Command.MARK)
    speech = synthesize_speech(*MEETING_SCRIPT[2])
    player = sound.play_to_microphone(speech)
    last_status = recording.wait_for_status(lambda status: player.poll() is not None and library.meeting(1).marks)
    device_pids = list_child_pids(recording.recorder.process.pid)
    recording.recorder.process.kill()
    recording.recorder.process.join()

    [meeting] = Library().meetings()
    assert meeting.status == MeetingStatus.QUEUED
    assert len(meeting.marks) == 1
    assert min(soundfile.info(path).duration for path in meeting.audio) > last_status.elapsed_seconds - 1
    # Drift correction stretches the waveform slightly, so the envelopes are compared.
    envelopes = [
        10 ** (compute_frame_levels_db(samples) / 20) for samples in (soundfile.read(meeting.audio[0])[0], speech)
    ]
    assert compute_peak_correlation(*envelopes) > 0.85
    with pytest.raises(MinutaryError, match="crashed"):
        list(recording.events)
    assert len(device_pids) == 2
    wait_until(lambda: not any(map(is_process_running, device_pids)))


@pytest.mark.parametrize(
    ("other_name", "name", "requested_name"),
    [
        ("Headset Pro", "Headset", "Headset"),
        ("USB Mic 2x0", "USB (Mic) [2.0] +", "USB (Mic) [2.0] +"),
        ("Headset", "Headset", "Headset [chosen]"),
    ],
    ids=["prefix", "regex_characters", "duplicate"],
)
def test_recorder_selects_devices_by_exact_name(sound, start_recording, other_name, name, requested_name):
    # Like a headset, the microphone and the output share a name, which the output's monitor then contains.
    sound.add_output("other_output", other_name)
    sound.add_output("chosen_output", name)
    sound.add_microphone("other", other_name)
    sound.add_microphone("chosen", name)
    output_name = requested_name.replace("[chosen]", "[chosen_output]")
    recording = start_recording({TrackRole.MICROPHONE: requested_name, TrackRole.COMPUTER: output_name})
    sound.play_to_microphone(create_tone(OTHER_HZ, 60), "other")
    sound.play_to_output(create_tone(OTHER_HZ, 60), "other_output")
    sound.play_to_microphone(create_tone(EXPECTED_HZ, 60), "chosen")
    sound.play_to_output(create_tone(1000, 60), "chosen_output")
    recording.wait_for_signal()
    recording.record_for(0.7)
    _, (microphone_samples, computer_samples) = recording.stop_recording()
    assert measure_tone_seconds(microphone_samples, EXPECTED_HZ) > 0.3
    assert measure_tone_seconds(computer_samples, 1000) > 0.3


def test_recorder_reports_absent_device_instead_of_substituting(sound, start_recording):
    sound.add_output("headset_output", "Headset")
    sound.add_microphone("other", "Headset Pro")
    recording = start_recording({TrackRole.MICROPHONE: "Headset", TrackRole.COMPUTER: ""})
    assert recording.start_event.device_errors == {TrackRole.MICROPHONE: '"Headset" is not connected'}


def test_recorder_keeps_named_microphone_when_default_changes_or_it_is_unplugged(sound, start_recording):
    sound.add_microphone("chosen", "Headset")
    sound.run_pactl("set-default-source", "chosen")
    recording = start_recording({TrackRole.MICROPHONE: "Headset"})
    sound.play_to_microphone(create_tone(OTHER_HZ, 90))
    sound.run_pactl("set-default-source", DEFAULT_MICROPHONE)
    recording.record_for(1)
    sound.remove_device("chosen")
    recording.wait_for_status(lambda status: status.alarms.get(TrackRole.MICROPHONE) == Alarm.STOPPED)
    recording.record_for(1)
    _, [samples] = recording.stop_recording()
    assert measure_tone_seconds(samples, OTHER_HZ) == 0


def test_recorder_follows_default_devices(sound, start_recording):
    sound.add_microphone("headset", "Headset")
    sound.add_output("headphones", "Headphones")
    recording = start_recording()
    sound.run_pactl("set-default-source", "headset")
    sound.run_pactl("set-default-sink", "headphones")
    sound.play_to_microphone(create_tone(EXPECTED_HZ, 90), "headset")
    sound.play_to_output(create_tone(EXPECTED_HZ, 90), "headphones")
    assert recording.wait_for_signal().peak_levels.keys() == set(TrackRole)


def test_recorder_raises_alarms_and_resumes_replugged_microphone(sound, start_recording):
    recording = start_recording()
    silent_status = recording.wait_for_status(lambda status: status.alarms.get(TrackRole.MICROPHONE) == Alarm.SILENT)
    sound.remove_device(DEFAULT_MICROPHONE)
    stopped_status = recording.wait_for_status(lambda status: status.alarms.get(TrackRole.MICROPHONE) == Alarm.STOPPED)
    sound.add_microphone(DEFAULT_MICROPHONE, "Microphone")
    sound.run_pactl("set-default-source", DEFAULT_MICROPHONE)
    sound.play_to_microphone(create_tone(EXPECTED_HZ, 90))
    recording.wait_for_status(lambda status: status.peak_levels[TrackRole.MICROPHONE] > 0.1)
    meeting, (microphone_samples, computer_samples) = recording.stop_recording()
    assert silent_status.elapsed_seconds < 5
    assert stopped_status.elapsed_seconds - silent_status.elapsed_seconds < 5
    assert len(meeting.gaps) == 1
    assert len(microphone_samples) == pytest.approx(len(computer_samples), abs=0.3 * SAMPLE_RATE)


@pytest.mark.parametrize(("signal_name", "outage_seconds"), [("SIGKILL", 0), ("SIGTERM", 6)])
def test_recorder_survives_sound_server_restart(sound, start_recording, signal_name, outage_seconds):
    recording = start_recording()
    stop_seconds = recording.record_for(1).elapsed_seconds
    sound.stop_server(signal.Signals[signal_name])
    if outage_seconds:
        outage_status = recording.record_for(outage_seconds)
        assert outage_status.alarms == dict.fromkeys(TrackRole, Alarm.STOPPED)
    sound.start_server()
    recording.wait_for_status(lambda status: Alarm.STOPPED in status.alarms.values())
    recording.wait_for_status(lambda status: Alarm.STOPPED not in status.alarms.values())

    # Both tracks receive one tone from one sink, so its onset shows their alignment.
    sound.run_pactl("set-default-sink", f"{DEFAULT_MICROPHONE}_feed")
    recording.record_for(2)
    sound.play_to_microphone(create_tone(EXPECTED_HZ, 90))
    onset_status = recording.wait_for_signal()
    meeting, tracks = recording.stop_recording()

    microphone_onset, computer_onset = (np.flatnonzero(np.abs(samples) > 0.1)[0] / SAMPLE_RATE for samples in tracks)
    gap_start, gap_end = meeting.gaps[0]
    assert microphone_onset == pytest.approx(computer_onset, abs=0.15)
    assert microphone_onset == pytest.approx(onset_status.elapsed_seconds, abs=1)
    assert gap_start == pytest.approx(stop_seconds, abs=1)
    assert gap_end > stop_seconds + outage_seconds


@pytest.mark.parametrize("signal_name", ["SIGKILL", "SIGSTOP"])
def test_recorder_replaces_crashed_or_hung_device_process(sound, start_recording, signal_name):
    recording = start_recording({TrackRole.MICROPHONE: ""})
    [device_pid] = list_child_pids(recording.recorder.process.pid)
    os.kill(device_pid, signal.Signals[signal_name])
    recording.wait_for_status(lambda status: status.alarms.get(TrackRole.MICROPHONE) == Alarm.STOPPED)
    sound.play_to_microphone(create_tone(EXPECTED_HZ, 90))
    recording.wait_for_signal()
    meeting, _ = recording.stop_recording()
    assert len(meeting.gaps) == 1
    assert not is_process_running(device_pid)


def test_recorder_stops_while_sound_server_hangs(sound, start_recording):
    recording = start_recording()
    sound.process.send_signal(signal.SIGSTOP)
    status = recording.wait_for_status(lambda status: status.alarms.get(TrackRole.MICROPHONE) == Alarm.STOPPED)
    meeting, _ = recording.stop_recording()
    assert meeting.status == MeetingStatus.QUEUED
    assert meeting.duration == pytest.approx(status.elapsed_seconds, abs=3)
    assert len(meeting.gaps) == 1


def test_recorder_without_microphone_records_one_track_and_omits_pause(sound, start_recording):
    sound.remove_device(DEFAULT_MICROPHONE)
    sound.run_pactl("set-default-source", f"{DEFAULT_OUTPUT}.monitor")
    recording = start_recording()
    recording.record_for(1)
    recording.recorder.send_command(Command.PAUSE)
    time.sleep(3)
    recording.recorder.send_command(Command.RESUME)
    recording.wait_for_status(lambda status: status.elapsed_seconds > 2)
    meeting, tracks = recording.stop_recording()
    assert list(recording.start_event.device_errors) == [TrackRole.MICROPHONE]
    assert len(tracks) == 1
    assert 2 < meeting.duration < 4


def test_recorder_without_devices_stores_nothing(library):
    recorder = Recorder(library, {TrackRole.MICROPHONE: "No such device"}, Request())
    with pytest.raises(MinutaryError, match="Nothing can be recorded"):
        list(recorder.receive_events())
    assert library.meetings() == []
