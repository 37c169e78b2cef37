"""Full-text search over all meetings."""

from datetime import datetime
from functools import partial
from typing import override

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from minutary_app.gui.background import LatestTaskRunner
from minutary_app.gui.formatting import format_date_time, format_duration, format_speaker_name, join_details
from minutary_app.gui.state.context import AppContext
from minutary_app.gui.state.queue_runner import QueueRunner
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.controls import create_combo_box, create_line_edit, set_combo_box_items
from minutary_app.gui.widgets.layouts import PAGE_HEADER_MARGINS, create_empty_state, create_page_layout, create_row
from minutary_app.gui.widgets.list_view import ItemListView, RowContent
from minutary_app.gui.widgets.meeting_filter_bar import MeetingFilterBar
from minutary_app.library.records import SearchHit
from minutary_app.library.search import find_matched_word_index
from minutary_app.minutes.search import MinutesHit, search_library
from minutary_engine.transcript import Segment, is_speaker_label

SNIPPET_LEADING_WORD_COUNT = 5
SNIPPET_WORD_COUNT = 40


class SearchPage(QWidget):
    minutes_requested = Signal()  # Of the meeting that has just been opened.

    def __init__(self, context: AppContext, queue_runner: QueueRunner) -> None:
        super().__init__()
        self.query_edit = create_line_edit(_("Words to find"))
        self.person_combo_box = create_combo_box(_("Said by"), {})
        self.person_combo_box.setFixedWidth(170)
        self.filter_bar = MeetingFilterBar()
        self.list_view = ItemListView(_("Results"), self._format_row)
        self._context = context
        self._queue_runner = queue_runner
        self._search_runner = LatestTaskRunner(self)
        self._dates_by_meeting_id: dict[int, datetime] = {}
        self._no_query_state = create_empty_state(
            "search",
            _("Search titles, minutes and everything that was said"),
            _("Type some words, or choose a person."),
        )
        self._no_results_state = create_empty_state(
            "search", _("Nothing was found"), _("Try fewer words, or another person.")
        )
        query_row = create_row(self.query_edit, self.person_combo_box, margins=PAGE_HEADER_MARGINS)
        content = (query_row, self.filter_bar, self.list_view, self._no_query_state, self._no_results_state)
        layout = create_page_layout(self, _("Search"), None, *content)
        layout.setStretchFactor(self._no_query_state, 1)
        layout.setStretchFactor(self._no_results_state, 1)
        self.query_edit.textChanged.connect(self._start_search)
        self.query_edit.returnPressed.connect(self._open_first_hit)
        self.person_combo_box.activated.connect(self._start_search)
        self.filter_bar.filter_changed.connect(self._start_search)
        self.list_view.item_opened.connect(self._open_hit)
        queue_runner.meetings_reloaded.connect(self._update_meeting_dates)
        self._update_meeting_dates()
        self._show_hits([])

    @override
    def showEvent(self, event: QShowEvent) -> None:
        speakers = {speaker for meeting in self._queue_runner.meetings for speaker in meeting.speakers}
        options: dict[str | None, str] = {None: _("Anyone")}
        for speaker in sorted(speakers):
            if not is_speaker_label(speaker):
                options[speaker] = speaker
        set_combo_box_items(self.person_combo_box, options, self.person_combo_box.currentData())
        self.filter_bar.update_options(self._queue_runner.meetings)
        self.query_edit.setFocus()
        self._start_search()

    def _update_meeting_dates(self) -> None:
        self._dates_by_meeting_id = {meeting.id: meeting.date for meeting in self._queue_runner.meetings}
        if self.isVisible():
            self.filter_bar.update_options(self._queue_runner.meetings)
        self.list_view.viewport().update()

    def _start_search(self) -> None:
        search = partial(
            search_library,
            self._context.library,
            self.query_edit.text(),
            self.person_combo_box.currentData(),
            meeting_filter=self.filter_bar.meeting_filter,
        )
        self._search_runner.start(search, self._show_hits)

    def _show_hits(self, hits: list[MinutesHit | SearchHit]) -> None:
        has_query = bool(self.query_edit.text().strip() or self.person_combo_box.currentData())
        self.list_view.set_items(hits)
        self.list_view.setVisible(bool(hits))
        self._no_query_state.setVisible(not has_query)
        self._no_results_state.setVisible(has_query and not hits)

    def _open_first_hit(self) -> None:
        if self.list_view.items:
            self._open_hit(self.list_view.items[0])

    def _open_hit(self, hit: MinutesHit | SearchHit) -> None:
        if isinstance(hit, MinutesHit):
            self._context.request_meeting(hit.meeting_id, hit.moment)
            if hit.kind:
                self.minutes_requested.emit()
            return
        matched_word = hit.segment.words[find_matched_word_index(hit.segment.words, self.query_edit.text())]
        self._context.request_meeting(hit.meeting_id, matched_word.start)

    def _format_row(self, hit: MinutesHit | SearchHit) -> RowContent:
        date_text = format_date_time(self._dates_by_meeting_id.get(hit.meeting_id, hit.date))
        if isinstance(hit, MinutesHit):
            source = (_("Minutes"), hit.title) if hit.kind else (_("Title"),)
            moment_text = "" if hit.moment is None else format_duration(hit.moment)
            return RowContent(hit.text, join_details(*source, date_text), moment_text)
        words = hit.segment.words
        matched_index = find_matched_word_index(words, self.query_edit.text())
        start_index = max(matched_index - SNIPPET_LEADING_WORD_COUNT, 0)
        snippet = Segment("", words[start_index : start_index + SNIPPET_WORD_COUNT]).text
        if start_index > 0:
            snippet = f"… {snippet}"
        details = join_details(format_speaker_name(hit.segment.speaker), hit.title, date_text)
        return RowContent(snippet, details, format_duration(words[matched_index].start))
