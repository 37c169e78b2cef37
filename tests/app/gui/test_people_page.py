import pytest
from PySide6.QtWidgets import QLabel, QLineEdit

from minutary_app.gui.main_window import PageId
from support.gui import click_button, wait_for_dialog


@pytest.fixture
def people_page(window, qtbot, library):
    """The page with Ann, who is selected, and Bo."""
    library.people.name_speaker(1, "Speaker 1", "Ann")
    library.people.name_speaker(1, "Speaker 2", "Bo")
    window.show_page(PageId.PEOPLE)
    qtbot.waitUntil(lambda: len(window.people_page.list_view.items) == 2)
    return window.people_page


def test_rename_to_existing_name_keeps_dialog_open(people_page, qtbot):
    click_button(people_page, "Rename…")
    dialog = wait_for_dialog(qtbot, people_page)
    dialog.findChild(QLineEdit).setText("Bo")
    dialog.submit_button.click()
    assert dialog.isVisible()
    assert "merge" in dialog.error_banner.label.text()


def test_enrollment_dialog_fits_prompt_and_error(people_page, qtbot):
    click_button(people_page, "Enroll a person")
    dialog = wait_for_dialog(qtbot, people_page)
    dialog.name_edit.setText("Cy")
    dialog.submit_button.click()
    assert "consent" in dialog.error_banner.label.text()
    labels = dialog.findChildren(QLabel)
    qtbot.waitUntil(lambda: all(label.height() >= label.heightForWidth(label.width()) for label in labels))


def test_merge_updates_list_and_transcript(people_page, qtbot, library):
    click_button(people_page, "Merge…")
    wait_for_dialog(qtbot, people_page).submit_button.click()
    qtbot.waitUntil(lambda: [person.name for person in people_page.list_view.items] == ["Bo"])
    assert library.transcript(1).speakers == ["Bo"]
