from dataclasses import replace

import pytest

from minutary_app.jobs.importing import transcribe_queued_meeting
from minutary_app.library.records import Request
from minutary_engine.errors import MinutaryError
from support.libraries import read_all_bytes
from support.transcripts import PLANNING_TRANSCRIPT, store_meeting

GERMAN_REQUEST = Request(speakers=2, anonymous=True, language="de")


@pytest.fixture
def meeting_id(library):
    """A meeting that went through the queue with `GERMAN_REQUEST`."""
    meeting_id = library.queue.enqueue_meeting("Weekly", replace(GERMAN_REQUEST, sources=["/private/call.m4a"]))
    library.queue.complete_meeting(meeting_id, "fast", PLANNING_TRANSCRIPT)
    return meeting_id


def test_complete_keeps_request_without_source_paths(library, meeting_id):
    assert library.meeting(meeting_id).request == GERMAN_REQUEST
    assert b"/private/call.m4a" not in read_all_bytes(library.home)


def test_add_meeting_keeps_request(library):
    assert library.add_meeting("Weekly", [], PLANNING_TRANSCRIPT, request=GERMAN_REQUEST).request == GERMAN_REQUEST


def test_requeue_without_options_reuses_request(library, meeting_id):
    library.queue.requeue_meeting(meeting_id)
    assert library.meeting(meeting_id).status == "queued"
    assert library.meeting(meeting_id).request == GERMAN_REQUEST


def test_request_follows_selected_version(library, meeting_id):
    library.queue.requeue_meeting(meeting_id, Request(language="en"))
    library.queue.complete_meeting(meeting_id, "fast", PLANNING_TRANSCRIPT)
    assert library.meeting(meeting_id).request == Request(language="en")
    library.select_version(meeting_id, min(library.list_versions(meeting_id)))
    assert library.meeting(meeting_id).request == GERMAN_REQUEST


def test_cancelling_new_version_restores_request(library, meeting_id):
    library.queue.requeue_meeting(meeting_id, Request(language="en"))
    library.queue.dequeue_meeting(meeting_id)
    assert library.meeting(meeting_id).status == "done"
    assert library.meeting(meeting_id).request == GERMAN_REQUEST


def test_retry_after_failure_keeps_source_paths(library):
    meeting_id = library.queue.enqueue_meeting("Weekly", Request(sources=["a.wav"]))
    library.queue.dequeue_meeting(meeting_id, "It failed.")
    library.queue.requeue_meeting(meeting_id, GERMAN_REQUEST)
    assert library.meeting(meeting_id).request == replace(GERMAN_REQUEST, sources=["a.wav"])


def test_transcribing_again_keeps_earlier_version(library, builtin_engine, simulated_meeting):
    meeting = store_meeting(library, PLANNING_TRANSCRIPT)
    library.queue.requeue_meeting(meeting.id)
    with pytest.raises(MinutaryError):  # The stored audio is too short.
        transcribe_queued_meeting(meeting.id, library, builtin_engine)
    assert library.meeting(meeting.id).status == "failed"
    assert library.transcript(meeting.id) == PLANNING_TRANSCRIPT
    simulated_meeting.save(meeting.audio[0])
    library.queue.requeue_meeting(meeting.id)
    transcribe_queued_meeting(meeting.id, library, builtin_engine)
    assert len(library.transcript(meeting.id).speakers) == 3
    library.select_version(meeting.id, min(library.list_versions(meeting.id)))
    assert library.transcript(meeting.id).segments == PLANNING_TRANSCRIPT.segments
