"""Derives file names from meeting titles."""

import re
from collections.abc import Collection
from pathlib import Path

MAX_STEM_BYTES = 180  # Leaves room for a number and an extension within the usual limit of 255.
_FORBIDDEN_CHARACTER_PATTERN = re.compile(r'[\x00-\x1f<>:"/\\|?*]')
_WINDOWS_DEVICE_NAME_PATTERN = re.compile(r"^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)", re.IGNORECASE)


def build_output_path(output_directory: Path, title: str, extension: str, used_paths: Collection[Path] = ()) -> Path:
    """Return a path whose name is valid on every system, and is numbered if that name is among `used_paths`."""
    stem = _FORBIDDEN_CHARACTER_PATTERN.sub("_", title)
    stem = stem.encode()[:MAX_STEM_BYTES].decode(errors="ignore").strip(". ") or "Meeting"
    stem = _WINDOWS_DEVICE_NAME_PATTERN.sub(r"\1_", stem)
    used_names = {path.name.casefold() for path in used_paths}
    file_name = f"{stem}.{extension}"
    copy_number = 1
    while file_name.casefold() in used_names:
        copy_number += 1
        file_name = f"{stem} ({copy_number}).{extension}"
    return output_directory / file_name
