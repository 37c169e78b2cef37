"""Transcribes files, or a queued meeting, and stores the result."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from minutary_app.importers.dates import find_meeting_date
from minutary_app.importers.parts import derive_title
from minutary_app.jobs.arguments import check_job_arguments, validate_paths
from minutary_app.jobs.audio_copy import copy_tracks_to_library
from minutary_app.jobs.identification import remove_withdrawn_names
from minutary_app.jobs.protocol import SegmentUpdate
from minutary_app.jobs.sessions import resolve_engine_name, start_transcription
from minutary_app.library.errors import LibraryError
from minutary_app.library.meetings import Library
from minutary_app.library.records import Meeting, MeetingStatus, Request
from minutary_app.settings import Settings
from minutary_engine.arrays import Floats
from minutary_engine.errors import MinutaryError
from minutary_engine.pipeline import Engine, TranscriptionSession
from minutary_engine.progress import Progress, ignore_progress
from minutary_engine.tracks.layout import TrackLayout
from minutary_engine.tracks.source import TrackSource
from minutary_engine.transcript import Seconds, Transcript, format_speaker_label
from minutary_engine.validation import check_type

type UpdateCallback = Callable[[SegmentUpdate], None]


def import_meeting(
    path: str | Path | Sequence[str | Path],
    library: Library,
    engine: Engine,
    request: Request | None = None,
    *,
    progress: Progress = ignore_progress,
) -> Meeting:
    """Transcribe a file, or one meeting's tracks or parts (`request.parts`), and store it with a copy of its audio.

    On any failure nothing is stored. If the process is killed, the same call resumes from a checkpoint.
    """
    paths = validate_paths("path", path)
    check_job_arguments(library, engine, progress)
    check_type("request", request, Request, allow_none=True)
    request = request or Request()
    engine_name = resolve_engine_name(request, Settings.load())
    source = _open_source(paths, request)
    with (
        library.queue.claim_job(_compute_job_name(paths), timeout_seconds=None) as checkpoint_path,
        copy_tracks_to_library(source, library) as (track_paths, blocks),
    ):
        with start_transcription(request, source.layout, library, engine, checkpoint_path, progress) as session:
            transcript = _transcribe_blocks(session, blocks, source.name, source.duration, progress)
        transcript = _restrict_speaker_names(transcript, request, source.layout, library)
        return library.add_meeting(
            derive_title(paths, are_parts=request.parts),
            track_paths,
            transcript,
            engine=engine_name,
            layout=source.layout,
            damaged=source.is_damaged,
            request=request,
            date=find_meeting_date(paths),
        )


def transcribe_queued_meeting(
    meeting_id: int,
    library: Library,
    engine: Engine,
    progress: Progress = ignore_progress,
    on_update: UpdateCallback | None = None,
) -> None:
    """Transcribe a queued meeting, as a new version if it has a transcript. A failure is stored on the meeting."""
    with library.queue.claim_job(str(meeting_id)) as checkpoint_path:
        meeting = library.meeting(meeting_id)
        if meeting.status != MeetingStatus.QUEUED:
            return
        try:
            _transcribe_and_complete(meeting, library, engine, checkpoint_path, progress, on_update)
        except MinutaryError as error:
            library.queue.dequeue_meeting(meeting_id, str(error))
            raise


def _transcribe_and_complete(
    meeting: Meeting,
    library: Library,
    engine: Engine,
    checkpoint_path: Path,
    progress: Progress,
    on_update: UpdateCallback | None,
) -> None:
    request = meeting.request
    engine_name = resolve_engine_name(request, Settings.load())
    with ExitStack() as resources:
        new_track_paths: list[Path] = []
        if meeting.audio:
            source = TrackSource(meeting.audio, meeting.layout)
            blocks = iter(source)
        elif request.sources:
            source = _open_source([Path(path) for path in request.sources], request)
            new_track_paths, blocks = resources.enter_context(copy_tracks_to_library(source, library))
        else:
            raise LibraryError(f"Meeting {meeting.id} has no audio to transcribe.")
        with start_transcription(request, source.layout, library, engine, checkpoint_path, progress) as session:
            transcript = _transcribe_blocks(session, blocks, meeting.title, source.duration, progress, on_update)
        transcript = _restrict_speaker_names(transcript, request, source.layout, library)
        if new_track_paths:
            library.queue.complete_meeting(
                meeting.id, engine_name, transcript, new_track_paths, layout=source.layout, damaged=source.is_damaged
            )
        else:
            library.queue.complete_meeting(meeting.id, engine_name, transcript)


def _open_source(paths: Sequence[Path], request: Request) -> TrackSource:
    return TrackSource(paths, speaker_count=request.speakers, are_parts=request.parts)


def _transcribe_blocks(
    session: TranscriptionSession,
    blocks: Iterable[Floats],
    title: str,
    total_seconds: Seconds | None,
    progress: Progress,
    on_update: UpdateCallback | None = None,
) -> Transcript:
    for block in blocks:
        segments = session.feed(block)
        if segments and on_update:
            on_update(SegmentUpdate(segments))
        progress(f"Transcribing {title}", session.processed_seconds, total_seconds)
    return session.finish()


def _restrict_speaker_names(
    transcript: Transcript, request: Request, layout: TrackLayout, library: Library
) -> Transcript:
    if request.anonymous:
        return _remove_speaker_names(transcript)
    return replace(transcript, segments=remove_withdrawn_names(transcript.segments, layout, library))


def _remove_speaker_names(transcript: Transcript) -> Transcript:
    """Replace the names that came from the tracks' file names with labels.

    The layout keeps its names, because they tell the engine that each of those tracks has exactly one speaker.
    """
    labels = {speaker: format_speaker_label(index) for index, speaker in enumerate(transcript.speakers)}
    segments = tuple(replace(segment, speaker=labels[segment.speaker]) for segment in transcript.segments)
    return replace(transcript, segments=segments)


def _compute_job_name(paths: Sequence[Path]) -> str:
    """Return a name that is the same whenever these files are imported, so that a retry finds the checkpoint."""
    return hashlib.sha256(b"".join(bytes(path.resolve()) for path in paths)).hexdigest()[:32]
