"""Makes text from users and from files safe to print, store and embed in documents."""

import re

_CONTROL_CHARACTER_PATTERN = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")


def replace_control_characters(text: str) -> str:
    """Replace line breaks, terminal control codes and characters that XML forbids with spaces."""
    return _CONTROL_CHARACTER_PATTERN.sub(" ", text)


def replace_surrogates(text: str) -> str:
    """Replace lone surrogates, which file names and JSON can contain but UTF-8 cannot, with question marks."""
    return text.encode(errors="replace").decode()
