"""Stores a transcript that another program made, with or without its audio."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path

from minutary_app.importers.captions import read_captions
from minutary_app.importers.dates import find_meeting_date
from minutary_app.library.meetings import Library
from minutary_app.library.records import Meeting
from minutary_engine.transcript import Transcript

IMPORTED_ENGINE_NAME = "imported"


def import_transcript(path: str | Path, library: Library, audio_path: str | Path | None = None) -> Meeting:
    return store_transcript(read_captions(Path(path)), Path(path), library, audio_path)


def store_transcript(transcript: Transcript, path: Path, library: Library, audio_path: str | Path | None) -> Meeting:
    """`path` is the file from which `transcript` was read."""
    title = path.stem.removesuffix(".transcript")  # Zoom writes NAME.transcript.vtt.
    date = find_meeting_date([Path(audio_path)] if audio_path else [], path)
    if audio_path:
        return _store_with_audio(title, date, transcript, Path(audio_path), library)
    return library.add_meeting(title, [], transcript, engine=IMPORTED_ENGINE_NAME, date=date)


def _store_with_audio(
    title: str, date: datetime | None, transcript: Transcript, audio_path: Path, library: Library
) -> Meeting:
    from minutary_app.jobs.audio_copy import copy_tracks_to_library  # The audio modules are slow to import.
    from minutary_engine.audio import SAMPLE_RATE
    from minutary_engine.tracks.layout import MONO_LAYOUT
    from minutary_engine.tracks.source import TrackSource

    source = TrackSource([audio_path], MONO_LAYOUT)
    with copy_tracks_to_library(source, library) as (track_paths, blocks):
        audio_seconds = sum(block.shape[1] for block in blocks) / SAMPLE_RATE
        transcript = replace(transcript, duration=max(audio_seconds, transcript.duration))
        return library.add_meeting(
            title, track_paths, transcript, engine=IMPORTED_ENGINE_NAME, damaged=source.is_damaged, date=date
        )
