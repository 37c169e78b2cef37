"""Captures outputs on Windows with WASAPI loopback, through SoundCard."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from enum import IntEnum
from typing import Any

from minutary_app.recording.config import DEVICE_CONFIG
from minutary_app.recording.device_names import Device, DeviceNotFoundError, find_device
from minutary_app.recording.stream import MAX_CHANNEL_COUNT, AudioBlock, StreamConverter
from minutary_app.recording.stream_mixer import capture_mix

SAMPLE_RATE = 48_000
BUFFER_SECONDS = 0.5  # WASAPI drops audio that is not read within this time. The size adds no latency.
RENDER_DATA_FLOW = 0  # EDataFlow.eRender


class EndpointRole(IntEnum):
    """ERole. Windows has a default output for each, and calls usually play on the one for communications."""

    CONSOLE = 0
    COMMUNICATIONS = 2


def list_outputs() -> list[Device]:
    return [Device(speaker.name, speaker.id) for speaker in _load_library().all_speakers()]


def capture_output(device_name: str) -> Iterator[AudioBlock]:
    """Capture the named output, or else all default outputs until they change."""
    if device_name:
        yield from capture_endpoint(find_device(list_outputs(), device_name).id)
        return

    endpoint_ids = list_default_endpoint_ids()
    if not endpoint_ids:
        raise DeviceNotFoundError("no output is connected")
    blocks = capture_mix(endpoint_ids, capture_endpoint) if len(endpoint_ids) > 1 else capture_endpoint(endpoint_ids[0])
    last_check_time = time.monotonic()
    with closing(blocks):
        for block in blocks:
            yield block
            if time.monotonic() - last_check_time > DEVICE_CONFIG.poll_interval_seconds:
                last_check_time = time.monotonic()
                if list_default_endpoint_ids() != endpoint_ids:
                    return


def list_default_endpoint_ids() -> list[str]:
    """Return the ID of each default output, once even if it has both roles."""
    endpoint_ids = set()
    for role in EndpointRole:
        with suppress(RuntimeError):  # No output has this role.
            endpoint_ids.add(get_default_endpoint_id(role))
    return sorted(endpoint_ids)


def get_default_endpoint_id(role: EndpointRole) -> str:
    """Call `IMMDeviceEnumerator::GetDefaultAudioEndpoint`, which SoundCard exposes only for the console role."""
    library = _load_library()
    device_pointer = library._ffi.new("IMMDevice **")
    with library._DeviceEnumerator() as enumerator:
        interface = enumerator._ptr[0]
        result = interface[0].lpVtbl.GetDefaultAudioEndpoint(interface, RENDER_DATA_FLOW, role.value, device_pointer)
        library._com.check_error(result)
        try:
            return enumerator._device_id(device_pointer)
        finally:
            library._com.release(device_pointer)


def capture_endpoint(endpoint_id: str) -> Generator[AudioBlock]:
    library = _load_library()
    # SoundCard's `get_microphone` falls back to fuzzy matching if the ID is absent.
    loopback = library._Microphone(library._Device(endpoint_id), isloopback=True)
    channel_count = min(loopback.channels, MAX_CHANNEL_COUNT)  # Requesting mono from a stereo device yields noise.
    frame_count = round(DEVICE_CONFIG.block_seconds * SAMPLE_RATE)
    converter = StreamConverter()
    with loopback.recorder(SAMPLE_RATE, channel_count, round(BUFFER_SECONDS * SAMPLE_RATE)) as recorder:
        while True:
            frames = recorder.record(frame_count)  # SoundCard synthesizes zeros while nothing plays.
            yield converter.convert_frames(frames, SAMPLE_RATE, time.monotonic())


def _load_library() -> Any:
    from soundcard import mediafoundation  # The import initializes COM.

    return mediafoundation
