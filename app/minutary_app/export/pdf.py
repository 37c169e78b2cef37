"""Writes a document as PDF. Qt lays it out, so every script that the system has a font for is shaped and embedded."""

import sys
from collections.abc import Sequence

from PySide6.QtCore import QBuffer, QIODevice, QLocale, QMarginsF, QRectF, Qt
from PySide6.QtGui import (
    QFont,
    QFontMetrics,
    QGuiApplication,
    QPageLayout,
    QPageSize,
    QPainter,
    QPdfWriter,
    QTextDocument,
)

from minutary_app.export.document import Block, get_document_title
from minutary_app.export.errors import ExportError
from minutary_app.export.html import render_html

RESOLUTION_DPI = 96
PAGE_MARGINS_MILLIMETERS = QMarginsF(22, 20, 22, 14)  # Left, top, right, bottom.
FOOTER_HEIGHT_PIXELS = 28
BODY_FONT_POINTS = 10
FOOTER_FONT_POINTS = 8


def render_pdf(blocks: Sequence[Block]) -> bytes:
    _ensure_qt_application()
    html = render_html(blocks, for_print=True)
    font = _create_body_font()
    _check_font_coverage(font, html)
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = _create_pdf_writer(buffer, get_document_title(blocks))
    text_area = QRectF(0, 0, writer.width(), writer.height() - FOOTER_HEIGHT_PIXELS)
    document = QTextDocument()
    document.documentLayout().setPaintDevice(writer)
    document.setUseDesignMetrics(True)
    document.setDefaultFont(font)
    document.setPageSize(text_area.size())
    document.setHtml(html)
    with QPainter(writer) as painter:
        page_count = document.pageCount()
        for page_index in range(page_count):
            if page_index > 0:
                writer.newPage()
            _draw_page_text(painter, document, text_area, page_index)
            _draw_footer(painter, font, text_area, f"{page_index + 1} / {page_count}")
    return bytes(buffer.data().data())


def _ensure_qt_application() -> None:
    """Qt's fonts need an application object. On Linux it must not depend on a display."""
    if QGuiApplication.instance():
        return
    platform_arguments = ["-platform", "offscreen"] if sys.platform == "linux" else []
    QGuiApplication(["minutary", *platform_arguments])


def _create_body_font() -> QFont:
    font = QFont(QFont().family(), BODY_FONT_POINTS)
    for feature in ("calt", "liga"):  # Contextual alternates and ligatures cannot be searched for or copied.
        font.setFeature(QFont.Tag(feature), 0)
    return font


def _check_font_coverage(font: QFont, text: str) -> None:
    """Raise `ExportError` if neither `font` nor a fallback font has a glyph for one of the letters of `text`."""
    metrics = QFontMetrics(font)
    for character in sorted(set(text)):
        if character.isalpha() and not metrics.inFontUcs4(ord(character)):
            raise ExportError(
                f"This computer has no font with {character}; install one, such as Noto Sans, to make the PDF."
            )


def _create_pdf_writer(buffer: QBuffer, title: str) -> QPdfWriter:
    uses_letter_paper = QLocale().territory() == QLocale.Country.UnitedStates
    writer = QPdfWriter(buffer)
    writer.setResolution(RESOLUTION_DPI)
    writer.setTitle(title)
    writer.setCreator("Minutary")
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.Letter if uses_letter_paper else QPageSize.PageSizeId.A4))
    writer.setPageMargins(PAGE_MARGINS_MILLIMETERS, QPageLayout.Unit.Millimeter)
    return writer


def _draw_page_text(painter: QPainter, document: QTextDocument, text_area: QRectF, page_index: int) -> None:
    page_offset = page_index * text_area.height()
    painter.save()
    painter.translate(0, -page_offset)
    document.drawContents(painter, text_area.translated(0, page_offset))
    painter.restore()


def _draw_footer(painter: QPainter, body_font: QFont, text_area: QRectF, text: str) -> None:
    footer_area = QRectF(0, text_area.height(), text_area.width(), FOOTER_HEIGHT_PIXELS)
    painter.setFont(QFont(body_font.family(), FOOTER_FONT_POINTS))
    painter.setPen(Qt.GlobalColor.gray)
    painter.drawText(footer_area, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom, text)
