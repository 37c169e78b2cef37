"""Queries macOS's privacy permissions. Without one, Core Audio reports no error and delivers zeros."""

import ctypes
import logging
import sys
from enum import Enum, auto
from functools import cache
from typing import Any

from minutary_app.recording.protocol import TrackRole

TCC_PATH = "/System/Library/PrivateFrameworks/TCC.framework/Versions/A/TCC"
CORE_FOUNDATION_PATH = "/System/Library/Frameworks/CoreFoundation.framework/CoreFoundation"
CF_STRING_ENCODING_UTF8 = 0x08000100
TCC_SERVICES = {TrackRole.MICROPHONE: b"kTCCServiceMicrophone", TrackRole.COMPUTER: b"kTCCServiceAudioCapture"}
SETTINGS_PANES = {TrackRole.MICROPHONE: "Microphone", TrackRole.COMPUTER: "Screen & System Audio Recording"}

logger = logging.getLogger(__name__)


class PermissionState(Enum):
    GRANTED = auto()
    DENIED = auto()
    UNKNOWN = auto()  # The user has not decided, or the query is unavailable.


def query_permission(role: TrackRole) -> PermissionState:
    """Return whether this application may record `role`. Other systems report a denial as an error instead."""
    if sys.platform != "darwin":
        return PermissionState.GRANTED
    return query_tcc(TCC_SERVICES[role])


def query_tcc(service_name: bytes) -> PermissionState:
    """Call `TCCAccessPreflight`. It is a private function, but system audio has no public equivalent."""
    if not (preflight := _load_preflight(service_name)):
        return PermissionState.UNKNOWN
    function, service = preflight
    states_by_result = {0: PermissionState.GRANTED, 1: PermissionState.DENIED}
    return states_by_result.get(function(service, None), PermissionState.UNKNOWN)


def format_permission_remedy(role: TrackRole) -> str:
    return (
        f"in System Settings > Privacy & Security > {SETTINGS_PANES[role]}, "
        "allow Minutary or the terminal that started it, then restart that application"
    )


@cache
def _load_preflight(service_name: bytes) -> tuple[Any, int] | None:
    """Return `TCCAccessPreflight` and a CFString of `service_name`, or None if this system lacks the function."""
    try:
        preflight = ctypes.CDLL(TCC_PATH).TCCAccessPreflight
        create_string = ctypes.CDLL(CORE_FOUNDATION_PATH).CFStringCreateWithCString
    except OSError, AttributeError:
        logger.warning("TCCAccessPreflight is unavailable")
        return None
    preflight.argtypes = [ctypes.c_void_p, ctypes.c_void_p]
    preflight.restype = ctypes.c_int
    create_string.argtypes = [ctypes.c_void_p, ctypes.c_char_p, ctypes.c_uint32]
    create_string.restype = ctypes.c_void_p
    return preflight, create_string(None, service_name, CF_STRING_ENCODING_UTF8)
