"""Reads the text files that users import."""

from pathlib import Path

import webencodings

from minutary_engine.errors import MinutaryError


def read_file_bytes(path: Path, max_megabytes: int, description: str) -> bytes:
    """`description` completes the message for a file above the limit, such as "a transcript"."""
    try:
        if path.stat().st_size > max_megabytes * 10**6:
            raise MinutaryError(f"{path} is larger than the limit of {max_megabytes} MB for {description}.")
        return path.read_bytes()
    except OSError as error:
        raise MinutaryError(f"{path} cannot be read: {error.strerror}.") from error


def decode_text(content: bytes, path: Path) -> str:
    """Decode the `content` of `path` as UTF-8, or as UTF-16 if it has that byte order mark."""
    try:
        text, _encoding = webencodings.decode(content, "utf-8", errors="strict")
    except UnicodeError as error:
        raise MinutaryError(f"{path} is not in the UTF-8 or UTF-16 encoding; save it as UTF-8.") from error
    return text.lstrip("\ufeff")
