"""Lists PortAudio's devices and captures its microphones: on Windows, on macOS, and on Linux without a server."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any, Literal

from minutary_app.recording.config import DEVICE_CONFIG
from minutary_app.recording.device_names import Device, DeviceError, DeviceNotFoundError, find_device
from minutary_app.recording.permissions import PermissionState, format_permission_remedy, query_permission
from minutary_app.recording.protocol import TrackRole
from minutary_app.recording.stream import MAX_CHANNEL_COUNT, AudioBlock, Heartbeat, StreamConverter
from minutary_engine.arrays import Floats


@dataclass(frozen=True, slots=True)
class PortAudioDevice(Device):
    index: int  # Valid until the next call of `rescan_devices`.


def load_library() -> Any:
    try:
        import sounddevice
    except OSError as error:
        raise DeviceError("the PortAudio library is missing; install libportaudio2") from error
    return sounddevice


def rescan_devices() -> None:
    """Reinitialize PortAudio, which enumerates devices only then. This invalidates every open stream."""
    library = load_library()
    if library._initialized:  # The previous initialization may have failed.
        library._terminate()
    library._initialize()


def list_devices(direction: Literal["input", "output"]) -> list[PortAudioDevice]:
    """Return the devices of the default host API, since the other host APIs repeat them.

    PortAudio has no stable IDs, so devices of one name are numbered "1 of 2" and "2 of 2". If either is unplugged,
    neither ID matches, and the remaining device cannot be mistaken for the other.
    """
    library = load_library()
    descriptions = [
        description
        for description in library.query_devices()
        if description[f"max_{direction}_channels"] and description["hostapi"] == library.default.hostapi
    ]
    total_counts = Counter(description["name"] for description in descriptions)
    seen_counts: Counter[str] = Counter()
    devices = []
    for description in descriptions:
        name = description["name"]
        seen_counts[name] += 1
        devices.append(PortAudioDevice(name, f"{seen_counts[name]} of {total_counts[name]}", description["index"]))
    return devices


def capture_microphone(device_name: str) -> Iterator[AudioBlock | Heartbeat]:
    library = load_library()
    rescan_devices()
    devices = list_devices("input")
    device_index = find_device(devices, device_name).index if device_name else None
    if not devices:
        raise DeviceNotFoundError("no microphone is connected")
    try:
        yield from _capture_device(device_index)
    except library.PortAudioError as error:
        if query_permission(TrackRole.MICROPHONE) == PermissionState.DENIED:
            raise DeviceError(f"macOS denies access; {format_permission_remedy(TrackRole.MICROPHONE)}") from error
        raise DeviceError(str(error)) from error


def _capture_device(device_index: int | None) -> Iterator[AudioBlock | Heartbeat]:
    library = load_library()
    description = library.query_devices(device_index, "input")
    sample_rate = description["default_samplerate"]
    arrivals: SimpleQueue[tuple[Floats, float]] = SimpleQueue()
    converter = StreamConverter()
    initial_permission = query_permission(TrackRole.MICROPHONE)
    last_check_time = 0.0

    def enqueue_frames(frames: Floats, *_: object) -> None:
        arrivals.put((frames.copy(), time.monotonic()))

    with library.InputStream(
        samplerate=sample_rate,
        blocksize=round(DEVICE_CONFIG.block_seconds * sample_rate),
        device=device_index,
        channels=min(description["max_input_channels"], MAX_CHANNEL_COUNT),
        dtype="float32",
        callback=enqueue_frames,
    ) as stream:
        while stream.active:
            with suppress(Empty):  # No heartbeat follows a timeout, so that a stalled stream is restarted.
                frames, arrival_time = arrivals.get(timeout=DEVICE_CONFIG.poll_interval_seconds)
                yield converter.convert_frames(frames, sample_rate, arrival_time)
                if arrival_time - last_check_time > DEVICE_CONFIG.poll_interval_seconds:
                    last_check_time = arrival_time
                    permission = query_permission(TrackRole.MICROPHONE)
                    yield Heartbeat(permission, is_signal_expected=True)  # A real microphone has a noise floor.
                    if permission != initial_permission:  # A stream opened before a grant may stay silent.
                        return
    raise DeviceNotFoundError("it was disconnected")
