"""The logic for Windows and macOS, with fakes in place of their audio libraries."""

import runpy
import sys
import time
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock, patch

import numpy as np
import pytest

from minutary_app.cli.record import _describe_alarm
from minutary_app.jobs import voice_recording
from minutary_app.recording import permissions
from minutary_app.recording.backends import core_audio, portaudio, wasapi
from minutary_app.recording.backends.wasapi import EndpointRole
from minutary_app.recording.device_input import DeviceInput
from minutary_app.recording.device_names import Device, DeviceNotFoundError, find_device, list_unique_names
from minutary_app.recording.permissions import PermissionState
from minutary_app.recording.protocol import Alarm, TrackRole
from minutary_app.recording.stream import AudioBlock, Heartbeat
from minutary_app.recording.stream_mixer import StreamMixer
from minutary_app.recording.track import Track
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.errors import MinutaryError
from support.waiting import wait_until

BLOCK_LENGTH = SAMPLE_RATE // 20
ENDPOINT_LEVELS = {"speakers": 0.125, "headset": 0.25}


def test_find_device_rejects_ambiguous_name():
    with pytest.raises(DeviceNotFoundError, match="2 devices are named"):
        find_device([Device("USB", "a"), Device("USB", "b")], "USB")


def test_find_device_keeps_qualified_name_after_duplicate_is_unplugged():
    remaining_device = Device("USB", "b")
    assert find_device([remaining_device], "USB [b]") == remaining_device
    with pytest.raises(DeviceNotFoundError):
        find_device([remaining_device], "USB [a]")


def test_portaudio_distinguishes_duplicates_within_default_host_api(monkeypatch):
    descriptions = [
        {"index": index, "name": name, "hostapi": host_api, "max_input_channels": 2}
        for index, (name, host_api) in enumerate([("Array", 1), ("USB", 0), ("USB", 0), ("Array", 0)])
    ]
    library = SimpleNamespace(query_devices=lambda: descriptions, default=SimpleNamespace(hostapi=0))
    monkeypatch.setitem(sys.modules, "sounddevice", library)
    devices = portaudio.list_devices("input")
    assert list_unique_names(devices) == ["USB [1 of 2]", "USB [2 of 2]", "Array"]
    assert find_device(devices, "USB [2 of 2]").index == 2
    assert find_device(devices, "Array").index == 3
    del descriptions[1]
    with pytest.raises(DeviceNotFoundError):
        find_device(portaudio.list_devices("input"), "USB [1 of 2]")


def capture_fake_endpoint(endpoint_id):
    if endpoint_id not in ENDPOINT_LEVELS:
        raise RuntimeError("Error 0x8889000a")
    start_time = time.monotonic()
    for block_count in range(1, 1200):
        end_time = start_time + block_count * BLOCK_LENGTH / SAMPLE_RATE
        time.sleep(max(end_time - time.monotonic(), 0))
        yield AudioBlock(np.full(BLOCK_LENGTH, ENDPOINT_LEVELS[endpoint_id], np.float32), end_time, block_count == 1)
    pytest.fail("The capture was not stopped.")


@pytest.fixture
def default_endpoints(monkeypatch):
    endpoint_ids = dict.fromkeys(EndpointRole, "speakers")
    monkeypatch.setattr(wasapi, "get_default_endpoint_id", endpoint_ids.get)
    monkeypatch.setattr(wasapi, "capture_endpoint", capture_fake_endpoint)
    return endpoint_ids


@pytest.mark.parametrize(
    ("communications_id", "expected_level"),
    [("headset", 0.375), ("speakers", 0.125), ("unopenable", 0.125)],
    ids=["different_endpoints_are_summed", "same_endpoint_is_not_doubled", "failed_endpoint_is_skipped"],
)
def test_wasapi_captures_default_endpoints(default_endpoints, communications_id, expected_level):
    default_endpoints[EndpointRole.COMMUNICATIONS] = communications_id
    with closing(wasapi.capture_output("")) as blocks:
        samples = np.concatenate([block.samples for block in islice(blocks, 40)])
    assert samples.max() == expected_level


def test_wasapi_returns_when_communications_default_changes(default_endpoints):
    blocks = wasapi.capture_output("")
    next(blocks)
    default_endpoints[EndpointRole.COMMUNICATIONS] = "headset"
    assert len(list(blocks)) < 1000


def test_wasapi_raises_when_all_endpoints_fail(default_endpoints):
    default_endpoints[EndpointRole.CONSOLE] = "unopenable"
    default_endpoints[EndpointRole.COMMUNICATIONS] = "unplugged"
    with pytest.raises(RuntimeError, match="0x8889000a"):
        list(wasapi.capture_output(""))


def test_wasapi_captures_only_named_endpoint(default_endpoints, monkeypatch):
    outputs = [Device("Headset (2)", "speakers"), Device("Headset", "headset")]
    monkeypatch.setattr(wasapi, "list_outputs", lambda: outputs)
    assert next(wasapi.capture_output("Headset")).samples.max() == ENDPOINT_LEVELS["headset"]


