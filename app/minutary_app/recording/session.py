"""Creates the meeting, then writes its tracks at every tick until the recording stops."""

import logging
import shutil
import time
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection

from wakepy import keep

from minutary_app.library.meetings import Library
from minutary_app.library.records import Request
from minutary_app.recording.clock import RecordingClock
from minutary_app.recording.config import SESSION_CONFIG
from minutary_app.recording.device_input import DeviceInput
from minutary_app.recording.protocol import Alarm, Command, RecorderStatus, RecordingStarted, TrackRole
from minutary_app.recording.track import Track
from minutary_app.recording.wav_writer import BYTES_PER_SAMPLE, open_wav_writer
from minutary_engine.audio import MAX_RECORDING_SECONDS, SAMPLE_RATE
from minutary_engine.errors import MinutaryError
from minutary_engine.tracks.layout import MONO_LAYOUT, TrackLayout
from minutary_engine.transcript import Seconds

logger = logging.getLogger(__name__)


def record_meeting(
    pipe: Connection, library: Library, title: str, request: Request, inputs: dict[TrackRole, DeviceInput]
) -> None:
    """Record those of `inputs` that open. Send `RecordingStarted`, then a `RecorderStatus` at every tick."""
    device_errors = _close_failed_inputs(inputs)
    roles = [role for role in inputs if role not in device_errors]
    if not roles:
        reasons = "; ".join(f"{role}: {error}" for role, error in device_errors.items())
        raise MinutaryError(f"Nothing can be recorded ({reasons}).")
    layout = TrackLayout((None, None), call=True) if len(roles) == 2 else MONO_LAYOUT

    with ExitStack() as resources:
        with ExitStack() as path_reservations:
            paths = [path_reservations.enter_context(library.tracks.create_track(".wav")) for _ in roles]
            # The files must exist before the meeting does, and be closed before it joins the queue.
            files = ExitStack()
            writers = [files.enter_context(open_wav_writer(path)) for path in paths]
            meeting_id = resources.enter_context(library.queue.record_meeting(title, paths, layout, request))
            resources.enter_context(files)
        resources.enter_context(keep.running(on_fail="pass"))
        tracks = [Track(role, inputs[role], writer) for role, writer in zip(roles, writers, strict=True)]
        session = RecordingSession(pipe, library, meeting_id, tracks)
        pipe.send(RecordingStarted(meeting_id, device_errors))
        session.run_until_stopped()


def _close_failed_inputs(inputs: dict[TrackRole, DeviceInput]) -> dict[TrackRole, str]:
    """Wait for `inputs` to open. Close those that fail, and return their errors."""
    deadline = time.monotonic() + SESSION_CONFIG.startup_timeout_seconds
    device_errors = {}
    for role, device_input in inputs.items():
        device_input.wait_for_response(deadline - time.monotonic())
        if error := device_input.error:
            device_errors[role] = error
            device_input.close()
    return device_errors


class RecordingSession:
    def __init__(self, pipe: Connection, library: Library, meeting_id: int, tracks: list[Track]) -> None:
        self._pipe = pipe
        self._library = library
        self._meeting_id = meeting_id
        self._tracks = tracks
        self._clock = RecordingClock()
        self._gap_start_seconds: Seconds | None = None
        for track in tracks:
            track.device_input.read_blocks()  # Discard the audio from before the clock started.

    def run_until_stopped(self) -> None:
        try:
            while (command := self._receive_command()) != Command.STOP:
                self._run_tick(command)
            time.sleep(SESSION_CONFIG.tick_seconds)  # The last blocks are still in transit.
            self._advance_clock()
            for track in self._tracks:
                track.finish_writing(self._clock)
        except MinutaryError:
            with suppress(MinutaryError):  # If the disk is full, this fails too.
                self._close_gap()
            raise
        self._close_gap()

    def _run_tick(self, command: Command | None) -> None:
        if command in (Command.PAUSE, Command.RESUME):
            self._clock.is_paused = command == Command.PAUSE
        self._advance_clock()
        elapsed_seconds = self._clock.elapsed_seconds
        if command == Command.MARK:
            self._library.queue.add_mark(self._meeting_id, round(elapsed_seconds, 2))

        peak_levels = {track.role: track.write_pending_audio(self._clock) for track in self._tracks}
        alarms = {track.role: alarm for track in self._tracks if (alarm := track.detect_alarm(self._clock.tick_time))}
        self._update_gap(alarms)

        free_bytes = shutil.disk_usage(self._library.home).free
        remaining_disk_seconds = None
        if free_bytes < SESSION_CONFIG.low_disk_bytes:
            remaining_disk_seconds = free_bytes / (BYTES_PER_SAMPLE * SAMPLE_RATE * len(self._tracks))
        with suppress(OSError):  # `_receive_command` notices that the parent has exited.
            self._pipe.send(RecorderStatus(elapsed_seconds, peak_levels, alarms, remaining_disk_seconds))

        if free_bytes < SESSION_CONFIG.full_disk_bytes:
            raise MinutaryError("The recording was stopped and saved, as the disk is full.")
        if elapsed_seconds > MAX_RECORDING_SECONDS - SESSION_CONFIG.duration_margin_seconds:
            max_hours = MAX_RECORDING_SECONDS // 3600
            raise MinutaryError(f"The recording was stopped and saved, as it reached the limit of {max_hours} hours.")

    def _receive_command(self) -> Command | None:
        """Wait up to one tick for a command."""
        try:
            return self._pipe.recv() if self._pipe.poll(SESSION_CONFIG.tick_seconds) else None
        except EOFError, OSError:  # The parent has exited.
            return Command.STOP

    def _advance_clock(self) -> None:
        was_suspended = self._clock.advance_time()
        if was_suspended:
            self._store_gap(self._clock.elapsed_seconds)
            for track in self._tracks:
                track.device_input.restart_process()

    def _update_gap(self, alarms: dict[TrackRole, Alarm]) -> None:
        """Keep one gap open while any device is stopped, so that an outage of both is marked once."""
        stopped_tracks = [track for track in self._tracks if alarms.get(track.role) == Alarm.STOPPED]
        if not stopped_tracks:
            self._close_gap()
        elif self._gap_start_seconds is None:
            self._gap_start_seconds = min(track.last_audio_seconds for track in stopped_tracks)

    def _close_gap(self) -> None:
        if self._gap_start_seconds is not None:
            self._store_gap(self._gap_start_seconds)
            self._gap_start_seconds = None

    def _store_gap(self, start_seconds: Seconds) -> None:
        gap = (round(start_seconds, 2), round(self._clock.elapsed_seconds, 2))
        logger.warning("Meeting %d has a gap from %.2f s to %.2f s", self._meeting_id, *gap)
        self._library.queue.add_gap(self._meeting_id, *gap)
