from dataclasses import replace

import pytest

from minutary_app import editing
from minutary_app.library.records import TranscriptVersion
from minutary_app.minutes.document import Due, Minutes, Owner
from minutary_app.minutes.edits import EditBatch
from minutary_app.minutes.quotations import build_quotation_updates
from minutary_app.minutes.suggestions import quote_passage
from minutary_engine.summarization.items import ItemKind
from minutary_engine.transcript import Segment, Transcript, interpolate_word_times

ACTION_TEXT = "I will call the owner by Friday."
SEGMENT = Segment("Speaker 1", tuple(interpolate_word_times(f"Fine. Um, {ACTION_TEXT} Next point.", 0, 10)))
OVERLAPPING_SEGMENT = Segment("Speaker 2", tuple(interpolate_word_times("Yes, good.", 4, 5)))
VERSION = TranscriptVersion(1, Transcript((SEGMENT, OVERLAPPING_SEGMENT), 10, language="en"), {})
ACTION = quote_passage(Segment(SEGMENT.speaker, SEGMENT.words[2:9]), ItemKind.ACTION, VERSION)


def apply_transcript_edits(item, *edits):
    """Return `item` as it is after `edits` of `VERSION`."""
    minutes = Minutes(items=(item,))
    version = VERSION
    for edit in edits:
        transcript = version.labelled_transcript
        new_transcript = replace(transcript, segments=edit.apply_to(transcript.segments))
        new_version = replace(version, labelled_transcript=new_transcript)
        updates = build_quotation_updates(minutes.items, edit, version, new_version)
        minutes = EditBatch(updates).apply_to(minutes).minutes
        version = new_version
    return minutes.items[0]


def build_replacement(old_text, new_text):
    return editing.replace_text(VERSION.labelled_transcript.segments, old_text, new_text)


@pytest.mark.parametrize(
    ("edit", "expected_text"),
    [
        (build_replacement("owner", "land lord"), "I will call the land lord by Friday."),
        (build_replacement("will", "will not"), "I will not call the owner by Friday."),
        (build_replacement("Friday.", "Friday at noon."), "I will call the owner by Friday at noon."),
        (build_replacement("Next", "Now, Next"), ACTION_TEXT),
        (build_replacement("good", "very good"), ACTION_TEXT),
        (editing.delete_words(SEGMENT, 5, 7), "I will call by Friday."),
        (editing.delete_words(SEGMENT, 2, 9), ""),
        (editing.delete_words(SEGMENT, 0, 11), ""),
        (editing.split_segment(SEGMENT, 7), ACTION_TEXT),
        (editing.reassign_words(SEGMENT, "Speaker 2"), ACTION_TEXT),
        (editing.merge_segments(SEGMENT, OVERLAPPING_SEGMENT), ACTION_TEXT),
    ],
)
def test_quotation_follows_edit_and_its_undo(edit, expected_text):
    assert apply_transcript_edits(ACTION, edit).text == expected_text
    assert apply_transcript_edits(ACTION, edit, edit.inverse) == ACTION


@pytest.mark.parametrize("text", ["Ann calls the owner.", ACTION_TEXT.replace("owner", "Owner"), ""])
def test_reworded_item_is_not_changed(text):
    item = replace(ACTION, text=text)
    assert apply_transcript_edits(item, build_replacement("owner", "agent")) == item
    assert apply_transcript_edits(item, editing.delete_words(SEGMENT, 0, 11)) == item


def test_deadline_follows_correction_unless_user_typed_it():
    edit = build_replacement("Friday", "Monday")
    assert apply_transcript_edits(ACTION, edit).due_text == "Monday"
    assert apply_transcript_edits(replace(ACTION, due=Due("May")), edit).due_text == "May"


def test_owner_follows_reassignment_unless_user_typed_it():
    edit = editing.reassign_words(SEGMENT, "Speaker 3")
    assert apply_transcript_edits(ACTION, edit).owner_name == "Speaker 3"
    assert apply_transcript_edits(replace(ACTION, owner=Owner("Bo")), edit).owner_name == "Bo"
