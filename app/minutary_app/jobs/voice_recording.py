"""Records a voice sample from the microphone, for enrollment."""

import time
from collections.abc import Callable
from contextlib import closing

import numpy as np

from minutary_app.recording.config import DEVICE_CONFIG, SESSION_CONFIG
from minutary_app.recording.device_input import DeviceInput
from minutary_app.recording.permissions import PermissionState, format_permission_remedy
from minutary_app.recording.protocol import TrackRole
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.errors import MinutaryError
from minutary_engine.progress import Progress
from minutary_engine.transcript import Seconds


def record_voice_sample(
    device_name: str, duration_seconds: Seconds, progress: Progress, on_peak_level: Callable[[float], None]
) -> bytes:
    """Return float32 samples from the microphone, without storing them. `on_peak_level` receives the peak level."""
    chunks = []
    recorded_seconds = 0.0
    with closing(DeviceInput(TrackRole.MICROPHONE, device_name)) as microphone:
        microphone.wait_for_response(DEVICE_CONFIG.open_timeout_seconds)
        while recorded_seconds < duration_seconds:
            time.sleep(SESSION_CONFIG.tick_seconds)
            _check_microphone(microphone)
            for block in microphone.read_blocks():
                chunks.append(block.samples)
                recorded_seconds += len(block.samples) / SAMPLE_RATE
                on_peak_level(float(np.abs(block.samples).max()))
            progress("Recording", min(recorded_seconds, duration_seconds), duration_seconds)
    return np.concatenate(chunks, dtype=np.float32).tobytes()


def _check_microphone(microphone: DeviceInput) -> None:
    if microphone.error:
        reason = microphone.error
    elif microphone.permission == PermissionState.DENIED and not microphone.has_delivered_signal:
        reason = f"macOS denies access; {format_permission_remedy(TrackRole.MICROPHONE)}"
    elif time.monotonic() - microphone.last_block_time > DEVICE_CONFIG.stall_timeout_seconds:
        reason = "it delivers no audio"
    else:
        return
    raise MinutaryError(f"The microphone cannot be used: {reason}.")
