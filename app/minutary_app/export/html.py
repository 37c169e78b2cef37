"""Writes a document as a self-contained HTML page."""

from bisect import bisect_right
from collections.abc import Sequence
from html import escape
from itertools import count, groupby

from minutary_app.export.document import (
    Block,
    Paragraph,
    ParagraphStyle,
    Table,
    format_paragraph_content,
    get_document_title,
)
from minutary_app.export.formats import format_timestamp
from minutary_engine.text import replace_control_characters
from minutary_engine.transcript import Seconds

# Qt, which lays out the PDF, supports only simple rules.
BASE_STYLESHEET = """body { font-family: Inter, "Segoe UI", "Helvetica Neue", sans-serif; color: #1f2430; }
h1 { font-weight: 600; margin-bottom: 12px; } h2 { color: #1f5f6b; margin-top: 20px; margin-bottom: 6px; }
h3 { margin-top: 12px; margin-bottom: 4px; } p, li { margin-top: 0; margin-bottom: 6px; }
table { border-collapse: collapse; } th { background-color: #e8f1f2; }
th, td { border: 1px solid #c8d0d6; padding: 6px; }
.time { color: #6b7480; font-weight: normal; text-decoration: none; }"""
SCREEN_STYLESHEET = (
    "body { max-width: 48em; margin: 2em auto; padding: 0 1em; line-height: 1.5; } :target { background: #fff3c4; }"
)
PRINT_STYLESHEET = ".time { font-size: 8pt; } table { margin-top: 6px; }"
_TAGS_BY_STYLE = {
    ParagraphStyle.TITLE: "h1",
    ParagraphStyle.HEADING: "h2",
    ParagraphStyle.SUBHEADING: "h3",
    ParagraphStyle.BODY: "p",
    ParagraphStyle.SPEECH: "p",
    ParagraphStyle.BULLET: "li",
}


def render_html(blocks: Sequence[Block], *, for_print: bool = False) -> str:
    """If the document includes the transcript and is not `for_print`, each item's time links to its passage."""
    speech_starts = []
    if not for_print:
        paragraphs = [block for block in blocks if isinstance(block, Paragraph)]
        speech_starts = [paragraph.moment or 0 for paragraph in paragraphs if paragraph.style is ParagraphStyle.SPEECH]
    formatter = _BlockFormatter(speech_starts)
    body_parts = []
    for is_list, group in groupby(blocks, key=_is_bullet):
        elements = "".join(map(formatter.format_block, group))
        body_parts.append(f"<ul>\n{elements}</ul>\n" if is_list else elements)
    stylesheet = BASE_STYLESHEET + (PRINT_STYLESHEET if for_print else SCREEN_STYLESHEET)
    return (
        f'<!DOCTYPE html>\n<html><head><meta charset="utf-8"><title>{escape(get_document_title(blocks))}</title>\n'
        f"<style>{stylesheet}</style></head>\n<body>\n{''.join(body_parts)}</body></html>\n"
    )


class _BlockFormatter:
    """Formats one document's blocks, in order. `speech_starts` has the time of each anchor, or is empty for none."""

    def __init__(self, speech_starts: Sequence[Seconds]) -> None:
        self._speech_starts = speech_starts
        self._anchor_indices = count()

    def format_block(self, block: Block) -> str:
        if isinstance(block, Table):
            return self._format_table(block)
        tag = _TAGS_BY_STYLE[block.style]
        attributes = ""
        if self._speech_starts and block.style is ParagraphStyle.SPEECH:
            attributes = f' id="s{next(self._anchor_indices)}"'
        return f"<{tag}{attributes}>{self._format_content(block)}</{tag}>\n"

    def _format_table(self, table: Table) -> str:
        columns = zip(table.column_titles, table.column_width_percents, strict=True)
        header_cells = "".join(f'<th align="left" width="{percent}%">{title}</th>' for title, percent in columns)
        rows = []
        for row in table.rows:
            cells = "".join(f"<td>{self._format_content(cell)}</td>" for cell in row)
            rows.append(f"<tr>{cells}</tr>")
        return f'<table width="100%"><thead><tr>{header_cells}</tr></thead>{"".join(rows)}</table>\n'

    def _format_content(self, paragraph: Paragraph) -> str:
        if self._speech_starts and paragraph.style is not ParagraphStyle.SPEECH:
            return format_paragraph_content(paragraph, _escape_html, "<b>{}</b>", self._format_moment_link)
        return format_paragraph_content(paragraph, _escape_html, "<b>{}</b>", _format_moment)

    def _format_moment_link(self, moment: Seconds) -> str:
        anchor_index = max(bisect_right(self._speech_starts, moment) - 1, 0)
        return f'<a class="time" href="#s{anchor_index}">{format_timestamp(moment)}</a>'


def _is_bullet(block: Block) -> bool:
    return isinstance(block, Paragraph) and block.style is ParagraphStyle.BULLET


def _format_moment(moment: Seconds) -> str:
    return f'<span class="time">{format_timestamp(moment)}</span>'


def _escape_html(text: str) -> str:
    return escape(replace_control_characters(text))
