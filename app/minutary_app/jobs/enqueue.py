"""Adds the files and directories that the user drops on the window to the library's queue."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from minutary_app.importers.captions import read_captions
from minutary_app.importers.dates import find_meeting_date
from minutary_app.importers.pairing import find_matching_recording
from minutary_app.importers.parts import derive_title
from minutary_app.jobs.transcript_import import store_transcript
from minutary_app.library.meetings import Library
from minutary_app.library.records import Request
from minutary_engine.errors import MinutaryError
from minutary_engine.tracks.zoom import PARTICIPANT_DIRECTORY_NAME, group_paths_by_meeting

MEDIA_SUFFIXES = (
    ".3gp .aac .aif .aiff .amr .avi .caf .flac .m4a .m4b .m4v .mka .mkv .mov .mp3 .mp4 .mpeg .mpg .oga .ogg .opus "
    ".wav .webm .wma .wmv"
).split()
TRANSCRIPT_SUFFIXES = (".vtt", ".srt", ".json")
MAX_FILE_COUNT = 2000
ZOOM_MIXDOWN_STEM_PATTERN = re.compile(r"(audio|video)\d+")


class TranscriptImportResult(NamedTuple):
    unpaired_recording_paths: list[Path]
    error_messages: list[str]


def collect_files(paths: Iterable[Path]) -> list[Path]:
    """Return the files among `paths`, and the recordings in the directories among them.

    Zoom's mixdown of a meeting is left out if that meeting's per-participant tracks are included.
    """
    files: list[Path] = []
    for path in paths:
        if path.is_dir():
            recordings = filter(_is_visible_recording, path.rglob("*"))
            files += sorted(islice(recordings, MAX_FILE_COUNT + 1))
        else:
            files.append(path)
    if len(files) > MAX_FILE_COUNT:
        raise MinutaryError(f"At most {MAX_FILE_COUNT} files can be imported at once.")
    zoom_directories = {file.parent.parent for file in files if file.parent.name == PARTICIPANT_DIRECTORY_NAME}
    return [
        file
        for file in dict.fromkeys(files)
        if not (file.parent in zoom_directories and ZOOM_MIXDOWN_STEM_PATTERN.fullmatch(file.stem))
    ]


def store_transcripts(files: Sequence[Path], library: Library) -> TranscriptImportResult:
    """Store each transcript among `files`, with its recording if that is among them too."""
    transcript_paths = [file for file in files if file.suffix.lower() in TRANSCRIPT_SUFFIXES]
    recording_paths = [file for file in files if file.suffix.lower() not in TRANSCRIPT_SUFFIXES]
    errors = []
    for transcript_path in transcript_paths:
        try:
            transcript = read_captions(transcript_path)
            audio_path = find_matching_recording(
                transcript_path, transcript.duration, recording_paths, is_only_pair=len(files) == 2
            )
            store_transcript(transcript, transcript_path, library, audio_path)
        except MinutaryError as error:
            errors.append(str(error))
        else:
            recording_paths = [path for path in recording_paths if path != audio_path]
    return TranscriptImportResult(recording_paths, errors)


def enqueue_recordings(recording_paths: Sequence[Path], library: Library, request: Request) -> None:
    """Queue a meeting for each recording, or with `request.parts` one for all, in the given order."""
    for paths in [recording_paths] if request.parts else group_paths_by_meeting(recording_paths):
        title = derive_title(paths, are_parts=request.parts)
        sources = [str(path.absolute()) for path in paths]
        library.queue.enqueue_meeting(title, replace(request, sources=sources), date=find_meeting_date(paths))


def _is_visible_recording(path: Path) -> bool:
    return path.suffix.lower() in MEDIA_SUFFIXES and not path.name.startswith(".")
