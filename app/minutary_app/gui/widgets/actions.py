"""Factories for keyboard actions and menus."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

type Callback = Callable[[], object]


def escape_mnemonics(text: str) -> str:
    """Keep a button or a menu from treating an ampersand in `text` as the mark of a mnemonic key."""
    return text.replace("&", "&&")


def format_shortcut(shortcut: str) -> str:
    """Return `shortcut` in the platform's notation."""
    return QKeySequence(shortcut).toString(QKeySequence.SequenceFormat.NativeText)


def add_action(widget: QWidget, text: str, callback: Callback, *shortcuts: str | QKeySequence.StandardKey) -> QAction:
    """Add an action whose `shortcuts` are active while `widget` is visible."""
    key_sequences = []
    for shortcut in shortcuts:
        if isinstance(shortcut, str):
            key_sequences.append(QKeySequence(shortcut))
        else:
            key_sequences.extend(QKeySequence.keyBindings(shortcut))
    action = QAction(escape_mnemonics(text), widget)
    action.setShortcuts(key_sequences)
    action.triggered.connect(lambda: callback())  # The lambda drops the signal's `checked` argument.
    widget.addAction(action)
    return action


def add_menu_item(menu: QMenu, text: str, callback: Callback, *, checked: bool | None = None) -> None:
    """The item is checkable unless `checked` is None."""
    action = menu.addAction(escape_mnemonics(text))
    if checked is not None:
        action.setCheckable(True)
        action.setChecked(checked)
    action.triggered.connect(lambda: callback())


def create_popup_menu(parent: QWidget) -> QMenu:
    """Return a menu that deletes itself when it closes."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return menu
