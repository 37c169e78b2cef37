from datetime import UTC, datetime

import numpy as np
import pytest
import soundfile

from minutary_app.importers.pairing import find_matching_recording
from minutary_app.jobs.enqueue import enqueue_recordings, store_transcripts
from minutary_app.library.records import Request

ZOOM_STEM = "GMT20260312-140000_Recording"
TEAMS_STEM = "Weekly sync-20260312_140000-Meeting Recording"


def write_recording(path, seconds):
    """A low sample rate keeps the file small. The decoder ignores the suffix."""
    soundfile.write(path, np.zeros(seconds * 1000, np.int16), 1000, format="WAV")
    return path


def write_transcript(path):
    path.write_text("WEBVTT\n\n00:01.000 --> 00:05.000\n<v Ann>Hello.", "utf-8")
    return path


def import_files(paths, library):
    recording_paths, error_messages = store_transcripts(paths, library)
    enqueue_recordings(recording_paths, library, Request())
    return error_messages


@pytest.mark.parametrize(
    ("transcript_name", "recording_name", "recording_seconds", "expected_match"),
    [
        (f"{ZOOM_STEM}.transcript.vtt", f"{ZOOM_STEM}.m4a", 200, True),
        (f"{ZOOM_STEM}.cc (1).vtt", f"{ZOOM_STEM}_gallery_1920x1080.mp4", 200, True),
        (f"{ZOOM_STEM}.transcript.vtt", "GMT20260312-160000_Recording.m4a", 100, False),
        ("Weekly sync.vtt", f"{TEAMS_STEM}.mp4", 200, True),
        (f"{TEAMS_STEM}-en-US.vtt", f"{TEAMS_STEM}.mp4", 200, True),
        ("Weekly sync_2026-03-12.vtt", f"{TEAMS_STEM}.mp4", 200, True),
        ("Weekly sync_2026-03-19.vtt", f"{TEAMS_STEM}.mp4", 100, False),
        ("Transcript_0a1b2c3d-0a1b-4c2d-8e3f-0a1b2c3d4e5f.vtt", f"{TEAMS_STEM}.mp4", 103, True),
        ("Call.wav.en.srt", "call.wav", 200, True),
        ("budget.vtt", "audio1234567890.m4a", 103, True),
        ("budget.vtt", "audio1234567890.m4a", 200, False),
        ("budget.vtt", "interview.wav", 100, False),
        ("call10.vtt", "call1.wav", 100, False),
        ("call.vtt", "call.wav", 30, False),
        ("call.vtt", "call.wav", 900, False),
    ],
)
def test_pairing_requires_name_and_duration_to_agree(
    tmp_path, transcript_name, recording_name, recording_seconds, expected_match
):
    recording_path = write_recording(tmp_path / recording_name, recording_seconds)
    match = find_matching_recording(tmp_path / transcript_name, 100, [recording_path], is_only_pair=True)
    assert (match == recording_path) == expected_match


def test_enqueue_queues_recording_dropped_with_unrelated_transcript(library, tmp_path):
    paths = [write_transcript(tmp_path / "budget.vtt"), write_recording(tmp_path / "interview.wav", 5)]
    assert import_files(paths, library) == []
    assert [(meeting.title, meeting.status, len(meeting.audio)) for meeting in library.meetings()] == [
        ("budget", "done", 0),
        ("interview", "queued", 0),
    ]


def test_enqueue_pairs_teams_files_and_not_generic_name_among_several(library, tmp_path):
    paths = [
        write_transcript(tmp_path / "budget.vtt"),
        write_transcript(tmp_path / "Weekly sync.vtt"),
        write_recording(tmp_path / "audio1234567890.m4a", 5),
        write_recording(tmp_path / f"{TEAMS_STEM}.mp4", 6),
    ]
    assert import_files(paths, library) == []
    assert [(meeting.title, meeting.status, len(meeting.audio)) for meeting in library.meetings()] == [
        ("budget", "done", 0),
        ("Weekly sync", "done", 1),
        ("audio1234567890", "queued", 0),
    ]


def test_enqueue_stores_transcript_whose_recording_is_unreadable(library, tmp_path):
    (tmp_path / "call.wav").write_bytes(b"not audio")
    import_files([write_transcript(tmp_path / "call.vtt"), tmp_path / "call.wav"], library)
    assert [meeting.status for meeting in library.meetings()] == ["done", "queued"]


def test_queued_and_imported_meetings_are_dated_by_file_name(library, tmp_path):
    transcript_path = write_transcript(tmp_path / "GMT20260305-093000_Recording.transcript.vtt")
    import_files([transcript_path, write_recording(tmp_path / f"{ZOOM_STEM}.m4a", 5)], library)
    expected_dates = [datetime(2026, 3, 5, 9, 30, tzinfo=UTC), datetime(2026, 3, 12, 14, tzinfo=UTC)]
    assert [meeting.date for meeting in library.meetings()] == expected_dates
    assert [hit.date for hit in library.search("hello")] == expected_dates[:1]


def test_retry_with_other_options_keeps_files_as_parts(library, tmp_path):
    enqueue_recordings([tmp_path / "Board 1.wav", tmp_path / "Board 2.wav"], library, Request(parts=True))
    library.queue.requeue_meeting(1, Request(language="de"))
    [meeting] = library.meetings()
    assert (meeting.title, meeting.request.parts, len(meeting.request.sources)) == ("Board", True, 2)
