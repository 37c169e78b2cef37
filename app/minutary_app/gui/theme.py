"""The light and dark themes: colors, the palette and the style sheet."""

from dataclasses import dataclass
from enum import StrEnum, auto
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from minutary_app.gui.formatting import parse_speaker_number
from minutary_assets import ASSETS_DIRECTORY


class Color(StrEnum):
    """The role of a color. Each value is also a placeholder in `window.qss`."""

    BACKGROUND = auto()
    SIDEBAR = auto()
    SURFACE = auto()
    HOVER = auto()
    BORDER = auto()
    TEXT = auto()
    SECONDARY_TEXT = auto()
    ACCENT = auto()
    TEXT_ON_ACCENT = auto()
    HIGHLIGHT = auto()
    SEARCH_MATCH = auto()
    ERROR = auto()
    ERROR_BACKGROUND = auto()


class Style(StrEnum):
    """An object name that `window.qss` selects."""

    DEFAULT = ""
    SIDEBAR = "sidebar"
    CARD = "card"
    PLAYER_BAR = "playerBar"
    INFO_BANNER = "infoBanner"
    ERROR_BANNER = "errorBanner"
    SUGGESTED_ITEM = "suggestedItem"
    ACCEPTED_ITEM = "acceptedItem"
    FLAGGED_ITEM = "flaggedItem"
    ITEM_EDITOR = "itemEditor"
    EVIDENCE_VIEW = "evidenceView"
    SECTION_HEADING = "sectionHeading"
    TITLE = "title"
    HEADING = "heading"
    SECONDARY_TEXT = "secondaryText"
    ELAPSED_TIME = "elapsedTime"
    READING_PROMPT = "readingPrompt"
    PRIMARY_BUTTON = "primaryButton"
    DESTRUCTIVE_BUTTON = "destructiveButton"
    FLAT_BUTTON = "flatButton"
    LINK_BUTTON = "linkButton"
    TIME_BUTTON = "timeButton"
    ADD_BUTTON = "addButton"
    NAVIGATION_BUTTON = "navigationButton"
    TRANSCRIPT_VIEW = "transcriptView"


@dataclass(frozen=True, slots=True)
class Theme:
    colors: dict[Color, str]
    speaker_colors: list[str]


LIGHT_THEME = Theme(
    colors={
        Color.BACKGROUND: "#ffffff",
        Color.SIDEBAR: "#f3f5f6",
        Color.SURFACE: "#f7f9fa",
        Color.HOVER: "#e7ebee",
        Color.BORDER: "#dde2e6",
        Color.TEXT: "#1f2430",
        Color.SECONDARY_TEXT: "#626c79",
        Color.ACCENT: "#17737f",
        Color.TEXT_ON_ACCENT: "#ffffff",
        Color.HIGHLIGHT: "#d3ecee",
        Color.SEARCH_MATCH: "#ffe9a8",
        Color.ERROR: "#c0362c",
        Color.ERROR_BACKGROUND: "#fdeceb",
    },
    speaker_colors=["#17737f", "#b4580f", "#6a4fc2", "#2c7a35", "#bb3b72", "#2563c0", "#86690a", "#5d6b7a"],
)
DARK_THEME = Theme(
    colors={
        Color.BACKGROUND: "#1b1e23",
        Color.SIDEBAR: "#15171b",
        Color.SURFACE: "#23272d",
        Color.HOVER: "#2d3239",
        Color.BORDER: "#363c44",
        Color.TEXT: "#e4e8ec",
        Color.SECONDARY_TEXT: "#9aa4b0",
        Color.ACCENT: "#55bcc7",
        Color.TEXT_ON_ACCENT: "#0e2226",
        Color.HIGHLIGHT: "#1f4a50",
        Color.SEARCH_MATCH: "#5e4c14",
        Color.ERROR: "#f0837a",
        Color.ERROR_BACKGROUND: "#3f2523",
    },
    speaker_colors=["#55bcc7", "#eda15d", "#ad9af0", "#7bc584", "#ee8bb5", "#7fb0f5", "#d4b855", "#a5b2c0"],
)
PALETTE_COLORS = {
    QPalette.ColorRole.Base: Color.BACKGROUND,
    QPalette.ColorRole.ToolTipBase: Color.BACKGROUND,
    QPalette.ColorRole.Text: Color.TEXT,
    QPalette.ColorRole.WindowText: Color.TEXT,
    QPalette.ColorRole.ButtonText: Color.TEXT,
    QPalette.ColorRole.ToolTipText: Color.TEXT,
    QPalette.ColorRole.PlaceholderText: Color.SECONDARY_TEXT,
    QPalette.ColorRole.Highlight: Color.ACCENT,
    QPalette.ColorRole.Accent: Color.ACCENT,
    QPalette.ColorRole.Link: Color.ACCENT,
    QPalette.ColorRole.HighlightedText: Color.TEXT_ON_ACCENT,
}

_current_theme = LIGHT_THEME


def get_color(color: Color) -> QColor:
    return QColor(_current_theme.colors[color])


def get_speaker_color(speaker_label: str) -> QColor:
    """Choose by the number in `speaker_label`, so that naming a speaker does not change the color."""
    colors = _current_theme.speaker_colors
    return QColor(colors[(parse_speaker_number(speaker_label) - 1) % len(colors)])


def apply_theme(application: QApplication, theme_name: str) -> None:
    """`theme_name` is "light", "dark", or empty to follow the system."""
    global _current_theme
    is_system_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    is_dark = theme_name == "dark" if theme_name else is_system_dark
    _current_theme = DARK_THEME if is_dark else LIGHT_THEME

    palette = QPalette(get_color(Color.SURFACE), get_color(Color.BACKGROUND))
    for palette_role, color in PALETTE_COLORS.items():
        palette.setColor(palette_role, get_color(color))
    application.setPalette(palette)

    placeholders = {color.value: value for color, value in _current_theme.colors.items()}
    template = Template((ASSETS_DIRECTORY / "window.qss").read_text())
    application.setStyleSheet(template.substitute(placeholders, assets_directory=ASSETS_DIRECTORY.as_posix()))
