"""Factories for labels, buttons and input fields."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QComboBox, QLabel, QLineEdit, QMenu, QPushButton, QStyledItemDelegate, QWidget

from minutary_app.gui.icons import create_icon
from minutary_app.gui.theme import Color, Style
from minutary_app.gui.widgets.actions import Callback, escape_mnemonics

ICON_COLORS_BY_STYLE = {Style.PRIMARY_BUTTON: Color.TEXT_ON_ACCENT, Style.DESTRUCTIVE_BUTTON: Color.BACKGROUND}


def change_style(widget: QWidget, style: Style) -> None:
    """Restyle a widget that may already be shown. Qt does not apply the style sheet again on its own."""
    if widget.objectName() != style:
        widget.setObjectName(style)
        widget.style().polish(widget)


def create_label(text: str = "", style: Style = Style.DEFAULT, *, word_wrap: bool = True) -> QLabel:
    label = QLabel(text, wordWrap=word_wrap, textFormat=Qt.TextFormat.PlainText)
    label.setObjectName(style)
    return label


def create_button(
    text: str, callback_or_menu: Callback | QMenu, style: Style = Style.DEFAULT, icon_name: str | None = None
) -> QPushButton:
    button = QPushButton()
    button.setObjectName(style)
    button.setAccessibleName(text)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # A click leaves the focus in the editor.
    button.setAutoDefault(False)
    if icon_name:
        button.setIcon(create_icon(icon_name, ICON_COLORS_BY_STYLE.get(style, Color.TEXT)))
        button.setIconSize(QSize(18, 18))
    set_button_text(button, text)
    if isinstance(callback_or_menu, QMenu):
        button.setMenu(callback_or_menu)
    else:
        button.clicked.connect(lambda: callback_or_menu())  # The lambda drops the signal's `checked` argument.
    return button


def create_icon_button(
    tool_tip: str, callback_or_menu: Callback | QMenu, icon_name: str, style: Style = Style.FLAT_BUTTON
) -> QPushButton:
    """Return a button without text. `tool_tip` is also its accessible name."""
    button = create_button(tool_tip, callback_or_menu, style, icon_name)
    button.setText("")
    button.setToolTip(tool_tip)
    return button


def set_button_text(button: QPushButton, text: str) -> None:
    icon_gap = "" if button.icon().isNull() else " "  # Style sheets have no property for this spacing.
    button.setText(icon_gap + escape_mnemonics(text))


def create_line_edit(
    accessible_name: str, text: str = "", style: Style = Style.DEFAULT, placeholder: str | None = None
) -> QLineEdit:
    """The placeholder defaults to `accessible_name`."""
    line_edit = QLineEdit(text, placeholderText=accessible_name if placeholder is None else placeholder)
    line_edit.setObjectName(style)
    line_edit.setAccessibleName(accessible_name)
    return line_edit


def show_text_unless_modified(line_edit: QLineEdit, text: str) -> None:
    """Show `text` from its start, unless that would overwrite what the user is typing."""
    if not line_edit.isModified():
        line_edit.setText(text)
        line_edit.setCursorPosition(0)


def create_combo_box(accessible_name: str, texts_by_value: Mapping[Any, str], selected_value: Any = None) -> QComboBox:
    combo_box = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    combo_box.setAccessibleName(accessible_name)
    combo_box.setItemDelegate(QStyledItemDelegate(combo_box))  # The default ignores the style sheet's padding.
    set_combo_box_items(combo_box, texts_by_value, selected_value)
    return combo_box


def set_combo_box_items(combo_box: QComboBox, texts_by_value: Mapping[Any, str], selected_value: Any) -> None:
    """Replace the items. The first is selected if none has `selected_value`."""
    combo_box.clear()
    for value, text in texts_by_value.items():
        combo_box.addItem(text, value)
    combo_box.setCurrentIndex(max(combo_box.findData(selected_value), 0))
