"""Factories for layouts and containers."""

from collections.abc import Mapping
from enum import Enum, auto

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QFormLayout, QFrame, QLabel, QLayout, QScrollArea, QWidget

from minutary_app.gui.icons import create_icon
from minutary_app.gui.theme import Color, Style
from minutary_app.gui.widgets.controls import create_label


class Spacer(Enum):
    STRETCH = auto()


STRETCH = Spacer.STRETCH
PAGE_HEADER_MARGINS = (12, 0, 0, 0)  # Aligns with the text of a list's rows.

type LayoutItem = QWidget | QLayout | Spacer
type Margins = int | tuple[int, int, int, int]  # Left, top, right and bottom, in pixels.


def create_row(*items: LayoutItem, parent: QWidget | None = None, margins: Margins = 0, spacing: int = 8) -> QBoxLayout:
    layout = QBoxLayout(QBoxLayout.Direction.LeftToRight, parent)
    if isinstance(margins, int):
        margins = (margins, margins, margins, margins)
    layout.setContentsMargins(*margins)
    layout.setSpacing(spacing)
    for item in items:
        if isinstance(item, QWidget):
            layout.addWidget(item)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addStretch(1)
    return layout


def create_column(
    *items: LayoutItem, parent: QWidget | None = None, margins: Margins = 0, spacing: int = 8
) -> QBoxLayout:
    layout = create_row(*items, parent=parent, margins=margins, spacing=spacing)
    layout.setDirection(QBoxLayout.Direction.TopToBottom)
    return layout


def create_form(fields_by_label: Mapping[str, QWidget | QLayout], spacing: int = 8) -> QFormLayout:
    """Each label also becomes its widget's accessible name."""
    layout = QFormLayout(fieldGrowthPolicy=QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    layout.setVerticalSpacing(spacing)
    for label_text, field in fields_by_label.items():
        label = create_label(label_text, Style.SECONDARY_TEXT, word_wrap=False)
        label.setMinimumSize(112, 28)
        layout.addRow(label, field)
        if isinstance(field, QWidget):
            field.setAccessibleName(label_text)
    return layout


def create_page_layout(page: QWidget, title: str, header_button: QWidget | None, *items: LayoutItem) -> QBoxLayout:
    """Lay out `page` as a title with an optional button, above `items`."""
    header = create_row(create_label(title, Style.TITLE), margins=PAGE_HEADER_MARGINS)
    if header_button:
        header.addStretch(1)
        header.addWidget(header_button)
    return create_column(header, *items, parent=page, margins=(24, 20, 24, 12), spacing=14)


def create_frame(layout: QLayout, style: Style = Style.DEFAULT) -> QFrame:
    frame = QFrame()
    frame.setObjectName(style)
    frame.setLayout(layout)
    return frame


def create_scroll_area(content: QWidget) -> QScrollArea:
    scroll_area = QScrollArea(widgetResizable=True)
    scroll_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    scroll_area.setWidget(content)
    return scroll_area


def create_empty_state(icon_name: str, heading: str, hint: str, *buttons: QWidget) -> QFrame:
    """Return the placeholder that a page shows while its list is empty."""
    icon_label = QLabel()
    icon_label.setPixmap(create_icon(icon_name, Color.SECONDARY_TEXT).pixmap(48))
    labels = [icon_label, create_label(heading, Style.HEADING), create_label(hint, Style.SECONDARY_TEXT)]
    for label in labels:
        label.setAlignment(Qt.AlignmentFlag.AlignCenter)
    button_row = create_row(STRETCH, *buttons, STRETCH, margins=8)
    return create_frame(create_column(STRETCH, *labels, button_row, STRETCH, margins=(40, 0, 40, 30)))
