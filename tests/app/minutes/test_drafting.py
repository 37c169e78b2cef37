from concurrent.futures import ThreadPoolExecutor
from threading import Event
from unittest.mock import patch

import pytest

from minutary_app import editing
from minutary_app.minutes import drafting, review
from minutary_app.minutes.document import ItemStatus, MinutesItem
from minutary_app.minutes.draft_status import DraftStatus, get_draft_status
from minutary_app.minutes.drafting import write_draft
from minutary_app.minutes.edits import AddItem
from minutary_app.minutes.evidence import SegmentIndex
from minutary_app.minutes.storage import apply_minutes_edit, load_minutes
from minutary_app.minutes.suggestions import load_minutes_with_marks
from minutary_engine.summarization.items import ItemKind, TimeSpan
from support.libraries import execute_sql
from support.minutes import (
    OFFICE_TRANSCRIPT,
    SUMMARY_TEXT,
    EchoModel,
    find_item,
    update_item,
    write_scripted_draft,
    write_scripted_minutes,
)


@pytest.fixture(autouse=True)
def meeting(library):
    return library.add_meeting("Weekly", [], OFFICE_TRANSCRIPT)


def correct_transcript(library, old_text, new_text):
    version = library.get_current_version(1)
    edit = editing.replace_text(version.labelled_transcript.segments, old_text, new_text)
    library.replace_segments(version.id, edit.removed, edit.added)


def read_status(library):
    return get_draft_status(load_minutes(library, 1), library.get_current_version(1))


def build_index(library):
    return SegmentIndex(library.get_current_version(1).labelled_transcript.segments)


def read_cache_text(library):
    return str(execute_sql(library.home, "SELECT value FROM minutes_cache"))


def test_draft_is_stored_in_document_order_with_linked_owner(library):
    library.people.name_speaker(1, "Speaker 2", "Bo")
    assert read_status(library) == DraftStatus.MISSING
    items = write_scripted_draft(library).items
    assert [item.kind for item in items] == "summary topic point decision action topic point point question".split()
    assert {item.status for item in items} == {ItemStatus.SUGGESTED}
    action = items[4]
    assert (action.text, action.owner_name, action.due_text) == (
        "Bo said: I will call the owner by Friday.",
        "Bo",
        "Friday",
    )
    assert action.evidence == (TimeSpan(30, 36),)
    assert action.owner.speaker_id is not None
    assert read_status(library) == DraftStatus.CURRENT


def test_interrupted_draft_resumes_with_remaining_prompts(library):
    def raise_interruption(prompt_count):
        if prompt_count == 7:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_scripted_draft(library, model=EchoModel(raise_interruption))
    assert load_minutes(library, 1).items == ()
    model = EchoModel()
    assert len(write_scripted_draft(library, model=model).items) == 9
    assert model.prompt_texts == ["Speaker 2 said: Ten of them are local.", "Speaker 3 said: Do we pay for relocation?"]


def test_second_draft_waits_for_first_and_uses_its_cache(library):
    second_model = EchoModel()
    is_waiting = Event()
    with ThreadPoolExecutor(1) as executor:
        futures = []

        def start_second_draft(prompt_count):
            if prompt_count == 1:
                futures.append(executor.submit(write_draft, library, 1, second_model, lambda *_: is_waiting.set()))
                assert is_waiting.wait(60)

        with patch.object(drafting, "write_minutes", write_scripted_minutes):
            first_minutes = write_draft(library, 1, EchoModel(start_second_draft))
            assert futures[0].result() == first_minutes
    assert second_model.prompt_texts == []


def test_correction_rewrites_only_its_item_and_prunes_cache(library):
    old_items = write_scripted_draft(library).items
    correct_transcript(library, "900", "950")
    assert read_status(library) == DraftStatus.OUTDATED
    model = EchoModel()
    new_items = write_scripted_draft(library, model=model).items
    assert model.prompt_texts == ["Speaker 2 said: The rent is 950 a month."]
    assert [new.text for old, new in zip(old_items, new_items, strict=True) if old != new] == model.prompt_texts
    assert [item.id for item in new_items] == [item.id for item in old_items]
    assert "950" in read_cache_text(library)
    assert "900" not in read_cache_text(library)


def test_correction_leaves_reviewed_items_and_flags_accepted_ones(library):
    write_scripted_draft(library)
    update_item(library, "rent", status=ItemStatus.ACCEPTED)
    update_item(library, "Forty", status=ItemStatus.DISMISSED)
    update_item(library, "smaller", status=ItemStatus.ACCEPTED, text="Agreed.", kind=ItemKind.POINT)
    update_item(library, "relocation", status=ItemStatus.ACCEPTED)
    update_item(library, "office", status=ItemStatus.ACCEPTED)
    own_item = MinutesItem(ItemKind.POINT, "My own point.", (TimeSpan(12, 12),))
    reviewed_minutes = apply_minutes_edit(library, 1, AddItem(own_item)).minutes
    for old_text, new_text in [("900", "950"), ("Forty", "Fifty"), ("smaller", "larger"), ("office", "offices")]:
        correct_transcript(library, old_text, new_text)
    items = write_scripted_draft(library).items
    assert items == reviewed_minutes.items
    index = build_index(library)
    assert [item.text for item in items if index.needs_check(item)] == [find_item(library, "900").text, "Agreed."]

    apply_minutes_edit(library, 1, review.build_acceptance(find_item(library, "Agreed."), index))
    assert not index.needs_check(find_item(library, "Agreed."))
    correct_transcript(library, "950", "900")
    assert not build_index(library).needs_check(find_item(library, "900"))


