import random

import pytest

from minutary_app.editing import delete_words
from minutary_app.library.erasure.minutes import PassageText
from minutary_app.library.errors import LibraryError
from minutary_app.library.passages import find_covering_passage
from minutary_app.minutes.document import MinutesItem
from minutary_app.minutes.edits import AddItem, EditBatch
from minutary_app.minutes.exports import export
from minutary_app.minutes.storage import apply_minutes_edit, load_minutes
from minutary_engine.errors import MinutaryError
from minutary_engine.summarization.items import ItemKind, TimeSpan
from minutary_engine.transcript import Segment, Word
from support import erasure_tokens as content
from support.libraries import read_all_bytes
from support.transcripts import PLANNING_TRANSCRIPT, store_meeting


@pytest.fixture
def meeting_id(library):
    return store_meeting(library, PLANNING_TRANSCRIPT).id


def test_redact_splits_segment_and_leaves_mark(library, meeting_id):
    words = PLANNING_TRANSCRIPT.segments[2].words
    library.redact_passage(meeting_id, words[6].midpoint, words[6].end)
    lines = export(meeting_id, "txt", library).decode().splitlines()
    assert lines[4:7] == [
        "[00:00:20] Speaker 1: We have decided to take the",
        "[00:00:24] (redacted until 00:00:24)",
        "[00:00:24] Speaker 1: building.",
    ]


def test_redact_removes_passage_from_minutes(library, meeting_id):
    items = [
        MinutesItem(ItemKind.SUMMARY, "They downsized.", evidence_checksum=0),
        MinutesItem(ItemKind.TOPIC, "Downsizing", (TimeSpan(0, 26),), evidence_checksum=0),
        MinutesItem(ItemKind.POINT, "Rent is high.", (TimeSpan(10, 16),), evidence_checksum=0),
        MinutesItem(ItemKind.DECISION, "Downsize.", (TimeSpan(0, 6), TimeSpan(20, 26)), evidence_checksum=0),
        MinutesItem(ItemKind.POINT, "My note on the Smaller Building and its rent"),
    ]
    apply_minutes_edit(library, meeting_id, EditBatch([AddItem(item) for item in items]))
    library.redact_passage(meeting_id, 20, 26)
    texts = [item.text for item in load_minutes(library, meeting_id).items]
    assert texts == ["[…]", "Rent is high.", "My note on […] and its rent"]
    stored_bytes = read_all_bytes(library.home).lower()
    assert [word for word in (b"downsiz", b"smaller", b"decided") if word in stored_bytes] == []


def test_redact_deletes_only_samples_that_may_include_passage(library, meeting_id):
    rng = random.Random(0)
    for name, speaker, spans in (("Ann", "Speaker 1", [(0, 6)]), ("Bo", "Speaker 2", None)):
        sample = content.build_voice_sample(rng, content.generate_token(rng), content.generate_token(rng), spans)
        library.people.name_speaker(meeting_id, speaker, name, sample=sample, consent=True)
    library.redact_passage(meeting_id, 20, 26)
    assert [person.sample_count for person in library.people.all()] == [1, 0]
    library.redact_passage(meeting_id, 5, 7)
    assert [person.sample_count for person in library.people.all()] == [0, 0]


def test_undo_cannot_bring_back_words_of_redacted_passage(library, meeting_id):
    segment = PLANNING_TRANSCRIPT.segments[2]
    edit = delete_words(segment, 0, len(segment.words))
    library.replace_segments(1, edit.removed, edit.added)
    assert b"smaller" not in read_all_bytes(library.home)
    library.redact_passage(meeting_id, 20, 26)
    with pytest.raises(LibraryError, match="redacted"):
        library.replace_segments(1, edit.added, edit.removed)


def test_waveform_computed_during_redaction_is_not_stored(library, meeting_id):
    def compute_stale_peaks():
        library.redact_passage(meeting_id, 20, 26)
        return b"stale"

    library.get_waveform_peaks(meeting_id, compute_stale_peaks)
    assert library.get_waveform_peaks(meeting_id, lambda: b"current") == b"current"


def test_redact_rejects_invalid_passage(library, meeting_id):
    for start, end in ((5, 5), (6, 5), (-1, 5), (50, 60), (float("nan"), 5), ("0", 5), (0, True)):
        with pytest.raises(MinutaryError):
            library.redact_passage(meeting_id, start, end)
    assert library.transcript(meeting_id) == PLANNING_TRANSCRIPT


def test_mask_quotations_keeps_what_was_also_said_elsewhere():
    passage_text = PassageText(0, ["We buy Zentryx for 40 m", "我们收购云杉公司"], ["We need a budget for 我们收到"])
    assert passage_text.mask_quotations("ZENTRYX: budget, we buy") == "[…]: budget, we buy"
    assert passage_text.mask_quotations("Price: for 40 m.") == "Price: […]."
    assert passage_text.mask_quotations("我们收到；关于云杉公司的事") == "我们收到；关于[…]的事"  # noqa: RUF001


def test_covering_passage_extends_into_pauses_but_not_into_other_words():
    words = (Word("a", 0, 1), Word("b", 1.1, 2), Word("c", 2, 3), Word("d", 5, 6))
    assert find_covering_passage(words[1:3], [Segment("", words)]) == (1, 3.3)
    assert find_covering_passage(words[:2], [Segment("", words)]) == (0, 2)
