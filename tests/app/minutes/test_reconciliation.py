from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minutary_app.minutes.document import ItemStatus, MinutesItem
from minutary_app.minutes.ordering import find_chronological_index
from minutary_app.minutes.reconciliation import merge_suggestions
from minutary_engine.summarization.items import ItemKind, TimeSpan


def make_item(kind, text, start, status=ItemStatus.SUGGESTED):
    return MinutesItem(kind, text, (TimeSpan(start, start + 2),), status=status, evidence_checksum=0)


ITEM_STRATEGY = st.builds(
    make_item, st.sampled_from(ItemKind), st.sampled_from("abc"), st.integers(0, 6), st.sampled_from(ItemStatus)
)


@given(st.lists(ITEM_STRATEGY, max_size=6), st.lists(ITEM_STRATEGY, max_size=6))
def test_merge_suggestions_keeps_reviewed_items_in_order(old_items, suggestions):
    items = merge_suggestions(old_items, suggestions)
    assert [item for item in items if item.status != "suggested"] == [
        item for item in old_items if item.status != "suggested"
    ]
    assert len({item.id for item in items}) == len(items)


@given(st.lists(ITEM_STRATEGY, max_size=8, unique_by=lambda item: (item.kind, item.text, item.moment)))
def test_repeating_draft_changes_nothing(items):
    assert merge_suggestions(items, [replace(item, id=str(index)) for index, item in enumerate(items)]) == items


def test_reviewed_item_does_not_displace_new_item_of_other_kind():
    point = make_item(ItemKind.POINT, "The rent is high.", 0, ItemStatus.ACCEPTED)
    action = replace(make_item(ItemKind.ACTION, "Bo will call.", 0), evidence=(TimeSpan(1, 5),))
    assert merge_suggestions([point], [action]) == [point, action]


@pytest.mark.parametrize(
    ("kind", "status", "is_displaced"),
    [
        (ItemKind.DECISION, ItemStatus.ACCEPTED, True),
        (ItemKind.DECISION, ItemStatus.DISMISSED, False),
        (ItemKind.POINT, ItemStatus.ACCEPTED, False),
    ],
)
def test_only_accepted_quotation_of_same_kind_displaces_written_item(kind, status, is_displaced):
    quotation = replace(make_item(kind, "So, yes, that one.", 0, status), evidence_checksum=None)
    decision = make_item(ItemKind.DECISION, "The board chose the smaller building.", 0)
    assert merge_suggestions([quotation], [decision]) == ([quotation] if is_displaced else [quotation, decision])


def test_new_item_goes_under_topic_of_its_moment():
    contents = [(ItemKind.SUMMARY, 90), (ItemKind.TOPIC, 0), (ItemKind.TOPIC, 50), (ItemKind.DECISION, 5)]
    items = [make_item(kind, "", start) for kind, start in contents]
    assert find_chronological_index(items, make_item(ItemKind.POINT, "", 20)) == 2
    assert find_chronological_index(items, make_item(ItemKind.SUMMARY, "", 20)) == 1
