"""Starts the Qt application."""

import gc
import os
import sys
from dataclasses import replace
from types import TracebackType

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QMessageBox

from minutary_app.gui.errors import convert_to_user_error
from minutary_app.gui.main_window import MainWindow
from minutary_app.gui.state.context import AppContext
from minutary_app.gui.theme import apply_theme
from minutary_app.gui.translation import _, set_ui_language
from minutary_app.library.errors import MissingLibraryError
from minutary_app.settings import Settings
from minutary_assets import ASSETS_DIRECTORY
from minutary_engine.errors import MinutaryError

DISPLAY_VARIABLES = {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}


def run_application() -> int:
    """Show the main window, run the event loop, and return the exit code."""
    if sys.platform == "linux" and DISPLAY_VARIABLES.isdisjoint(os.environ):
        raise MinutaryError("There is no display to open the window on; `minutary --help` lists the commands.")
    application = QApplication(["minutary"])
    application.setApplicationDisplayName("Minutary")
    application.setDesktopFileName("minutary")
    try:
        window = open_window_with_available_library(application)
    except Exception as error:
        user_error = convert_to_user_error(error)
        message_box = QMessageBox(QMessageBox.Icon.Critical, "Minutary", str(user_error))
        message_box.setTextFormat(Qt.TextFormat.PlainText)
        message_box.exec()
        raise user_error from None
    install_exception_hook(window.context)
    return application.exec()


def open_main_window(application: QApplication) -> MainWindow:
    settings = Settings.load()
    application.setStyle("Fusion")  # The only style that honors the palette on every platform.
    application.setWindowIcon(QIcon(str(ASSETS_DIRECTORY / "minutary.svg")))
    set_ui_language(settings.interface)
    apply_theme(application, settings.theme)
    window = MainWindow()
    window.context.theme_changed.connect(lambda theme_name: apply_theme(application, theme_name))
    application.styleHints().colorSchemeChanged.connect(lambda: apply_theme(application, window.context.settings.theme))
    window.show()
    # A full garbage collection visits every word in memory and blocks the event loop. Words form no reference cycles,
    # so it can be rare.
    gc.freeze()
    gc.set_threshold(20_000, 10, 1000)
    return window


def open_window_with_available_library(application: QApplication) -> MainWindow:
    """Without this choice, a library whose drive is lost would keep the window from ever opening."""
    while True:
        try:
            return open_main_window(application)
        except MissingLibraryError:
            text = _("The library in {} is missing. Is its drive connected?").format(Settings.load().library)
            message_box = QMessageBox(QMessageBox.Icon.Warning, "Minutary", text, QMessageBox.StandardButton.Close)
            message_box.setTextFormat(Qt.TextFormat.PlainText)
            retry_button = message_box.addButton(_("Retry"), QMessageBox.ButtonRole.AcceptRole)
            default_button = message_box.addButton(_("Use the default library"), QMessageBox.ButtonRole.ActionRole)
            message_box.exec()
            if message_box.clickedButton() is default_button:
                replace(Settings.load(), library="").save()
            elif message_box.clickedButton() is not retry_button:
                raise SystemExit(1) from None


def install_exception_hook(context: AppContext) -> None:
    """Show each exception that a slot or an event handler raises, and log it if it is unexpected."""

    def handle_exception(
        exception_type: type[BaseException], error: BaseException, traceback: TracebackType | None
    ) -> None:
        context.show_error(str(convert_to_user_error(error)))

    sys.excepthook = handle_exception
