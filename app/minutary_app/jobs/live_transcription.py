"""Transcribes a meeting while it is recorded. This only reads the recorder's files, so it cannot lose audio."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from minutary_app.jobs.identification import build_roster, remove_withdrawn_names
from minutary_app.jobs.protocol import SegmentUpdate
from minutary_app.jobs.sessions import build_hints, resolve_engine_name, start_transcription
from minutary_app.library.meetings import Library
from minutary_app.library.queue import WAV_HEADER_BYTES
from minutary_app.library.records import Meeting, MeetingStatus
from minutary_app.settings import Settings
from minutary_engine.arrays import Floats
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.audio.decoding import stack_channels
from minutary_engine.backends.cascade.streaming import LiveCaptioner
from minutary_engine.pipeline import Engine
from minutary_engine.progress import Progress, ignore_progress

PCM16_DTYPE = np.dtype("<i2")
PCM16_FULL_SCALE = np.float32(32768)


@dataclass(frozen=True, slots=True)
class LiveConfig:
    poll_interval_seconds: float = 0.7
    """The time between two updates of the captions."""
    max_block_seconds: int = 5
    """The most audio that is read at once, which bounds memory while catching up."""


LIVE_CONFIG = LiveConfig()


def transcribe_live_meeting(
    meeting_id: int,
    library: Library,
    engine: Engine,
    on_update: Callable[[SegmentUpdate], None],
    progress: Progress = ignore_progress,
) -> None:
    """Send captions to `on_update`, and store the transcript when recording ends. On failure, it stays queued."""
    settings = Settings.load()
    with library.queue.claim_job(str(meeting_id)) as checkpoint_path:
        meeting = library.meeting(meeting_id)
        request = meeting.request
        check_names = partial(remove_withdrawn_names, layout=meeting.layout, library=library)
        with start_transcription(request, meeting.layout, library, engine, checkpoint_path, progress) as session:
            roster = None if request.anonymous else build_roster(library, engine, request.attendees)
            hints = build_hints(request, library, settings)
            captioner = LiveCaptioner(engine.load(), len(meeting.layout), hints, roster)
            for block, is_latest in _tail_tracks(meeting, library):
                session.feed(block)
                captioner.feed(session.latest_isolated_tracks)
                if is_latest:
                    on_update(SegmentUpdate(*map(check_names, captioner.read())))
            transcript = session.finish()
        transcript = replace(transcript, segments=check_names(transcript.segments))
        library.queue.complete_meeting(meeting_id, resolve_engine_name(request, settings), transcript)


def _tail_tracks(meeting: Meeting, library: Library) -> Iterator[tuple[Floats, bool]]:
    """Yield blocks [tracks, samples] as the files grow, each with whether it is the newest of an ongoing recording."""
    offset = 0
    while True:
        next_poll_time = time.monotonic() + LIVE_CONFIG.poll_interval_seconds
        is_recording = library.meeting(meeting.id).status == MeetingStatus.RECORDING
        sample_counts = [(path.stat().st_size - WAV_HEADER_BYTES) // PCM16_DTYPE.itemsize for path in meeting.audio]
        # Until the end, wait for the shortest track. Then read the longest, and pad the others.
        available_count = min(sample_counts) if is_recording else max(sample_counts)
        while offset < available_count:
            sample_count = min(available_count - offset, LIVE_CONFIG.max_block_seconds * SAMPLE_RATE)
            block = stack_channels([_read_samples(path, offset, sample_count)[None] for path in meeting.audio])
            offset += sample_count
            yield block, is_recording and offset == available_count
        if not is_recording:
            return
        time.sleep(max(next_poll_time - time.monotonic(), 0))


def _read_samples(wav_path: Path, offset: int, sample_count: int) -> Floats:
    byte_offset = WAV_HEADER_BYTES + PCM16_DTYPE.itemsize * offset
    return np.fromfile(wav_path, PCM16_DTYPE, sample_count, offset=byte_offset) / PCM16_FULL_SCALE
