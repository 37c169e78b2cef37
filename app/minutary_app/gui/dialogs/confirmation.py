"""Asks for confirmation without blocking the event loop."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from minutary_app.gui.widgets.actions import Callback, escape_mnemonics


def request_confirmation(parent: QWidget, question: str, confirm_text: str, on_confirmed: Callback) -> None:
    message_box = QMessageBox(QMessageBox.Icon.NoIcon, "Minutary", question, QMessageBox.StandardButton.Cancel, parent)
    message_box.setTextFormat(Qt.TextFormat.PlainText)
    message_box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    confirm_button = message_box.addButton(escape_mnemonics(confirm_text), QMessageBox.ButtonRole.AcceptRole)
    message_box.setDefaultButton(QMessageBox.StandardButton.Cancel)  # A stray Enter must not erase anything.
    confirm_button.clicked.connect(lambda: on_confirmed())
    message_box.open()
