"""Times search and the actions page in a synthetic library, in milliseconds of CPU time: the median of five runs.

Each meeting lasts an hour and has 50 items in its minutes, of which 10 are open actions.
"""

import gc
import os
import random
import statistics
import time
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QApplication
from reporting import create_argument_parser, print_table_header, print_table_row
from synthetic_transcripts import generate_transcript, populate_library

from minutary_app.cli.main import GC_ALLOCATION_THRESHOLD
from minutary_app.gui.application import open_main_window
from minutary_app.gui.main_window import MainWindow, PageId
from minutary_app.library.filters import MeetingFilter
from minutary_app.library.meetings import Library
from minutary_app.library.records import Series
from minutary_app.minutes.actions import list_actions
from minutary_app.minutes.document import Due, MinutesItem, Owner
from minutary_app.minutes.edits import AddItem, EditBatch
from minutary_app.minutes.planning import MeetingPlan, apply_plan
from minutary_app.minutes.search import search_library
from minutary_app.minutes.series import save_series
from minutary_app.minutes.storage import apply_minutes_edit
from minutary_engine.summarization.items import ItemKind, TimeSpan

RUN_COUNT = 5
ITEM_COUNT = 50
ACTION_COUNT = 10
SERIES_COUNT = 10
DUE_TEXTS = ("", "", "", "by Friday", "tomorrow", "next week", "end of the month")


def populate_minutes(library: Library) -> None:
    rng = random.Random(0)
    segments = generate_transcript(1).segments
    for index in range(SERIES_COUNT):
        save_series(library, Series(f"Series {index}"))
    for meeting in reversed(library.meetings()):  # In this order, no meeting has matters arising to link.
        meeting_time = datetime(2024, 1, 1, 12, tzinfo=UTC) + timedelta(meeting.id)
        series = Series(f"Series {meeting.id % SERIES_COUNT}")
        apply_plan(library, meeting.id, MeetingPlan(date=meeting_time, series=series, tags=(str(meeting.id % 250),)))
        edits = []
        for index, segment in enumerate(rng.sample(segments, ITEM_COUNT)):
            evidence = (TimeSpan(segment.start, segment.end),)
            item = MinutesItem(ItemKind.POINT, segment.text, evidence)
            if index < ACTION_COUNT:
                due = Due.from_text(rng.choice(DUE_TEXTS))
                item = MinutesItem(ItemKind.ACTION, segment.text, evidence, Owner(segment.speaker), due)
            edits.append(AddItem(item, index))
        apply_minutes_edit(library, meeting.id, EditBatch(edits))


def measure_cpu_milliseconds(function: Callable[[], object]) -> int:
    durations = []
    for _ in range(RUN_COUNT):
        start_time = time.process_time()
        function()
        durations.append(time.process_time() - start_time)
    return round(1000 * statistics.median(durations))


def reload_actions_page(window: MainWindow) -> None:
    page = window.actions_page
    page.list_view.set_items([])
    page.hide()
    page.show()
    while not page.list_view.items:
        time.sleep(0.005)
        QApplication.processEvents()
    page.repaint()


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("library_directory", type=Path, help="populated if it has no meetings")
    parser.add_argument("--hours", type=int, default=1000)
    arguments = parser.parse_args()
    os.environ["MINUTARY_HOME"] = str(arguments.library_directory)
    gc.set_threshold(GC_ALLOCATION_THRESHOLD)  # As in the application.
    library = Library()
    if not library.meetings():
        populate_library(library, arguments.hours)
        populate_minutes(library)

    filters_by_name = {
        "no filter": MeetingFilter(),
        "one series": MeetingFilter(series_name="Series 1"),
        "a rare tag": MeetingFilter(tag="1"),
        "the oldest year": MeetingFilter(last_day=date(2024, 12, 31)),
    }
    print_table_header("Query", "CPU time")
    for query in ("the", "budgets design", "absent"):
        for name, meeting_filter in filters_by_name.items():
            run_search = partial(search_library, library, query, meeting_filter=meeting_filter)
            print_table_row(f'Search "{query}", {name}', measure_cpu_milliseconds(run_search))
    print_table_row("List all meetings", measure_cpu_milliseconds(library.meetings))
    print_table_row("List all actions", measure_cpu_milliseconds(partial(list_actions, library)))
    window = open_main_window(QApplication([]))
    window.show_page(PageId.ACTIONS)
    for series_index in (0, 1):  # All series, and then one.
        window.actions_page.series_combo_box.setCurrentIndex(series_index)
        milliseconds = measure_cpu_milliseconds(partial(reload_actions_page, window))
        print_table_row(f"The actions page, {len(window.actions_page.list_view.items):,} actions", milliseconds)
    window.close()


if __name__ == "__main__":
    main()
