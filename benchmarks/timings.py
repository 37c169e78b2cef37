"""Times every feature through the Python API, the command line and the window, in milliseconds.

The window's figures are the time until the result is shown and, in parentheses, the longest block of the event loop.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QApplication
from reporting import create_argument_parser, measure_seconds, print_table_header, print_table_row
from synthetic_transcripts import generate_transcript, populate_library

from minutary_app.editing import retype_segment
from minutary_app.export.formats import ExportFormat
from minutary_app.gui.application import open_main_window
from minutary_app.gui.main_window import MainWindow, PageId
from minutary_app.gui.state.commands import edit_transcript
from minutary_app.gui.state.exports import ExportContent, export_to_files
from minutary_app.library.records import MeetingStatus, Request
from minutary_app.minutes.exports import export, render
from minutary_app.settings import EngineName

IDLE_SECONDS = 0.7  # Lets the window finish reacting to one feature before the next is timed.
POLL_INTERVAL_SECONDS = 0.002
# Runs the real command, and exits as soon as the window has been painted.
START_WINDOW_SCRIPT = """
import os
from minutary_app.cli.main import app
from minutary_app.gui import application

open_main_window = application.open_main_window

def open_window_and_exit(qt_application):
    window = open_main_window(qt_application)
    qt_application.processEvents()
    os._exit(0)

application.open_main_window = open_window_and_exit
app([])
"""


@dataclass(frozen=True, slots=True)
class WindowOperation:
    start: Callable[[], object]
    is_finished: Callable[[], object] = lambda: True


@dataclass(frozen=True, slots=True)
class Feature:
    """One row of the table, with None for each interface that is not timed."""

    name: str
    python_call: Callable[[], object] | None = None
    command_arguments: Sequence[object] | None = None
    window_operation: WindowOperation | None = None


type FeatureGenerator = Callable[[MainWindow], Iterator[Feature]]


def format_milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:,.0f}"


def run_python(*arguments: object) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], check=True, stdin=subprocess.DEVNULL, capture_output=True)


def time_window_operation(operation: WindowOperation) -> str:
    start_time = time.perf_counter()
    previous_time = start_time
    longest_block_seconds = 0.0
    operation.start()
    while True:
        QApplication.processEvents()
        current_time = time.perf_counter()
        longest_block_seconds = max(longest_block_seconds, current_time - previous_time)
        previous_time = current_time
        if operation.is_finished():
            return f"{format_milliseconds(current_time - start_time)} ({format_milliseconds(longest_block_seconds)})"
        time.sleep(POLL_INTERVAL_SECONDS)


def process_events_while_idle() -> None:
    deadline = time.perf_counter() + IDLE_SECONDS
    while time.perf_counter() < deadline:
        QApplication.processEvents()
        time.sleep(POLL_INTERVAL_SECONDS)


def time_feature(feature: Feature) -> tuple[str, str, str]:
    """Return the table's cells for Python, the command line and the window."""
    python_cell = ""
    command_cell = ""
    window_cell = ""
    if feature.python_call:
        python_cell = format_milliseconds(measure_seconds(feature.python_call))
    if feature.command_arguments:
        run_command = partial(run_python, "-m", "minutary_app", *feature.command_arguments)
        command_cell = format_milliseconds(measure_seconds(run_command))
    process_events_while_idle()
    if feature.window_operation:
        window_cell = time_window_operation(feature.window_operation)
    return python_cell, command_cell, window_cell


