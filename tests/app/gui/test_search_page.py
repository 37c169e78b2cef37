from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from minutary_app.gui.main_window import PageId
from minutary_app.minutes.document import HeaderField
from minutary_app.minutes.edits import SetHeaderField
from minutary_app.minutes.planning import MeetingPlan, apply_plan
from minutary_app.minutes.storage import apply_minutes_edit
from support.gui import press_keys
from support.transcripts import PLANNING_TRANSCRIPT, store_meeting


def search_for_owner(qtbot, window):
    press_keys(window, "Ctrl+K")
    page = window.search_page
    QTest.keyClicks(page.query_edit, "owner")
    qtbot.waitUntil(lambda: [hit.segment.start for hit in page.list_view.items] == [30])
    return page


def test_search_hit_opens_meeting_at_matched_word(window, qtbot):
    search_page = search_for_owner(qtbot, window)
    press_keys(search_page.query_edit, "Return")
    assert window.meeting_page.isVisible()
    assert 31 < window.meeting_page.player.position_seconds < 34


def test_search_hit_shows_meeting_date(window, qtbot, library):
    apply_minutes_edit(library, 1, SetHeaderField(HeaderField.DATE, "2020-03-04"))
    model = search_for_owner(qtbot, window).list_view.model()
    qtbot.waitUntil(lambda: "2020" in model.index(0).data())


def test_filters_narrow_list_and_search_and_item_opens_minutes(window, qtbot, library):
    meeting_id = store_meeting(library, PLANNING_TRANSCRIPT).id
    apply_plan(library, meeting_id, MeetingPlan(agenda=("Owners",), tags=("office",)))
    for page_id, page in ((PageId.MEETING_LIST, window.meeting_list_page), (PageId.SEARCH, window.search_page)):
        window.show_page(page_id)
        qtbot.waitUntil(page.filter_bar.tag_combo_box.isVisible)
        QTest.keyClick(page.filter_bar.tag_combo_box, Qt.Key.Key_End)
    assert [meeting.id for meeting in window.meeting_list_page.list_view.items] == [meeting_id]
    page.query_edit.setText("owner")
    qtbot.waitUntil(lambda: [hit.meeting_id for hit in page.list_view.items] == [meeting_id, meeting_id])
    assert page.list_view.model().index(0).data().startswith("Owners, Minutes")
    press_keys(page.query_edit, "Return")
    assert window.meeting_page.minutes_tab.isVisible()
