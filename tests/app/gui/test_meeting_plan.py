from PySide6.QtTest import QTest

from minutary_app.library.records import Series
from minutary_app.minutes.planning import MeetingPlan, apply_plan
from minutary_app.minutes.series import list_series
from support.actions import store_meeting_with_actions
from support.gui import answer_file_dialog, click_button, trigger_menu_item, wait_for_dialog
from support.invitations import write_invitation


def test_dialog_adds_series_and_reads_invitation(window, meeting_page, library, qtbot, monkeypatch, tmp_path):
    trigger_menu_item(meeting_page.more_menu, "Series and agenda…")
    dialog = wait_for_dialog(qtbot, window)
    click_button(dialog, "New…")
    series_dialog = wait_for_dialog(qtbot, dialog)
    QTest.keyClicks(series_dialog.name_edit, "Board")
    QTest.keyClicks(series_dialog.members_edit, "Ann, Bo")
    click_button(series_dialog, "Save")
    assert list_series(library) == [Series("Board", ("Ann", "Bo"))]
    assert dialog.attendees_edit.text() == "Ann, Bo"
    apply_plan(library, store_meeting_with_actions(library), MeetingPlan(series=Series("Board")))

    answer_file_dialog(monkeypatch, "getOpenFileName", (str(write_invitation(tmp_path, "Hello")), ""))
    click_button(dialog, "Open an invitation…")
    qtbot.waitUntil(lambda: "not a valid calendar invitation" in dialog.error_banner.label.text())
    write_invitation(tmp_path)
    click_button(dialog, "Open an invitation…")
    qtbot.waitUntil(lambda: dialog.agenda_edit.toPlainText() == "1. The office\n2. Hiring")
    click_button(dialog, "Save")
    qtbot.waitUntil(lambda: meeting_page.title_edit.text() == "Board, March" and meeting_page.tab_bar.isTabVisible(2))
    assert meeting_page.document.minutes.apologies == "Di, Bo"
    assert [action.owner for action in meeting_page.matters_arising_tab.list_view.items] == ["Bo", "Ann"]
