"""Edits are applied to stored minutes, so these tests cover the conversion to rows as well."""

from dataclasses import replace
from datetime import UTC, date, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from minutary_app.library.errors import LibraryError
from minutary_app.library.records import Request
from minutary_app.minutes.document import Due, HeaderField, ItemStatus, MinutesItem, Owner, parse_attendees
from minutary_app.minutes.edits import (
    AddItem,
    EditBatch,
    MissingItemError,
    RemoveItem,
    ReplaceSuggestions,
    SetHeaderField,
    UpdateItem,
)
from minutary_app.minutes.storage import apply_minutes_edit, load_minutes
from minutary_engine.summarization.items import ItemKind, TimeSpan
from support.libraries import execute_sql
from support.transcripts import PLANNING_TRANSCRIPT, TEXT_STRATEGY, make_transcript, store_meeting

FIELD_STRATEGIES = {
    "kind": st.sampled_from(ItemKind),
    "text": st.just("Same") | TEXT_STRATEGY,
    "evidence": st.lists(st.builds(TimeSpan, st.sampled_from([0, 1.5, 2]), st.just(3)), max_size=2).map(tuple),
    "owner": st.sampled_from(["", "Speaker 1", "Speaker 9", "Bo", "Nobody"]).map(Owner.from_text),
    "due": st.sampled_from(["", "Friday", "2027-03-15"]).map(Due.from_text),
    "status": st.sampled_from(ItemStatus),
    "is_done": st.booleans(),
}
ITEM_STRATEGY = st.builds(MinutesItem, **FIELD_STRATEGIES)
HEADER_TEXT_STRATEGY = st.sampled_from(["", "2026-11-30", "0001-01-01", "Ann, Bo"]) | TEXT_STRATEGY


def build_edit_strategy(minutes):
    strategies = [
        st.builds(AddItem, ITEM_STRATEGY),
        st.builds(SetHeaderField, st.sampled_from(HeaderField), HEADER_TEXT_STRATEGY),
        st.builds(ReplaceSuggestions, st.lists(ITEM_STRATEGY, max_size=3)),
    ]
    if minutes.items:
        # Indices, not the random ids, are drawn, so that examples are reproducible.
        id_strategy = st.integers(0, len(minutes.items) - 1).map(lambda index: minutes.items[index].id)
        strategies.append(st.builds(RemoveItem, id_strategy))
        strategies.append(st.builds(UpdateItem, id_strategy, st.fixed_dictionaries({}, optional=FIELD_STRATEGIES)))
    return st.one_of(strategies)


def make_item(kind, text, moment, **fields):
    return MinutesItem(kind, text, (TimeSpan(moment, moment + 1),), **fields)


@pytest.fixture
def apply_edits(library):
    """A function that applies edits to the minutes of meeting 1."""
    store_meeting(library, PLANNING_TRANSCRIPT)
    return lambda *edits: apply_minutes_edit(library, 1, EditBatch(edits))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=20)
@given(st.lists(ITEM_STRATEGY, max_size=5), st.data())
def test_any_edit_sequence_undoes_and_redoes_exactly(library, initial_items, data):
    meeting_id = library.add_meeting("Weekly", [], PLANNING_TRANSCRIPT).id
    library.people.name_speaker(meeting_id, "Speaker 2", "Bo")
    states = [apply_minutes_edit(library, meeting_id, EditBatch([AddItem(item) for item in initial_items])).minutes]
    undo_stack = []
    for _ in range(4):
        applied = apply_minutes_edit(library, meeting_id, data.draw(build_edit_strategy(states[-1])))
        states.append(applied.minutes)
        undo_stack.append(applied.inverse)
    redo_stack = []
    for expected in reversed(states[:-1]):
        applied = apply_minutes_edit(library, meeting_id, undo_stack.pop())
        assert applied.minutes == expected
        redo_stack.append(applied.inverse)
    for expected in states[1:]:
        assert apply_minutes_edit(library, meeting_id, redo_stack.pop()).minutes == expected


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=20)
@given(st.lists(ITEM_STRATEGY, min_size=1, max_size=6), st.data())
def test_storage_keeps_any_order_and_update_changes_only_its_item(library, items, data):
    meeting_id = library.add_meeting("Weekly", [], PLANNING_TRANSCRIPT).id
    items = [replace(item, owner=None) for item in items]
    edit = EditBatch([AddItem(item, index) for index, item in enumerate(items)])
    assert apply_minutes_edit(library, meeting_id, edit).minutes.items == tuple(items)
    index = data.draw(st.integers(0, len(items) - 1))
    changes = {name: data.draw(FIELD_STRATEGIES[name]) for name in ("kind", "status", "evidence")}
    items[index] = replace(items[index], **changes)
    assert apply_minutes_edit(library, meeting_id, UpdateItem(items[index].id, changes)).minutes.items == tuple(items)


def test_update_leaves_item_with_identical_content(apply_edits):
    first_item = make_item(ItemKind.POINT, "Same", 10)
    second_item = make_item(ItemKind.POINT, "Same", 10)
    apply_edits(AddItem(first_item), AddItem(second_item))
    items = apply_edits(UpdateItem(second_item.id, {"status": ItemStatus.DISMISSED})).minutes.items
    assert [item.status for item in items] == ["accepted", "dismissed"]


def test_undo_keeps_other_field_changed_meanwhile(apply_edits):
    item = make_item(ItemKind.ACTION, "Call", 10)
    apply_edits(AddItem(item))
    inverse = apply_edits(UpdateItem(item.id, {"text": "Write"})).inverse
    apply_edits(UpdateItem(item.id, {"is_done": True}))
    assert apply_edits(inverse).minutes.items == (replace(item, is_done=True),)


