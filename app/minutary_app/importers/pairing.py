"""Decides from names and durations which recording a transcript belongs to.

A paired recording is not transcribed, so a doubtful pair is rejected.

| Program | Transcript | Recording |
|---|---|---|
| Zoom | GMT20260312-140000_Recording.transcript.vtt | GMT20260312-140000_Recording_gallery_1920x1080.mp4 |
| Teams | Weekly sync.vtt | Weekly sync-20260312_140000-Meeting Recording.mp4 |
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from math import inf
from pathlib import Path

from minutary_app.library.names import make_name_key
from minutary_engine.errors import AudioError
from minutary_engine.transcript import Seconds

# A browser's counter of repeated downloads, and a language code such as ".en" or "-en-US".
_STEM_SUFFIX_PATTERN = re.compile(r"(?:\.[a-z]{2}|[-_.][a-z]{2}-[A-Z]{2})?(?: ?\(\d\))?$")
_TIMESTAMP_PATTERN = re.compile(
    r"(?:gmt)?(?<!\d)20\d\d[-_.]?[01]\d[-_.]?[0-3]\d(?:[-_ t]+[0-2]\d[-_.:]?[0-5]\d(?:[-_.:]?[0-5]\d)?)?(?!\d)"
)
_GUID_PATTERN = re.compile(r"(?<=transcript_)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")  # In Teams' older names.
# What says which kind of file it is, or which of Zoom's views, and not which meeting.
_GENERIC_WORD_PATTERN = re.compile(
    r"meeting|recording|transcript(?:ion)?|closed|captions?|subtitles?|cc|audio|video|only|zoom|gmt|utc"
    r"|gallery|gvo|avo|as|\d{3,4}x\d{3,4}|(?:audio|video)\d{8,}|flac|m4a|mkv|mov|mp3|mp4|ogg|wav|webm"
    r"|besprechungsaufzeichnung|会议录制|会议记录"
)


@dataclass(frozen=True, slots=True)
class DurationTolerance:
    """How much longer one duration may be than another: `seconds`, or `fraction` of the recording if that is more."""

    seconds: Seconds
    fraction: float

    def allows_excess(self, excess_seconds: Seconds, recording_seconds: Seconds) -> bool:
        return excess_seconds <= max(self.seconds, self.fraction * recording_seconds)


@dataclass(frozen=True, slots=True)
class PairingConfig:
    """A transcript ends with its last cue, while its recording may go on."""

    longer_transcript: DurationTolerance = DurationTolerance(seconds=10, fraction=0.05)
    longer_recording_of_same_name: DurationTolerance = DurationTolerance(seconds=600, fraction=0.5)
    longer_recording_of_generic_name: DurationTolerance = DurationTolerance(seconds=10, fraction=0.05)


PAIRING_CONFIG = PairingConfig()


@dataclass(frozen=True, slots=True)
class _FileName:
    """What a file's name says about its meeting. `timestamp` has the digits of the date, and of the time if any."""

    stem: str
    title_words: tuple[str, ...]
    timestamp: str


def find_matching_recording(
    transcript_path: Path, transcript_seconds: Seconds, recording_paths: Iterable[Path], *, is_only_pair: bool
) -> Path | None:
    """Return the recording whose name and duration agree with the transcript's, or None.

    `is_only_pair` means that the user chose exactly these two files. A generic name such as "audio1234567890.m4a" is
    then accepted if the durations are nearly equal.
    """
    transcript_name = _parse_file_name(transcript_path)
    ranks_by_path = {}
    for path in recording_paths:
        name = _parse_file_name(path)
        has_same_name = _is_same_meeting(transcript_name, name)
        if not has_same_name and not (is_only_pair and _may_be_same_meeting(transcript_name, name)):
            continue
        try:
            recording_seconds = _read_duration(path)
        except AudioError:  # The queue reports this error.
            continue
        if _are_durations_compatible(transcript_seconds, recording_seconds, has_same_name=has_same_name):
            difference_seconds = abs((recording_seconds or inf) - transcript_seconds)
            is_elsewhere = path.parent != transcript_path.parent
            ranks_by_path[path] = (name.stem != transcript_name.stem, is_elsewhere, difference_seconds)
    return min(ranks_by_path, key=ranks_by_path.__getitem__, default=None)


def _parse_file_name(path: Path) -> _FileName:
    stem = make_name_key(_STEM_SUFFIX_PATTERN.sub("", path.stem))
    title = _GUID_PATTERN.sub("", stem)
    timestamp_match = _TIMESTAMP_PATTERN.search(title)
    timestamp = re.sub(r"\D", "", timestamp_match[0]) if timestamp_match else ""
    words = re.findall(r"[^\W_]+", _TIMESTAMP_PATTERN.sub(" ", title))
    title_words = tuple(word for word in words if not _GENERIC_WORD_PATTERN.fullmatch(word))
    return _FileName(stem, title_words, timestamp)


def _is_same_meeting(first: _FileName, second: _FileName) -> bool:
    if first.stem == second.stem:
        return True
    if first.title_words != second.title_words or not _may_be_same_meeting(first, second):
        return False
    return bool(first.title_words or (first.timestamp and second.timestamp))


def _may_be_same_meeting(first: _FileName, second: _FileName) -> bool:
    """Return whether the names do not contradict each other."""
    if first.title_words and second.title_words and first.title_words != second.title_words:
        return False
    return first.timestamp.startswith(second.timestamp) or second.timestamp.startswith(first.timestamp)


def _read_duration(path: Path) -> Seconds | None:
    """Return the duration that the file states, if it states one."""
    from minutary_engine.audio.decoding import AudioFile  # Slow to import.

    return AudioFile(path).duration


def _are_durations_compatible(
    transcript_seconds: Seconds, recording_seconds: Seconds | None, *, has_same_name: bool
) -> bool:
    if recording_seconds is None:
        return has_same_name
    config = PAIRING_CONFIG
    if transcript_seconds > recording_seconds:
        tolerance = config.longer_transcript
    elif has_same_name:
        tolerance = config.longer_recording_of_same_name
    else:
        tolerance = config.longer_recording_of_generic_name
    return tolerance.allows_excess(abs(recording_seconds - transcript_seconds), recording_seconds)
