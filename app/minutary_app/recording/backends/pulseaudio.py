"""Captures from a PulseAudio or PipeWire server, through SoundCard.

SoundCard's public lookup functions match substrings and regular expressions, so this module uses only its device IDs.
"""

import sys
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

from minutary_app.recording.config import DEVICE_CONFIG
from minutary_app.recording.device_names import Device, DeviceError, DeviceNotFoundError, find_device
from minutary_app.recording.stream import MAX_CHANNEL_COUNT, AudioBlock, StreamConverter

SAMPLE_RATE = 48_000
MONITOR_SUFFIX = ".monitor"


def is_server_running() -> bool:
    try:
        _get_connection()
    except DeviceError:
        return False
    return True


def list_microphones() -> list[Device]:
    connection = _get_connection()
    sources = [Device(source["name"], source["id"]) for source in connection.source_list]
    monitor_ids = {output.id + MONITOR_SUFFIX for output in list_outputs()}
    return [source for source in sources if source.id not in monitor_ids]


def list_outputs() -> list[Device]:
    return [Device(sink["name"], sink["id"]) for sink in _get_connection().sink_list]


def capture_microphone(device_name: str) -> Iterator[AudioBlock]:
    if device_name:
        return _capture_source(find_device(list_microphones(), device_name).id)
    return _capture_default_source(_get_default_microphone_id)


def capture_output(device_name: str) -> Iterator[AudioBlock]:
    if device_name:
        return _capture_source(find_device(list_outputs(), device_name).id + MONITOR_SUFFIX)
    return _capture_default_source(_get_default_monitor_id)


def _get_default_microphone_id() -> str:
    source_id = _get_connection().server_info.get("default source id")
    # Without a microphone, the server makes the output's monitor the default, which would duplicate the other track.
    if not source_id or source_id == _get_default_monitor_id():
        raise DeviceNotFoundError("no microphone is connected")
    return source_id


def _get_default_monitor_id() -> str:
    if not (sink_id := _get_connection().server_info.get("default sink id")):
        raise DeviceNotFoundError("no output is connected")
    return sink_id + MONITOR_SUFFIX


def _capture_default_source(get_source_id: Callable[[], str]) -> Iterator[AudioBlock]:
    """Capture until the result of `get_source_id` changes."""
    source_id = get_source_id()
    last_check_time = time.monotonic()
    for block in _capture_source(source_id):
        yield block
        if time.monotonic() - last_check_time > DEVICE_CONFIG.poll_interval_seconds:
            last_check_time = time.monotonic()
            if get_source_id() != source_id:
                return


def _capture_source(source_id: str) -> Iterator[AudioBlock]:
    if source_id not in {source["id"] for source in _get_connection().source_list}:
        raise DeviceNotFoundError(f'"{source_id}" is not connected')
    source = _load_library()._Microphone(id=source_id)
    frame_count = round(DEVICE_CONFIG.block_seconds * SAMPLE_RATE)
    converter = StreamConverter()
    with source.recorder(SAMPLE_RATE, min(source.channels, MAX_CHANNEL_COUNT), frame_count) as recorder:
        while True:
            try:
                frames = recorder.record(frame_count)
            except (RuntimeError, TypeError) as error:  # SoundCard raises TypeError when it reads a failed stream.
                raise DeviceNotFoundError("it was disconnected") from error
            yield converter.convert_frames(frames, SAMPLE_RATE, time.monotonic())


def _get_connection() -> Any:
    """Return SoundCard's connection, which never reconnects. A request on a lost connection aborts the process."""
    library = _load_library()
    connection = library._pulse
    if connection._pa_context_get_state(connection.context) != library._pa.PA_CONTEXT_READY:
        raise DeviceError("the connection to the sound server was lost")
    return connection


@cache
def _load_library() -> Any:
    sys.argv[:1] = ["Minutary"]  # SoundCard derives the client's name from this, and fails on "-c" and "-m".
    try:
        from soundcard import pulseaudio  # The import connects to the server.
    except (OSError, AssertionError, RuntimeError) as error:
        raise DeviceError("no sound server is running") from error

    # The server moves a stream to another source when its own disappears or the default changes, unless the stream
    # has this flag. SoundCard has no parameter for it.
    def connect_unmovable(connect: Callable[..., int], stream: Any, source_id: bytes, buffer: Any, flags: int) -> int:
        return connect(stream, source_id, buffer, flags | pulseaudio._pa.PA_STREAM_DONT_MOVE)

    connection = pulseaudio._pulse
    connection._pa_stream_connect_record = partial(connect_unmovable, connection._pa_stream_connect_record)
    return pulseaudio
