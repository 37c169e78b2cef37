"""One track of a recording: moves a device's audio to its file, and reports the device's condition."""

from collections.abc import Callable

import numpy as np

from minutary_app.recording.clock import RecordingClock
from minutary_app.recording.config import ALARM_CONFIG
from minutary_app.recording.device_input import DeviceInput
from minutary_app.recording.permissions import PermissionState
from minutary_app.recording.protocol import Alarm, TrackRole
from minutary_app.recording.timeline import Timeline
from minutary_engine.arrays import Floats
from minutary_engine.transcript import Seconds


class Track:
    """`last_audio_seconds` is the position in the recording at which the device last delivered audio."""

    def __init__(self, role: TrackRole, device_input: DeviceInput, write_samples: Callable[[Floats], None]) -> None:
        self.role = role
        self.device_input = device_input
        self.last_audio_seconds: Seconds = 0
        self._write_samples = write_samples
        self._timeline = Timeline()

    def write_pending_audio(self, clock: RecordingClock) -> float:
        """Write the audio that has arrived, or silence if it is overdue. Return the audio's peak level."""
        blocks = self.device_input.read_blocks()
        for block in blocks:
            if block.starts_stream:
                self._timeline.mark_discontinuity()
            if not clock.is_paused:
                end_seconds = clock.convert_to_position(block.end_time)
                self._write_samples(self._timeline.align_samples(block.samples, end_seconds))
                self.last_audio_seconds = min(max(end_seconds, 0), clock.elapsed_seconds)
        if (clock.is_paused or not blocks) and not clock.is_catching_up:
            self._write_samples(self._timeline.create_padding(clock.elapsed_seconds))
        return max((float(np.abs(block.samples).max()) for block in blocks), default=0.0)

    def finish_writing(self, clock: RecordingClock) -> None:
        """Write the remaining audio, and pad the track to the end of the recording."""
        self.write_pending_audio(clock)
        self._write_samples(self._timeline.create_padding(clock.elapsed_seconds, timeout_seconds=0))

    def detect_alarm(self, monotonic_time: float) -> Alarm | None:
        device = self.device_input
        if device.error:
            return Alarm.STOPPED
        # An output may deliver nothing while nothing plays, but a working microphone always delivers.
        if self.role == TrackRole.MICROPHONE and monotonic_time - device.last_block_time > ALARM_CONFIG.stall_seconds:
            return Alarm.STOPPED

        silent_seconds = monotonic_time - device.last_signal_time
        if silent_seconds <= ALARM_CONFIG.silence_seconds:
            return None
        if device.permission == PermissionState.DENIED:
            return Alarm.PERMISSION_DENIED
        is_permission_in_doubt = device.permission == PermissionState.UNKNOWN and not device.has_delivered_signal
        is_signal_overdue = device.is_signal_expected and silent_seconds > ALARM_CONFIG.unconfirmed_permission_seconds
        if is_permission_in_doubt and is_signal_overdue:
            return Alarm.PERMISSION_UNCONFIRMED
        return Alarm.SILENT
