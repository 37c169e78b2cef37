import sqlite3
import sys
from contextlib import closing, contextmanager

import pytest
from PySide6.QtTest import QTest

from minutary_app.gui.application import install_exception_hook, open_main_window
from minutary_app.gui.translation import set_ui_language
from minutary_app.library.inventory import DATABASE_FILE_NAME
from support.transcripts import PLANNING_TRANSCRIPT, store_meeting


@pytest.fixture
def launch_window(qapp, qtbot, model_cache_environment, german_locale):
    """A function that opens the main window. Any exception in a slot fails the test."""

    def open_window():
        window = open_main_window(qapp)
        qtbot.addWidget(window)
        QTest.qWaitForWindowActive(window)
        return window

    yield open_window
    set_ui_language("en")


@pytest.fixture
def window(launch_window, library):
    """The main window, with `PLANNING_TRANSCRIPT` open as meeting 1."""
    store_meeting(library, PLANNING_TRANSCRIPT)
    main_window = launch_window()
    main_window.open_meeting(1)
    return main_window


@pytest.fixture
def meeting_page(window):
    return window.meeting_page


@pytest.fixture
def show_exceptions():
    """A context manager in which the application's own hook handles exceptions in slots, instead of pytest-qt's."""

    @contextmanager
    def use_application_hook(window):
        previous_hook = sys.excepthook
        install_exception_hook(window.context)
        try:
            yield
        finally:
            sys.excepthook = previous_hook

    return use_application_hook


@pytest.fixture
def reject_writes(library):
    """A context manager in which SQLite refuses to change the rows of a table."""

    @contextmanager
    def add_failing_triggers(table_name):
        operations = ("INSERT", "UPDATE", "DELETE")
        with closing(sqlite3.connect(library.home / DATABASE_FILE_NAME, autocommit=True)) as connection:
            for operation in operations:
                body = "BEGIN SELECT RAISE(ABORT, 'refused'); END"
                connection.execute(f"CREATE TRIGGER reject_{operation} BEFORE {operation} ON {table_name} {body}")
            yield
            for operation in operations:
                connection.execute(f"DROP TRIGGER reject_{operation}")

    return add_failing_triggers