def generate_meeting_features(window: MainWindow, hours: float) -> Iterator[Feature]:
    """Each interface works on its own copy of the meeting, so that none benefits from what another has stored."""
    from minutary_app.jobs.transcript_import import import_transcript

    library = window.context.library
    page = window.meeting_page
    transcript = generate_transcript(hours)
    python_id = library.add_meeting("Long", [], transcript).id
    command_id = library.add_meeting("Long", [], transcript).id
    window_meeting = library.add_meeting("Long", [], transcript)

    caption_path = library.home / "long.vtt"
    caption_path.write_bytes(render("vtt", "", transcript))
    expected_meeting_count = len(library.meetings()) + 3
    import_in_window = WindowOperation(
        partial(window.meeting_list_page.import_paths, [caption_path]),
        lambda: len(window.queue_runner.meetings) == expected_meeting_count,
    )
    import_in_python = partial(import_transcript, caption_path, library)
    yield Feature("import VTT", import_in_python, ["import", caption_path], import_in_window)

    open_in_window = WindowOperation(
        partial(window.open_meeting, window_meeting.id), lambda: page.editor.rows and not page.editor.is_adding_rows
    )
    yield Feature("open", partial(library.transcript, python_id), ["meetings", "show", command_id], open_in_window)

    edit = retype_segment(transcript.segments[len(transcript.segments) // 2], "Corrected.")
    replace_segments = partial(library.replace_segments, library.get_current_version(python_id).id)
    edit_in_window = WindowOperation(partial(edit_transcript, page.document, edit))
    yield Feature("edit", partial(replace_segments, edit.removed, edit.added), None, edit_in_window)
    yield Feature("undo", partial(replace_segments, edit.added, edit.removed), None, WindowOperation(page.undo))

    for export_format in ExportFormat:
        output_path = library.home / f"{hours}.{export_format}"
        meetings_by_path = {output_path: window_meeting}
        start_export = partial(
            export_to_files, window.context, meetings_by_path, export_format, ExportContent.TRANSCRIPT
        )
        yield Feature(
            f"export {export_format}",
            partial(export, python_id, export_format, library),
            ["export", command_id, "--format", export_format, "--output-dir", library.home, "--overwrite"],
            WindowOperation(start_export, output_path.exists),
        )
    window.show_page(PageId.MEETING_LIST)
    yield Feature("delete", partial(library.delete, python_id), ["meetings", "delete", command_id])


def generate_library_features(window: MainWindow, hours: int) -> Iterator[Feature]:
    library = window.context.library
    populate_library(library, meeting_count=hours)
    yield Feature("help", command_arguments=["--help"])
    start_window = WindowOperation(partial(run_python, "-c", START_WINDOW_SCRIPT))
    yield Feature("list; start the window", library.meetings, ["meetings", "list"], start_window)

    window.show_page(PageId.SEARCH)
    page = window.search_page
    for query in ("the", "budget design"):
        page.list_view.set_items([])
        search_in_window = WindowOperation(partial(page.query_edit.setText, query), lambda: page.list_view.items)
        yield Feature(f'search "{query}"', partial(library.search, query), ["search", query], search_in_window)
    yield Feature("delete from it", partial(library.delete, library.meetings()[-1].id))


def generate_audio_features(window: MainWindow, audio_paths: list[Path], voice_path: Path) -> Iterator[Feature]:
    from minutary_app.jobs.enrolling import enroll
    from minutary_app.jobs.importing import import_meeting
    from minutary_engine.pipeline import Engine
    from minutary_training.corpora.recordings import convert_directory_to_corpus, write_reference

    library = window.context.library
    engine = Engine()
    engine.joint()  # Loads the models, so that the Python column excludes loading.
    enroll_in_python = partial(enroll, "Ann", [voice_path], library, engine, consent=True)
    yield Feature("enroll", enroll_in_python, ["enroll", "Ann", voice_path])

    for audio_path in audio_paths:
        source_directory = library.home / audio_path.stem
        source_directory.mkdir()
        write_reference(Path(shutil.copy(audio_path, source_directory)), [])
        converted_paths = convert_directory_to_corpus(source_directory, source_directory / "out")
        yield Feature(f"prepare {audio_path.name} for training", partial(list, converted_paths))

    def enqueue_and_open(request: Request) -> None:
        window.open_meeting(library.queue.enqueue_meeting("Queued", request))
        window.context.notify_library_changed()

    for engine_name in EngineName:
        for audio_path in audio_paths:
            transcribe_in_window = WindowOperation(
                partial(enqueue_and_open, Request(sources=[str(audio_path)], engine=engine_name)),
                lambda: window.meeting_page.document.meeting.status != MeetingStatus.QUEUED,
            )
            yield Feature(
                f"transcribe {audio_path.name}, {engine_name}",
                partial(import_meeting, audio_path, library, engine, Request(engine=engine_name)),
                ["transcribe", audio_path, "--engine", engine_name],
                transcribe_in_window,
            )


def time_input(application: QApplication, input_name: str, generate_features: FeatureGenerator) -> None:
    """Print a row for each feature, using a new library and a new window."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as library_home:
        os.environ["MINUTARY_HOME"] = library_home
        window = open_main_window(application)
        for feature in generate_features(window):
            print_table_row(input_name, feature.name, *time_feature(feature))
        process_events_while_idle()
        window.close()


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("short_audio_path", type=Path)
    parser.add_argument("long_audio_path", type=Path)
    parser.add_argument("voice_path", type=Path, help="a recording of one speaker")
    parser.add_argument("input_names", nargs="*", help='such as "10 h meeting" or "sound"; all by default')
    arguments = parser.parse_args()

    generators_by_input: dict[str, FeatureGenerator] = {}
    for meeting_hours in (0.1, 4, 10):
        generators_by_input[f"{meeting_hours} h meeting"] = partial(generate_meeting_features, hours=meeting_hours)
    for library_hours in (10, 1000):
        generators_by_input[f"{library_hours} h library"] = partial(generate_library_features, hours=library_hours)
    audio_paths = [arguments.short_audio_path, arguments.long_audio_path]
    generators_by_input["sound"] = partial(
        generate_audio_features, audio_paths=audio_paths, voice_path=arguments.voice_path
    )
    if unknown_names := set(arguments.input_names) - generators_by_input.keys():
        parser.error(f"unknown inputs {sorted(unknown_names)}; choose from {list(generators_by_input)}")

    application = QApplication([])
    print_table_header("Input", "Feature", "Python", "Command line", "Window")
    for input_name in arguments.input_names or generators_by_input:
        time_input(application, input_name, generators_by_input[input_name])


if __name__ == "__main__":
    main()
