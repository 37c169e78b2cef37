"""Writes a document as DOCX. It uses Word's named styles, so a template restyles all of it."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from minutary_app.export.document import Block, Paragraph, ParagraphStyle, Table, get_document_title
from minutary_app.export.docx_template import open_template, prepare_insertion_point, reset_core_properties
from minutary_app.export.formats import format_timestamp
from minutary_engine.text import replace_control_characters

MAX_TITLE_PROPERTY_LENGTH = 255
PARAGRAPH_STYLE_NAMES = {
    ParagraphStyle.TITLE: "Title",
    ParagraphStyle.HEADING: "Heading 1",
    ParagraphStyle.SUBHEADING: "Heading 2",
    ParagraphStyle.BODY: "Normal",
    ParagraphStyle.BULLET: "List Bullet",
    ParagraphStyle.SPEECH: "Transcript",
}
LABEL_STYLE_NAME = "Strong"
TIMESTAMP_STYLE_NAME = "Timestamp"
CHARACTER_STYLE_NAMES = (LABEL_STYLE_NAME, TIMESTAMP_STYLE_NAME)
TABLE_STYLE_NAME = "Table Grid"
CELL_PADDING_EMU = Mm(4)  # Word's default left and right cell margins together.
HEADING_POINTS_BY_STYLE_NAME = {"Title": 22, "Heading 1": 15, "Heading 2": 12}
HEADING_COLOR = RGBColor(0x1F, 0x5F, 0x6B)
TIMESTAMP_COLOR = RGBColor(0x6B, 0x74, 0x80)


def render_docx(blocks: Sequence[Block], template_path: str | Path | None = None) -> bytes:
    document = open_template(template_path) if template_path else _create_default_document()
    writer = _BlockWriter(document)
    for block in blocks:
        writer.add_block(block)
    reset_core_properties(document)
    document.core_properties.title = get_document_title(blocks)[:MAX_TITLE_PROPERTY_LENGTH]
    buffer = BytesIO()
    document.save(buffer)
    return buffer.getvalue()


class _BlockWriter:
    """Inserts blocks before the paragraph that held the template's placeholder."""

    def __init__(self, document: Any) -> None:
        self._document = document
        # python-docx resolves a style's name for every paragraph and run, which takes seconds for a long meeting.
        # The ids are therefore resolved once, and set on the XML elements directly.
        style_names = [*PARAGRAPH_STYLE_NAMES.values(), *CHARACTER_STYLE_NAMES]
        self._style_ids = {name: _get_or_create_style(document, name).style_id for name in style_names}
        bullet_style = document.styles[PARAGRAPH_STYLE_NAMES[ParagraphStyle.BULLET]]
        self._has_automatic_bullets = bool(bullet_style.element.xpath(".//w:numPr"))
        self._insertion_point = prepare_insertion_point(document)

    def add_block(self, block: Block) -> None:
        if isinstance(block, Table):
            self._add_table(block)
        else:
            self._fill_paragraph(self._insertion_point.insert_paragraph_before(), block)

    def _add_table(self, table: Table) -> None:
        docx_table = self._document.add_table(0, len(table.column_titles))
        docx_table.style = TABLE_STYLE_NAME if TABLE_STYLE_NAME in self._document.styles else None
        docx_table.autofit = False
        table_width = self._get_enclosing_cell_width() or sum(column.width for column in docx_table.columns)
        for column, percent in zip(docx_table.columns, table.column_width_percents, strict=True):
            column.width = table_width * percent // 100
        for cell, title in zip(docx_table.add_row().cells, table.column_titles, strict=True):
            cell.paragraphs[0].add_run(title, LABEL_STYLE_NAME)
        for row in table.rows:
            for cell, paragraph in zip(docx_table.add_row().cells, row, strict=True):
                self._fill_paragraph(cell.paragraphs[0], paragraph)
        self._insertion_point._p.addprevious(docx_table._tbl)

    def _get_enclosing_cell_width(self) -> int | None:
        """Return the usable width in EMU of the template's table cell that receives the content, if there is one."""
        cell_element = next(self._insertion_point._p.iterancestors(qn("w:tc")), None)
        if cell_element is None:
            return None
        grid_columns = next(cell_element.iterancestors(qn("w:tbl"))).xpath("./w:tblGrid/w:gridCol")
        grid_offset = sum(cell.grid_span for cell in cell_element.itersiblings(qn("w:tc"), preceding=True))
        spanned_columns = grid_columns[grid_offset : grid_offset + cell_element.grid_span]
        cell_width: int = sum(column.w or 0 for column in spanned_columns)
        return max(cell_width - CELL_PADDING_EMU, 0)

    def _fill_paragraph(self, docx_paragraph: Any, paragraph: Paragraph) -> None:
        element = docx_paragraph._p
        element.style = self._style_ids[PARAGRAPH_STYLE_NAMES[paragraph.style]]
        is_speech = paragraph.style is ParagraphStyle.SPEECH
        if paragraph.moment is not None and is_speech:
            self._add_run(element, f"{format_timestamp(paragraph.moment)}  ", TIMESTAMP_STYLE_NAME)
        if paragraph.style is ParagraphStyle.BULLET and not self._has_automatic_bullets:
            self._add_run(element, "\u2022 ")
        if paragraph.label:
            self._add_run(element, f"{paragraph.label}: ", LABEL_STYLE_NAME)
        self._add_run(element, paragraph.text)
        if paragraph.moment is not None and not is_speech:
            self._add_run(element, f"  {format_timestamp(paragraph.moment)}", TIMESTAMP_STYLE_NAME)

    def _add_run(self, paragraph_element: Any, text: str, style_name: str | None = None) -> None:
        run = paragraph_element.add_r()
        run.add_t(replace_control_characters(text))
        if style_name:
            run.style = self._style_ids[style_name]


def _create_default_document() -> Any:
    """Return an empty A4 document."""
    document: Any = docx.Document()
    [section] = document.sections
    section.page_width = Mm(210)
    section.page_height = Mm(297)
    section.left_margin = Mm(22)
    section.right_margin = Mm(22)
    normal_style = document.styles["Normal"]
    normal_style.font.name = "Calibri"
    normal_style.paragraph_format.space_after = Pt(5)
    normal_style.element.rPr.rFonts.set(qn("w:eastAsia"), "Microsoft YaHei")
    for name in HEADING_POINTS_BY_STYLE_NAME:
        document.styles[name].font.color.rgb = HEADING_COLOR
    return document


def _get_or_create_style(document: Any, name: str) -> Any:
    """Word saves only the styles that a document has used, so a template may lack any of those used here."""
    if name in document.styles:
        return document.styles[name]
    if name in CHARACTER_STYLE_NAMES:
        style = document.styles.add_style(name, WD_STYLE_TYPE.CHARACTER)
    else:
        style = document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        if name != "Normal":
            style.base_style = _get_or_create_style(document, "Normal")
    if name in HEADING_POINTS_BY_STYLE_NAME:
        style.font.bold = True
        style.font.size = Pt(HEADING_POINTS_BY_STYLE_NAME[name])
    elif name == LABEL_STYLE_NAME:
        style.font.bold = True
    elif name == TIMESTAMP_STYLE_NAME:
        style.font.color.rgb = TIMESTAMP_COLOR
        style.font.size = Pt(9)
        style.font.bold = False
    return style