@pytest.mark.parametrize(
    ("build_edit", "expected"),
    [
        (lambda segment: editing.retype_segment(segment, "The rent is, um, 900 a month!"), False),
        (lambda segment: editing.split_segment(segment, 3), False),
        (lambda segment: editing.reassign_words(segment, "Speaker 3"), True),
        (lambda segment: editing.retype_segment(segment, "The rent is not 900 a month."), True),
        (lambda segment: editing.retype_segment(segment, "The rent is 9.00 a month."), True),
    ],
)
def test_evidence_changes_with_words_and_speakers_only(library, build_edit, expected):
    write_scripted_draft(library)
    index = SegmentIndex(build_edit(OFFICE_TRANSCRIPT.segments[1]).apply_to(OFFICE_TRANSCRIPT.segments))
    assert index.has_changed_evidence(find_item(library, "rent")) == expected


def test_words_erased_during_draft_never_reach_library(library):
    def erase_while_writing(prompt_count):
        if prompt_count == 2:
            correct_transcript(library, "900", "unknown")
        assert "900" not in read_cache_text(library)

    model = EchoModel(erase_while_writing)
    items = write_scripted_draft(library, model=model).items
    assert model.prompt_texts[8:] == [items[2].text] == ["Speaker 2 said: The rent is unknown a month."]
    assert len(execute_sql(library.home, "SELECT * FROM minutes_cache")) == 8


def test_naming_speaker_changes_text_without_new_prompts(library):
    def name_while_writing(prompt_count):
        if prompt_count == 5:
            library.people.name_speaker(1, "Speaker 3", "Cy")

    write_scripted_draft(library, model=EchoModel(name_while_writing))
    update_item(library, "rent", status=ItemStatus.ACCEPTED)
    library.people.name_speaker(1, "Speaker 2", "Bo")
    library.people.rename("Bo", "Bo Park")
    assert find_item(library, "rent").text == "Bo Park said: The rent is 900 a month."
    assert find_item(library, "Forty").text == "Cy said: Forty people applied."
    assert read_status(library) == DraftStatus.CURRENT
    model = EchoModel()
    old_minutes = load_minutes(library, 1)
    assert write_scripted_draft(library, model=model) == old_minutes
    assert model.prompt_texts == []

    write_scripted_draft(library, model=model, refresh_names=True)
    assert len(model.prompt_texts) == 5
    library.people.unname_speaker(1, "Cy")
    assert find_item(library, "Forty").text == "Speaker 3 said: Forty people applied."
    assert read_status(library) == DraftStatus.OUTDATED


def test_merged_item_is_not_suggested_again(library):
    write_scripted_draft(library)
    edit = review.build_merge(find_item(library, "Forty"), find_item(library, "Ten"), build_index(library))
    merged_minutes = apply_minutes_edit(library, 1, edit).minutes
    assert write_scripted_draft(library).items == merged_minutes.items
    merged_item = find_item(library, "Forty")
    assert merged_item.text == "Speaker 3 said: Forty people applied. Speaker 2 said: Ten of them are local."
    assert merged_item.evidence == (TimeSpan(50, 56), TimeSpan(60, 66))
    assert not build_index(library).needs_check(merged_item)


def test_reopened_item_is_rewritten_and_undo_restores_edit(library):
    original_item = write_scripted_draft(library).items[2]
    update_item(library, "rent", status=ItemStatus.ACCEPTED, text="Mine.", kind=ItemKind.DECISION)
    edited_item = find_item(library, "Mine.")
    inverse = apply_minutes_edit(library, 1, review.build_reopening(edited_item)).inverse
    assert write_scripted_draft(library).items[2] == original_item
    assert apply_minutes_edit(library, 1, inverse).minutes.items[2] == edited_item


def test_marked_sentence_is_quoted_before_and_within_draft(library):
    library.queue.add_mark(1, 65)
    [quotation] = load_minutes_with_marks(library, 1).items
    assert (quotation.text, quotation.status) == ("Ten of them are local.", ItemStatus.SUGGESTED)
    assert load_minutes_with_marks(library, 1).items == (quotation,)
    assert read_status(library) == DraftStatus.MISSING
    items = write_scripted_draft(library).items
    assert items[0].text == SUMMARY_TEXT
    assert items[7:9] == (find_item(library, "said: Ten"), quotation)
    assert load_minutes_with_marks(library, 1).items == items
