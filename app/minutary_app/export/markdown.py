"""Writes a document as GitHub Flavored Markdown."""

import re
from collections.abc import Sequence

from minutary_app.export.document import Block, Paragraph, ParagraphStyle, Table, format_paragraph_content
from minutary_app.export.formats import format_timestamp
from minutary_engine.text import replace_control_characters
from minutary_engine.transcript import Seconds

_PREFIXES_BY_STYLE = {
    ParagraphStyle.TITLE: "# ",
    ParagraphStyle.HEADING: "## ",
    ParagraphStyle.SUBHEADING: "### ",
    ParagraphStyle.BULLET: "- ",
}
_INLINE_SYNTAX_PATTERN = re.compile(r"[][\\`*_<>&|~#$]")
_BLOCK_MARKER_PATTERN = re.compile(r"^(\d*)([-+=]|(?<=\d)[.)])")  # Starts a list, or underlines a heading.


def render_markdown(blocks: Sequence[Block]) -> str:
    return "\n\n".join(map(_format_block, blocks)) + "\n"


def _format_block(block: Block) -> str:
    if isinstance(block, Table):
        return _format_table(block)
    return _PREFIXES_BY_STYLE.get(block.style, "") + _format_content(block)


def _format_table(table: Table) -> str:
    rows = [table.column_titles, ["---"] * len(table.column_titles)]
    for row in table.rows:
        rows.append([_format_content(cell) for cell in row])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)


def _format_content(paragraph: Paragraph) -> str:
    return format_paragraph_content(paragraph, _escape_markdown, "**{}**", _format_moment)


def _format_moment(moment: Seconds) -> str:
    return f"`{format_timestamp(moment)}`"


def _escape_markdown(text: str) -> str:
    text = _INLINE_SYNTAX_PATTERN.sub(r"\\\g<0>", replace_control_characters(text).strip())
    return _BLOCK_MARKER_PATTERN.sub(r"\1\\\2", text)
