"""Finds the items of an agenda in plain text."""

import re
from itertools import dropwhile, takewhile
from pathlib import Path

from minutary_app.importers.text_files import decode_text, read_file_bytes

MAX_AGENDA_MEGABYTES = 1
_BULLET = r"(?:[-*\u2013]\s+|[\u2022\u00b7\u25aa\u25e6]\s*)"
_NUMBER = r"(?:(?:TOP )?\d{1,2}(?:\.\d+)*[.):]\s|TOP \d|\d{1,2}\.\d+\s|[a-z]\)\s|[\d一二三四五六七八九十]{1,2}、)"
_BULLET_PATTERN = re.compile(f"^{_BULLET}")
_LIST_MARKER_PATTERN = re.compile(f"{_BULLET}|{_NUMBER}")
_HEADING_PATTERN = re.compile("(?:agenda|tagesordnung|(?:会议|會議)?[议議]程)\\s*[:\uff1a]?", re.IGNORECASE)
# Teams, Zoom and Google Meet put such a line before their joining instructions.
_SEPARATOR_PATTERN = re.compile(r"[_\u2500\u2014:~=*-]{8,}")


def read_agenda(path: Path) -> tuple[str, ...]:
    return parse_agenda(decode_text(read_file_bytes(path, MAX_AGENDA_MEGABYTES, "an agenda"), path))


def parse_agenda(text: str) -> tuple[str, ...]:
    """Return each line as an item, with its number but without its bullet. Only a heading "Agenda" is omitted."""
    lines = (line.strip() for line in text.splitlines())
    return tuple(_BULLET_PATTERN.sub("", line) for line in lines if line and not _HEADING_PATTERN.fullmatch(line))


def extract_agenda(message: str) -> tuple[str, ...]:
    """Return the items in an invitation's text: the paragraph under a heading "Agenda", and any list items."""
    lines = list(takewhile(lambda line: not _SEPARATOR_PATTERN.match(line), map(str.strip, message.splitlines())))
    lines_from_heading = list(dropwhile(lambda line: not _HEADING_PATTERN.fullmatch(line), lines))
    paragraph = set(takewhile(bool, dropwhile(lambda line: not line, lines_from_heading[1:])))
    item_lines = [line for line in lines_from_heading or lines if line in paragraph or _LIST_MARKER_PATTERN.match(line)]
    return parse_agenda("\n".join(item_lines))
