"""`minutary record`"""

import signal
import sys
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from threading import Thread
from typing import TYPE_CHECKING, Annotated

import typer

from minutary_app.cli import options
from minutary_app.cli.console import exit_on_error, print_document, print_line, print_note
from minutary_app.export.formats import ExportFormat, format_timestamp
from minutary_app.recording.permissions import format_permission_remedy
from minutary_app.recording.protocol import Alarm, Command, RecorderStatus, RecordingStarted, TrackRole
from minutary_app.settings import EngineName, Settings
from minutary_engine.errors import MinutaryError
from minutary_engine.text import replace_control_characters

if TYPE_CHECKING:
    from minutary_app.jobs.protocol import SegmentUpdate
    from minutary_app.library.meetings import Library
    from minutary_app.recording.recorder import Recorder

CLEAR_LINE_SEQUENCE = "\r\x1b[K"
# The partial caption must fit one 80-column line, also where each character takes two columns.
MAX_ASCII_CAPTION_LENGTH = 70
MAX_WIDE_CAPTION_LENGTH = 38

DeviceName = Annotated[str | None, typer.Option(metavar="NAME", help='From --list-devices, or "none".')]


@exit_on_error()
def record_meeting(
    title: Annotated[str | None, typer.Option(metavar="TEXT")] = None,
    microphone: DeviceName = None,
    computer: DeviceName = None,
    list_devices: Annotated[bool, typer.Option("--list-devices", help="Name them, and record nothing.")] = False,
    speaker_count: options.SpeakerCount = None,
    attendees: options.Attendees = None,
    anonymous: options.AnonymousFlag = False,
    language: options.Language = None,
) -> None:
    """Record the microphone and the computer's sound, with live captions, until Ctrl-C. Enter marks a moment."""
    if list_devices:
        _print_device_names()
        return
    from minutary_app.library.meetings import Library
    from minutary_app.recording.recorder import Recorder

    library = Library()
    settings = Settings.load()
    chosen_names = {
        TrackRole.MICROPHONE: microphone or settings.microphone,
        TrackRole.COMPUTER: computer or settings.computer_sound,
    }
    device_names = {role: name for role, name in chosen_names.items() if name != "none"}
    request = options.build_request(library, speaker_count, attendees, anonymous, language, EngineName.FAST)
    _run_recording(Recorder(library, device_names, request, title), library)


def _run_recording(recorder: Recorder, library: Library) -> None:
    """Show captions and alarms until `recorder` stops, then print the transcript."""
    from minutary_app.jobs.definitions import TranscribeLiveJob, TranscribeQueuedJob
    from minutary_app.jobs.worker import WorkerProcess
    from minutary_app.minutes.exports import export

    Thread(target=_send_marks_from_stdin, args=[recorder], daemon=True).start()
    worker = WorkerProcess(library.home)
    recording_error = None
    with _stop_recorder_on_signal(recorder):
        events = recorder.receive_events()
        started = next(events)
        assert isinstance(started, RecordingStarted)
        meeting_id = started.meeting_id
        for role, reason in started.device_errors.items():
            print_note(f"Recording without the {role}: {reason}.")
        print_note(f"Recording meeting {meeting_id}. Enter marks a moment; Ctrl-C stops.")
        live_job = TranscribeLiveJob(meeting_id)
        live_future = ThreadPoolExecutor(1).submit(worker.run_job, live_job, on_event=_print_captions)
        live_future.add_done_callback(_report_caption_failure)
        try:
            _print_alarm_changes(event for event in events if isinstance(event, RecorderStatus))
        except MinutaryError as error:
            recording_error = error  # What was recorded until then is still transcribed.
    print_note(f"Saved meeting {meeting_id}. Finishing its transcript.")
    try:
        if live_future.exception():
            worker.run_job(TranscribeQueuedJob(meeting_id))
    finally:
        worker.kill()
    print_document(export(meeting_id, ExportFormat.TXT, library))
    if recording_error:
        raise recording_error


def _print_device_names() -> None:
    from minutary_app.recording.devices import list_devices

    names_by_setting = list_devices()
    for option, setting in [("--microphone", "microphone"), ("--computer", "computer_sound")]:
        for name in names_by_setting[setting]:
            print_line(f"{option}  {name}")


@contextmanager
def _stop_recorder_on_signal(recorder: Recorder) -> Iterator[None]:
    previous_handlers = {}
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        previous_handlers[signal_number] = signal.signal(signal_number, lambda *_: recorder.send_command(Command.STOP))
    try:
        yield
    finally:
        for signal_number, handler in previous_handlers.items():
            signal.signal(signal_number, handler)


def _send_marks_from_stdin(recorder: Recorder) -> None:
    with suppress(OSError, ValueError):
        if not sys.stdin.isatty():
            return
        # The raw stream has no lock, which this daemon thread would otherwise hold when the interpreter exits.
        for _ in sys.stdin.buffer.raw:  # type: ignore[union-attr]
            recorder.send_command(Command.MARK)
            print_note("Marked.")


def _print_alarm_changes(statuses: Iterator[RecorderStatus]) -> None:
    previous_alarms: set[str] = set()
    for status in statuses:
        alarms = {_describe_alarm(role, alarm) for role, alarm in status.alarms.items()}
        if status.remaining_disk_seconds:
            alarms.add("the disk is nearly full")
        for alarm in sorted(alarms ^ previous_alarms):
            prefix = "Warning" if alarm in alarms else "No longer so"
            print_note(f"[{format_timestamp(status.elapsed_seconds)}] {prefix}: {alarm}.")
        previous_alarms = alarms


def _describe_alarm(role: TrackRole, alarm: Alarm) -> str:
    match alarm:
        case Alarm.STOPPED:
            return f"the {role} has stopped"
        case Alarm.SILENT:
            return f"the {role} is silent"
        case Alarm.PERMISSION_DENIED:
            return f"macOS denies access to the {role}; {format_permission_remedy(role)}"
        case Alarm.PERMISSION_UNCONFIRMED:
            return f"the {role} is silent, and macOS may be denying access; {format_permission_remedy(role)}"


def _report_caption_failure(live_future: Future[None]) -> None:
    if error := live_future.exception():
        print_note(f"There are no captions. {error}")


def _print_captions(update: SegmentUpdate) -> None:
    """Print the final segments. A terminal also gets the partial ones, on a last line that is overwritten."""
    is_terminal = sys.stderr.isatty()
    if is_terminal:
        print(CLEAR_LINE_SEQUENCE, end="", file=sys.stderr)
    for segment in update.final_segments:
        print_note(f"[{format_timestamp(segment.start)}] {segment.speaker}: {segment.text}")
    if is_terminal:
        text = "  ".join(f"{segment.speaker}: {segment.text}" for segment in update.partial_segments)
        max_length = MAX_ASCII_CAPTION_LENGTH if text.isascii() else MAX_WIDE_CAPTION_LENGTH
        print(replace_control_characters(text)[-max_length:], end="\r", file=sys.stderr, flush=True)
