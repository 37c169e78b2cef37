"""Writes a transcript as CSV, with a row for each segment."""

import csv
import io
from collections.abc import Iterable

from minutary_engine.text import replace_control_characters
from minutary_engine.transcript import Transcript

BYTE_ORDER_MARK = "\ufeff"
FORMULA_PREFIXES = ("=", "+", "-", "@")


def render_csv(transcript: Transcript) -> str:
    rows = [["start", "end", "speaker", "text"]]
    for segment in transcript.segments:
        rows.append([f"{segment.start:.2f}", f"{segment.end:.2f}", segment.speaker, segment.text])
    return render_csv_rows(rows)


def render_csv_rows(rows: Iterable[Iterable[str]]) -> str:
    """Return CSV in which a spreadsheet evaluates no cell as a formula."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(_escape_formula, row) for row in rows)
    text = buffer.getvalue()
    if text.isascii():
        return text
    return BYTE_ORDER_MARK + text  # Without it, Excel assumes another encoding.


def _escape_formula(text: str) -> str:
    """Prefix an apostrophe if a spreadsheet would evaluate `text` as a formula."""
    text = replace_control_characters(text)
    if text.lstrip().startswith(FORMULA_PREFIXES):
        return f"'{text}"
    return text
