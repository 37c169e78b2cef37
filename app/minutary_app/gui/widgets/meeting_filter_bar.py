"""Dropdown lists that select meetings by date, series and tag."""

from collections.abc import Sequence
from datetime import date, timedelta

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from minutary_app.gui.translation import _
from minutary_app.gui.widgets.controls import create_combo_box, set_combo_box_items
from minutary_app.gui.widgets.layouts import PAGE_HEADER_MARGINS, STRETCH, create_row
from minutary_app.library.filters import MeetingFilter
from minutary_app.library.records import Meeting

RECENT_DAY_COUNTS = (7, 30, 90)


class MeetingFilterBar(QWidget):
    filter_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.date_combo_box = create_combo_box(_("Date"), {})  # A value is a year, or minus a number of days.
        self.series_combo_box = create_combo_box(_("Series"), {})
        self.tag_combo_box = create_combo_box(_("Tags"), {})
        combo_boxes = (self.date_combo_box, self.series_combo_box, self.tag_combo_box)
        create_row(*combo_boxes, STRETCH, parent=self, margins=PAGE_HEADER_MARGINS)
        for combo_box in combo_boxes:
            combo_box.setFixedWidth(170)
            combo_box.activated.connect(self.filter_changed)
        self.update_options([])

    @property
    def meeting_filter(self) -> MeetingFilter:
        first_day, last_day = None, None
        period = self.date_combo_box.currentData()
        if period and period < 0:
            first_day = date.today() + timedelta(period)
        elif period:
            first_day, last_day = date(period, 1, 1), date(period, 12, 31)
        return MeetingFilter(self.series_combo_box.currentData(), self.tag_combo_box.currentData(), first_day, last_day)

    def update_options(self, meetings: Sequence[Meeting]) -> None:
        """Offer the years, series and tags of `meetings`. A list with nothing to choose is hidden."""
        years = sorted({meeting.date.astimezone().year for meeting in meetings}, reverse=True)
        periods = {-count: _("Past {} days").format(count) for count in RECENT_DAY_COUNTS}
        series_names = sorted({meeting.series.name for meeting in meetings if meeting.series})
        tags = sorted({tag for meeting in meetings for tag in meeting.tags})
        for combo_box, default_text, options in (
            (self.date_combo_box, _("Any date"), periods | {year: str(year) for year in years}),
            (self.series_combo_box, _("Any series"), {name: name for name in series_names}),
            (self.tag_combo_box, _("Any tag"), {tag: tag for tag in tags}),
        ):
            if not combo_box.view().isVisible():  # A reload must not disturb an open list.
                set_combo_box_items(combo_box, dict([(None, default_text), *options.items()]), combo_box.currentData())
            combo_box.setVisible(bool(options))
