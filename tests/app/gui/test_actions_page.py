from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from minutary_app.gui.main_window import PageId
from minutary_app.minutes.actions import list_actions
from support.actions import DRAFTED_ACTION_TEXT, store_meeting_with_actions
from support.gui import answer_file_dialog, trigger_menu_item, wait_for_notification

FIRST_CHECK_BOX_POSITION = QPoint(20, 20)


def test_action_is_checked_filtered_exported_and_opened(launch_window, library, qtbot, monkeypatch, tmp_path):
    store_meeting_with_actions(library)
    window = launch_window()
    window.show_page(PageId.ACTIONS)
    page = window.actions_page
    qtbot.waitUntil(lambda: len(page.list_view.items) == 2)
    QTest.mouseClick(page.list_view.viewport(), Qt.MouseButton.LeftButton, pos=FIRST_CHECK_BOX_POSITION)
    qtbot.waitUntil(lambda: page.list_view.items[0].is_done)
    assert [action.owner for action in list_actions(library, open_only=True)] == ["Ann"]

    page.done_check_box.click()
    QTest.keyClick(page.owner_combo_box, Qt.Key.Key_End)
    qtbot.waitUntil(lambda: [action.owner for action in page.list_view.items] == ["Bo"])
    answer_file_dialog(monkeypatch, "getSaveFileName", (str(tmp_path / "actions"), ""))
    trigger_menu_item(page.export_menu, "Spreadsheet (CSV)…")
    wait_for_notification(qtbot, window, "Saved")
    [_header, row] = (tmp_path / "actions.csv").read_text("utf-8").splitlines()
    assert DRAFTED_ACTION_TEXT in row

    QTest.mouseClick(page.list_view.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(200, 20))
    assert window.meeting_page.player.position_seconds == 30


def test_person_page_lists_own_open_actions(launch_window, library, qtbot):
    store_meeting_with_actions(library)
    window = launch_window()
    window.show_page(PageId.PEOPLE)
    list_view = window.people_page.action_list_view
    qtbot.waitUntil(lambda: [action.text for action in list_view.items] == [DRAFTED_ACTION_TEXT])
    list_view.setCurrentIndex(list_view.model().index(0))
    QTest.keyClick(list_view, Qt.Key.Key_Space)
    qtbot.waitUntil(lambda: list_actions(library, owner="Bo")[0].is_done)
