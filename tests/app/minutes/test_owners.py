import pytest

from minutary_app.minutes.document import MinutesItem, Owner
from minutary_app.minutes.edits import AddItem
from minutary_app.minutes.exports import export
from minutary_app.minutes.storage import apply_minutes_edit
from minutary_engine.summarization.items import ItemKind
from support.transcripts import make_transcript, store_meeting

TEXTS = ("Good morning.", "Hello.", "I will call the owner.", "Thank you very much.")


def make_version(*speaker_numbers):
    return make_transcript(*[(f"Speaker {number}", text) for number, text in zip(speaker_numbers, TEXTS, strict=True)])


def get_exported_owner(library):
    text = export(1, "txt", library, minutes=True, transcript=False).decode()
    return text.partition("Call; Owner: ")[2].splitlines()[0]


@pytest.fixture(autouse=True)
def meeting(library):
    """Meeting 1, with an accepted action of whoever speaks the third segment."""
    store_meeting(library, make_version(1, 1, 2, 1))
    apply_minutes_edit(library, 1, AddItem(MinutesItem(ItemKind.ACTION, "Call", owner=Owner("Speaker 2"))))


def test_unnamed_owner_has_label_of_same_voice_in_each_version(library):
    first_version_id = library.get_current_version(1).id
    library.queue.complete_meeting(1, "fast", make_version(1, 2, 3, 2))
    assert get_exported_owner(library) == "Speaker 3"
    library.select_version(1, first_version_id)
    assert get_exported_owner(library) == "Speaker 2"


def test_unnamed_owner_follows_naming_in_new_version(library):
    library.queue.complete_meeting(1, "fast", make_version(1, 2, 3, 2))
    library.people.name_speaker(1, "Speaker 2", "Ann")
    library.people.name_speaker(1, "Speaker 3", "Bo")
    assert get_exported_owner(library) == "Bo"


def test_owner_merged_with_other_speaker_is_not_replaced_by_them(library):
    library.queue.complete_meeting(1, "fast", make_version(1, 1, 1, 1))
    assert get_exported_owner(library) == "Speaker 2 of another version"
