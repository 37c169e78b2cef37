import pytest

from minutary_app.minutes.document import ItemStatus, MinutesItem
from minutary_app.minutes.edits import EditBatch
from minutary_app.minutes.notes import SaveNote, assign_action
from minutary_app.minutes.storage import apply_minutes_edit, load_minutes
from minutary_engine.summarization.items import ItemKind, TimeSpan
from support.libraries import read_all_bytes
from support.minutes import OFFICE_TRANSCRIPT, write_scripted_draft
from support.transcripts import store_meeting

NOTES = [
    MinutesItem(ItemKind.TOPIC, "1. Premises", (TimeSpan(0, 0),)),
    MinutesItem(ItemKind.DECISION, "smaller one!!", (TimeSpan(24, 24),)),
    MinutesItem(ItemKind.TOPIC, "2. Staff", (TimeSpan(39, 39),)),
    MinutesItem(ItemKind.TOPIC, "3. Not reached"),
]


def store_notes(library, notes):
    store_meeting(library, OFFICE_TRANSCRIPT)
    edits = [SaveNote(note, [other.id for other in notes[:index]]) for index, note in enumerate(notes)]
    apply_minutes_edit(library, 1, EditBatch(edits))


def test_drafts_keep_notes_and_fall_under_agenda(library):
    store_notes(library, NOTES)
    write_scripted_draft(library)
    items = write_scripted_draft(library).items
    assert [item for item in items if item.status == ItemStatus.ACCEPTED] == NOTES
    outline = [item.text if item.kind == ItemKind.TOPIC else item.moment for item in items[1:]]
    assert outline == ["1. Premises", 10, 20, 24, 30, "2. Staff", 50, 60, 70, "3. Not reached"]


def test_draft_keeps_its_topics_if_agenda_was_not_followed(library):
    store_notes(library, [NOTES[0], NOTES[3]])
    topics = [item for item in write_scripted_draft(library).items if item.kind == ItemKind.TOPIC]
    assert [topic.is_drafted for topic in topics] == [False, True, True, False]


def test_redaction_erases_note_taken_during_passage(library):
    store_notes(library, NOTES)
    library.redact_passage(1, 20, 26)
    assert [item.text for item in load_minutes(library, 1).items] == ["1. Premises", "2. Staff", "3. Not reached"]
    assert b"smaller one" not in read_all_bytes(library.home)


@pytest.mark.parametrize(
    ("text", "expected_owner", "expected_due"),
    [
        ("ann to send the quote by Friday", "Ann Lee", "Friday"),
        ("张伟下周五前提交预算", "张伟", "下周五"),
        ("下个星期五提交", "", "下个星期五"),
        ("Call Ann, 2027-03-12", "", "2027-03-12"),
        ("Ann's summary of Monday's call", "", ""),
        ("Bo: Monday or Tuesday", "", ""),
    ],
)
def test_action_gets_only_unambiguous_owner_and_deadline(text, expected_owner, expected_due):
    note = assign_action(MinutesItem(ItemKind.ACTION, text), ["Ann Lee (chair)", "张伟", "Bo A", "Bo B"])
    assert (note.text, note.owner_name, note.due_text) == (text, expected_owner, expected_due)