def test_stream_mixer_keeps_positions_when_one_stream_starts_late():
    mixer = StreamMixer(["speakers", "headset"], start_time=100)
    chunks = []
    for block_count in range(1, 61):
        end_time = 100 + block_count / 20
        mixer.add_block("speakers", AudioBlock(np.full(BLOCK_LENGTH, 0.125, np.float32), end_time))
        if block_count > 40:
            mixer.add_block("headset", AudioBlock(np.full(BLOCK_LENGTH, 0.25, np.float32), end_time))
        mixer.pad_late_streams(end_time)
        chunks.append(mixer.read_block().samples)
    np.testing.assert_array_equal(np.concatenate(chunks), np.repeat([0.125, 0.375], [2 * SAMPLE_RATE, SAMPLE_RATE]))


@pytest.mark.parametrize(
    ("result", "expected_state"),
    [(0, PermissionState.GRANTED), (1, PermissionState.DENIED), (2, PermissionState.UNKNOWN)],
)
def test_query_tcc_maps_preflight_result(monkeypatch, result, expected_state):
    monkeypatch.setattr(permissions, "_load_preflight", lambda service_name: (lambda *_: result, 0))
    assert permissions.query_tcc(b"kTCCServiceAudioCapture") == expected_state


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS has the framework")
def test_query_tcc_without_framework_is_unknown():
    assert permissions.query_tcc(b"kTCCServiceAudioCapture") == PermissionState.UNKNOWN


def capture_fake_tap(permission, is_playing, level, device_name):
    """Run the real backend on a fake catap. This runs in the device process."""

    @contextmanager
    def record_system_audio(on_buffer):
        audio_format = SimpleNamespace(sample_type="float", bytes_per_sample=4, num_channels=2, sample_rate=48_000)
        on_buffer(SimpleNamespace(data=np.full(48_000, level, "<f4").tobytes(), format=audio_format))
        yield SimpleNamespace(capture_failed=False)

    sys.modules["catap"] = SimpleNamespace(
        record_system_audio=record_system_audio,
        list_audio_processes=lambda: [SimpleNamespace(pid=1, is_outputting=is_playing)],
    )
    core_audio.query_permission = lambda role: permission
    return core_audio.capture_output(device_name)


@pytest.mark.parametrize(
    ("permission", "is_playing", "level", "expected_alarm"),
    [
        (PermissionState.DENIED, False, 0, Alarm.PERMISSION_DENIED),
        (PermissionState.GRANTED, True, 0, Alarm.SILENT),
        (PermissionState.UNKNOWN, True, 0, Alarm.PERMISSION_UNCONFIRMED),
        (PermissionState.UNKNOWN, False, 0, Alarm.SILENT),
        (PermissionState.UNKNOWN, True, 0.001, Alarm.SILENT),
    ],
    ids=["denied", "quiet_call", "undecided_while_playing", "undecided_while_idle", "undecided_after_signal"],
)
def test_track_distinguishes_denied_tap_from_silence(permission, is_playing, level, expected_alarm):
    capture_function = partial(capture_fake_tap, permission, is_playing, level)
    with patch.object(DeviceInput, "_set_error", autospec=True) as set_error:
        with closing(DeviceInput(TrackRole.COMPUTER, "", capture_function)) as device_input:
            wait_until(lambda: set_error.call_count >= 2)  # Once for the block, and once for the first heartbeat.
        errors = {call.args[1] for call in set_error.call_args_list}
    assert errors == {None}
    assert Track(TrackRole.COMPUTER, device_input, len).detect_alarm(time.monotonic() + 11) == expected_alarm


def capture_denied_microphone(device_name):
    while True:
        time.sleep(0.05)
        yield Heartbeat(PermissionState.DENIED, is_signal_expected=True)
        yield AudioBlock(np.zeros(BLOCK_LENGTH, np.float32), time.monotonic())


def test_track_reports_denied_microphone():
    with closing(DeviceInput(TrackRole.MICROPHONE, "", capture_denied_microphone)) as device_input:
        track = Track(TrackRole.MICROPHONE, device_input, len)
        wait_until(lambda: track.detect_alarm(time.monotonic()) == Alarm.PERMISSION_DENIED)


def test_record_voice_sample_names_denied_permission(monkeypatch):
    monkeypatch.setattr(
        voice_recording, "DeviceInput", partial(DeviceInput, capture_function=capture_denied_microphone)
    )
    with pytest.raises(MinutaryError, match="Privacy & Security > Microphone"):
        voice_recording.record_voice_sample("", 20, progress=lambda *_: None, on_peak_level=lambda level: None)


@pytest.mark.parametrize("alarm", [Alarm.PERMISSION_DENIED, Alarm.PERMISSION_UNCONFIRMED])
def test_record_command_names_settings_pane(alarm):
    assert "Privacy & Security > Screen & System Audio Recording" in _describe_alarm(TrackRole.COMPUTER, alarm)


def test_macos_bundle_includes_catap_library(monkeypatch):
    spec_path = Path(__file__).parents[3] / "installers" / "minutary.spec"
    hooks = MagicMock()
    hooks.collect_dynamic_libs = lambda package: [(f"{package}.dylib", package)]
    monkeypatch.setitem(sys.modules, "PyInstaller.utils.hooks", hooks)
    targets = {name: MagicMock() for name in ("Analysis", "PYZ", "EXE", "COLLECT", "BUNDLE")}
    with patch.object(sys, "platform", "darwin"), patch("importlib.metadata.version"):
        runpy.run_path(str(spec_path), {"SPECPATH": spec_path.parent, **targets})
    assert targets["Analysis"].call_args.kwargs["binaries"] == [("catap.dylib", "catap")]
