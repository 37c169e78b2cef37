"""Selects the backends for this platform.

Call these functions only in a child process: the libraries can hang or abort, and on Windows SoundCard initializes
COM in a mode that conflicts with Qt's.
"""

import logging
import sys
from collections.abc import Callable, Sequence
from functools import partial

from minutary_app.recording.backends import core_audio, portaudio, pulseaudio, wasapi
from minutary_app.recording.device_names import Device, DeviceError, list_unique_names
from minutary_app.recording.protocol import TrackRole
from minutary_app.recording.stream import CaptureFunction

logger = logging.getLogger(__name__)


def list_devices() -> dict[str, list[str]]:
    """Return the names that the settings `microphone`, `computer_sound` and `playback` can have."""
    list_microphones: Callable[[], Sequence[Device]] = partial(portaudio.list_devices, "input")
    list_outputs: Callable[[], Sequence[Device]] = list  # A Core Audio tap records all outputs together.
    if sys.platform == "win32":
        list_outputs = wasapi.list_outputs
    elif sys.platform != "darwin" and pulseaudio.is_server_running():
        list_microphones = pulseaudio.list_microphones
        list_outputs = pulseaudio.list_outputs
    return {
        "microphone": _list_names(list_microphones),
        "computer_sound": _list_names(list_outputs),
        "playback": _list_names(partial(portaudio.list_devices, "output")),
    }


def select_capture_function(role: TrackRole) -> CaptureFunction:
    if role == TrackRole.COMPUTER:
        functions_by_platform = {"win32": wasapi.capture_output, "darwin": core_audio.capture_output}
        return functions_by_platform.get(sys.platform, pulseaudio.capture_output)
    if sys.platform not in ("win32", "darwin") and pulseaudio.is_server_running():
        return pulseaudio.capture_microphone
    return portaudio.capture_microphone


def _list_names(list_backend_devices: Callable[[], Sequence[Device]]) -> list[str]:
    try:
        return list_unique_names(list_backend_devices())
    except DeviceError, OSError, RuntimeError:
        logger.exception("Audio devices cannot be listed")
        return []
