"""Writes a document as plain text."""

from collections.abc import Sequence

from minutary_app.export.document import Block, Paragraph, ParagraphStyle, Table, format_paragraph_content
from minutary_app.export.formats import format_timestamp
from minutary_engine.text import replace_control_characters
from minutary_engine.transcript import Seconds

_TEMPLATES_BY_STYLE = {ParagraphStyle.TITLE: "{}\n", ParagraphStyle.HEADING: "\n{}", ParagraphStyle.BULLET: "- {}"}


def render_txt(blocks: Sequence[Block]) -> str:
    lines = []
    for block in blocks:
        if isinstance(block, Table):
            lines += [_format_table_row(block.column_titles, row) for row in block.rows]
        else:
            lines.append(_TEMPLATES_BY_STYLE.get(block.style, "{}").format(_format_content(block)))
    return "".join(f"{line}\n" for line in lines)


def _format_table_row(column_titles: Sequence[str], row: Sequence[Paragraph]) -> str:
    """Return the first cell as a bullet, followed by each other cell that has text, after its column's title."""
    parts = [f"- {_format_content(row[0])}"]
    for title, cell in zip(column_titles[1:], row[1:], strict=True):
        if cell.text:
            parts.append(f"{title}: {_format_content(cell)}")
    return "; ".join(parts)


def _format_content(paragraph: Paragraph) -> str:
    return format_paragraph_content(paragraph, replace_control_characters, "{}", _format_moment)


def _format_moment(moment: Seconds) -> str:
    return f"[{format_timestamp(moment)}]"
