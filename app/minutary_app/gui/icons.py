"""Line icons, from the SVG paths in `icons.json`."""

import json
from functools import cache
from typing import override

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QIcon, QIconEngine, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from minutary_app.gui.theme import Color, get_color
from minutary_assets import ASSETS_DIRECTORY

FILLED_ICON_NAMES = ("play", "stop")
BOLD_ICON_NAMES = ("ellipsis", "pause")


def create_icon(icon_name: str, color: Color = Color.TEXT) -> QIcon:
    return QIcon(ThemedIconEngine(icon_name, color))


class ThemedIconEngine(QIconEngine):
    """Renders on every request, so that the icon is sharp at any size and follows a change of theme."""

    def __init__(self, icon_name: str, color: Color) -> None:
        super().__init__()
        self._icon_name = icon_name
        self._color = color

    @override
    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        stroke = get_color(Color.BORDER if mode == QIcon.Mode.Disabled else self._color).name()
        fill = stroke if self._icon_name in FILLED_ICON_NAMES else "none"
        stroke_width = 2.8 if self._icon_name in BOLD_ICON_NAMES else 1.7
        svg = (
            f'<svg viewBox="0 0 24 24"><path d="{_load_icon_paths()[self._icon_name]}" fill="{fill}" '
            f'stroke="{stroke}" stroke-width="{stroke_width}" stroke-linecap="round" stroke-linejoin="round"/></svg>'
        )
        QSvgRenderer(svg.encode()).render(painter, rect)

    @override
    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, QRect(QPoint(), size), mode, state)
        return pixmap

    @override
    def clone(self) -> QIconEngine:
        return ThemedIconEngine(self._icon_name, self._color)


@cache
def _load_icon_paths() -> dict[str, str]:
    return json.loads((ASSETS_DIRECTORY / "icons.json").read_bytes())
