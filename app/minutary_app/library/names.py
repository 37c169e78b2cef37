"""Normalizes and parses people's names."""

import csv
import re
import unicodedata
from collections.abc import Container

from minutary_app.library.errors import LibraryError
from minutary_engine.text import replace_surrogates
from minutary_engine.transcript import format_speaker_label, is_speaker_label

_CONTROL_AND_SURROGATE_CATEGORIES = {"Cc", "Cs"}
_ALTERNATIVE_SEPARATOR_PATTERN = re.compile("[\uff0c\u3001\r\n]")  # Chinese commas, and a pasted column's line breaks.


def normalize_text(text: str) -> str:
    """Return `text` in Unicode NFC, with single spaces between its words."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def normalize_name(name: str) -> str:
    """Return `name` as it is stored. Raise `LibraryError` if it is empty, unprintable or a speaker label."""
    name = normalize_text(name)
    if not name or any(unicodedata.category(character) in _CONTROL_AND_SURROGATE_CATEGORIES for character in name):
        raise LibraryError("A name needs at least one character, and only printable ones.")
    if is_speaker_label(make_name_key(name)):
        raise LibraryError(f"{name} is how unnamed speakers are shown; choose another name.")
    return name


def make_name_key(name: str) -> str:
    """Return a key that is equal for spellings that differ only in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", replace_surrogates(name)).casefold().split())


def find_unused_label(speaker_index: int, used_labels: Container[str]) -> str:
    """Return the label of `speaker_index`, or the next one that is not in `used_labels`."""
    while format_speaker_label(speaker_index) in used_labels:
        speaker_index += 1
    return format_speaker_label(speaker_index)


def parse_name_list(text: str) -> list[str]:
    """Parse comma-separated names. A name that contains a comma must be in double quotes."""
    line = _ALTERNATIVE_SEPARATOR_PATTERN.sub(",", text)
    cells = next(csv.reader([line], skipinitialspace=True))
    return [cell.strip() for cell in cells if cell.strip()]
