"""Orders and names the files that are consecutive parts of one meeting."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import Path

from minutary_engine.tracks.zoom import derive_meeting_title

_TOKEN_PATTERN = re.compile(r"\d+|[^\W\d_]+|.", re.DOTALL)
_PART_SUFFIX_PATTERN = re.compile(r"(?:(?<![^\W_])(?:part|pt|teil|partie|parte)|第)?[-_.,#(\[\s]*$", re.IGNORECASE)


def sort_parts(paths: Iterable[Path]) -> list[Path]:
    """Sort by name, comparing numbers by value: "call", "call 2", "call 10"."""

    def build_sort_key(path: Path) -> list[str | int]:
        pieces = re.split(r"(\d+)", str(path.with_suffix("")).casefold())
        return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]

    return sorted(paths, key=build_sort_key)


def derive_title(paths: Sequence[Path], *, are_parts: bool) -> str:
    """Return the title of the meeting whose parts, or else whose tracks, are `paths`."""
    return _derive_parts_title(paths) if are_parts else derive_meeting_title(paths)


def _derive_parts_title(paths: Sequence[Path]) -> str:
    """Return "Board" for "Board part 1" and "Board part 2". Names that differ in any other way give the first."""
    first_stem = paths[0].stem
    token_lists = [_TOKEN_PATTERN.findall(path.stem) for path in paths]
    shared_tokens = takewhile(lambda tokens: len(set(tokens)) == 1, zip(*token_lists, strict=False))
    shared_prefix = "".join(tokens[0] for tokens in shared_tokens)
    if not re.fullmatch(r"\d{1,3}(?: of \d+|部分)?[)\]]?", first_stem.removeprefix(shared_prefix)):
        return first_stem
    title = _PART_SUFFIX_PATTERN.sub("", shared_prefix).rstrip("-_.,([ ")
    # A number at the end may belong with the one that differs, as in "2026-03-12 10.30".
    is_number_split = shared_prefix[:-1][-1:].isdigit() and shared_prefix.endswith((".", "-", ":"))
    return title if title and not is_number_split else first_stem
