"""Times the redaction of one minute of a four-hour meeting, in milliseconds.

The audio is the given recording, repeated. The window's figures are the time until the mark is shown and, in
parentheses, the longest block of the event loop.
"""

import os
import tempfile
import time
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QApplication
from reporting import create_argument_parser, print_table_header, print_table_row
from synthetic_transcripts import generate_transcript
from timings import Feature, WindowOperation, format_milliseconds, time_feature, time_window_operation

from minutary_app.gui.application import open_main_window
from minutary_app.gui.main_window import MainWindow
from minutary_app.gui.state.erasure import start_erasure
from minutary_app.library.backups import create_backup
from minutary_app.library.meetings import Library
from minutary_app.library.records import Meeting
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.audio.decoding import read
from minutary_engine.audio.encoding import open_flac_writer

MEETING_HOURS = 4
PASSAGE_SECONDS = 60


def store_long_meeting(library: Library, audio_path: Path) -> Meeting:
    samples = read(audio_path)
    transcript = generate_transcript(MEETING_HOURS)
    with library.tracks.create_track() as track_path:
        with open_flac_writer(track_path) as append_samples:
            for remaining_count in range(int(transcript.duration * SAMPLE_RATE), 0, -len(samples)):
                append_samples(samples[:remaining_count])
        return library.add_meeting("Long", [track_path], transcript)


def time_redactions(window: MainWindow, meeting_id: int, first_start: int) -> list[str]:
    """Redact four different passages. Return the cells for processor time, Python, the command line and the window."""
    document = window.meeting_page.document
    redact = partial(window.context.library.redact_passage, meeting_id)
    starts = range(first_start, first_start + 8 * PASSAGE_SECONDS, 2 * PASSAGE_SECONDS)
    cpu_passage, python_passage, command_passage, window_passage = (
        [start, start + PASSAGE_SECONDS] for start in starts
    )
    start_cpu_seconds = time.thread_time()
    redact(*cpu_passage)
    cpu_seconds = time.thread_time() - start_cpu_seconds
    redact_in_window = WindowOperation(
        partial(start_erasure, window.context, partial(redact, *window_passage)),
        lambda: window_passage in document.meeting.redactions and not window.notification_banner.isVisible(),
    )
    command_arguments = ["meetings", "redact", meeting_id, *command_passage, "--yes"]
    feature = Feature("redact", partial(redact, *python_passage), command_arguments, redact_in_window)
    return [format_milliseconds(cpu_seconds), *time_feature(feature)]


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("audio_path", type=Path)
    arguments = parser.parse_args()
    application = QApplication([])
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        os.environ["MINUTARY_HOME"] = f"{directory}/library"
        library = Library()
        meeting = store_long_meeting(library, arguments.audio_path)
        print(f"{meeting.audio[0].stat().st_size / 1e6:.0f} MB of FLAC\n")
        window = open_main_window(application)
        editor = window.meeting_page.editor
        open_meeting = partial(window.open_meeting, meeting.id)
        time_window_operation(WindowOperation(open_meeting, lambda: editor.rows and not editor.is_adding_rows))
        print_table_header("Backups", "Processor time", "Python", "Command line", "Window")
        print_table_row(0, *time_redactions(window, meeting.id, first_start=3600))
        create_backup(library.home, Path(directory, "backup"))
        print_table_row(1, *time_redactions(window, meeting.id, first_start=7200))
        window.close()


if __name__ == "__main__":
    main()