def test_batch_with_missing_item_changes_nothing(library, apply_edits):
    with pytest.raises(MissingItemError):
        apply_edits(AddItem(make_item(ItemKind.POINT, "New", 0)), RemoveItem("unknown"))
    assert load_minutes(library, 1).items == ()


def test_add_cannot_take_item_from_other_meeting(library, apply_edits):
    item = make_item(ItemKind.POINT, "Mine", 0)
    apply_edits(AddItem(item))
    with pytest.raises(LibraryError):
        apply_minutes_edit(library, store_meeting(library).id, AddItem(replace(item, text="Theirs")))
    assert load_minutes(library, 1).items == (item,)


def test_add_orders_by_moment_and_stores_position_under_topic(library, apply_edits):
    items = apply_edits(
        AddItem(MinutesItem(ItemKind.POINT, "No moment")),
        AddItem(make_item(ItemKind.POINT, "Later", 20)),
        AddItem(make_item(ItemKind.POINT, "Earlier", 0)),
        AddItem(make_item(ItemKind.TOPIC, "Topic", 20)),
    ).minutes.items
    assert [item.text for item in items] == ["Earlier", "Topic", "Later", "No moment"]
    query = f"SELECT text, position FROM minutes_items WHERE topic_id = '{items[1].id}' ORDER BY position"
    assert execute_sql(library.home, query) == [("Later", 0), ("No moment", 1)]


def test_replace_suggestions_keeps_reviewed_items_and_ids_of_repeated_ones(apply_edits):
    suggestions = [make_item(ItemKind.POINT, text, moment) for moment, text in enumerate(["Dismiss", "Keep", "Drop"])]
    apply_edits(ReplaceSuggestions(suggestions), UpdateItem(suggestions[0].id, {"status": ItemStatus.DISMISSED}))
    new_suggestions = [make_item(ItemKind.POINT, text, moment) for moment, text in [(0, "Again"), (1, "Keep")] * 2]
    items = apply_edits(ReplaceSuggestions(new_suggestions)).minutes.items
    assert [(item.id, item.status) for item in items] == [
        (suggestions[0].id, "dismissed"),
        (suggestions[1].id, "suggested"),
    ]


@pytest.mark.parametrize("changes", [{}, {"text": "Reworded"}, {"kind": ItemKind.QUESTION}])
def test_replace_suggestions_keeps_others_at_moment_of_accepted_item(apply_edits, changes):
    def make_suggestions():
        contents = [(ItemKind.POINT, "Call"), (ItemKind.ACTION, "Write"), (ItemKind.ACTION, "Call")]
        return [make_item(kind, text, 10) for kind, text in contents]

    suggestions = make_suggestions()
    acceptance = UpdateItem(suggestions[2].id, {"status": ItemStatus.ACCEPTED, **changes})
    expected_items = apply_edits(ReplaceSuggestions(suggestions), acceptance).minutes.items
    assert set(apply_edits(ReplaceSuggestions(make_suggestions())).minutes.items) == set(expected_items)


def test_speaker_owner_follows_naming_but_not_new_version(library, apply_edits):
    apply_edits(AddItem(make_item(ItemKind.ACTION, "Call", 30, owner=Owner("Speaker 2"))))
    library.people.name_speaker(1, "Speaker 2", "Bo")
    library.queue.complete_meeting(1, "fast", make_transcript(("Bo", "First."), ("Ann", "Second.")))
    assert load_minutes(library, 1).items[0].owner_name == "Bo"


def test_person_owner_follows_merge_and_keeps_name_when_forgotten(library, apply_edits):
    library.people.name_speaker(1, "Speaker 1", "Ann")
    library.people.name_speaker(1, "Speaker 2", "A. Lee")
    apply_edits(AddItem(make_item(ItemKind.ACTION, "Call", 30, owner=Owner("ann"))))
    library.people.merge("Ann", "A. Lee")
    library.people.forget("A. Lee")
    assert load_minutes(library, 1).items[0].owner == Owner("A. Lee")


def test_free_text_in_date_field_keeps_date_of_file(library):
    file_date = datetime(2026, 3, 12, 9, 30, tzinfo=UTC)
    meeting_id = library.queue.enqueue_meeting("Board", Request(), date=file_date)
    apply_minutes_edit(library, meeting_id, SetHeaderField(HeaderField.DATE, "Thursday, 12 March"))
    assert library.meeting(meeting_id).date == file_date


def test_header_edits_change_meeting(library, apply_edits):
    apply_edits(
        SetHeaderField(HeaderField.TITLE, "Board"),
        SetHeaderField(HeaderField.DATE, "2026-11-30"),
        SetHeaderField(HeaderField.ATTENDEES, "Ann (chair, acting); Bo"),
    )
    meeting = library.meeting(1)
    assert meeting.title == "Board"
    assert meeting.date.astimezone().date() == date(2026, 11, 30)
    assert meeting.attendees == ("Ann (chair, acting)", "Bo")


def test_empty_title_keeps_meeting_title(apply_edits):
    assert apply_edits(SetHeaderField(HeaderField.TITLE, " ")).minutes.title == "Weekly"


@given(st.text(st.sampled_from("ab (),;\uff0c\n")))
def test_parse_attendees_loses_no_character(text):
    assert "".join(attendee.name + attendee.separator for attendee in parse_attendees(text)) == text
