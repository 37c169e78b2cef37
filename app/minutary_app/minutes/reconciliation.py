"""Merges a new draft into minutes that the user may have reviewed in part."""

from collections.abc import Sequence
from dataclasses import replace

from minutary_app.minutes.document import ItemId, ItemStatus, MinutesItem
from minutary_app.minutes.ordering import get_sort_key
from minutary_engine.summarization.items import ItemKind
from minutary_engine.transcript import Seconds

SPANNING_KINDS = (ItemKind.SUMMARY, ItemKind.TOPIC)  # These share their evidence with the items that they cover.


def merge_suggestions(old_items: Sequence[MinutesItem], suggestions: Sequence[MinutesItem]) -> list[MinutesItem]:
    """Return the reviewed `old_items`, unchanged and in their order, with the other `suggestions` in theirs.

    A suggestion that repeats a reviewed item is left out. One that repeats an unreviewed item takes over its id, so
    that edits in an undo history still find it.
    """
    suggestions = _remove_duplicates(_remove_superseded_topics(old_items, suggestions))
    matches = _match_items(old_items, suggestions)
    matched_ids = {item.id for item in matches.values()}
    items = [item for item in old_items if item.status != ItemStatus.SUGGESTED]
    index = 0
    for suggestion in suggestions:
        match = matches.get(suggestion.id)
        if match and match.status != ItemStatus.SUGGESTED:
            index = max(index, items.index(match) + 1)
            continue
        # Skip the user's items that come earlier in the meeting, but none whose counterpart is still to come.
        key = get_sort_key(suggestion)
        while index < len(items) and items[index].id not in matched_ids and get_sort_key(items[index]) <= key:
            index += 1
        items.insert(index, replace(suggestion, status=ItemStatus.SUGGESTED, id=(match or suggestion).id))
        index += 1
    return items


def _remove_superseded_topics(
    old_items: Sequence[MinutesItem], suggestions: Sequence[MinutesItem]
) -> list[MinutesItem]:
    """If the user stepped through an agenda while recording, its items are the topics for the time that they cover.

    The first agenda item starts with the recording, so only a second start time shows that the agenda was followed.
    """
    own_topics = [item for item in old_items if item.kind == ItemKind.TOPIC and not item.is_drafted and item.text]
    start_times = [span.start for topic in own_topics for span in topic.evidence if span.start == span.end]
    if len(start_times) < 2:
        return list(suggestions)
    return [
        item
        for item in suggestions
        if item.kind != ItemKind.TOPIC or all(span.end <= min(start_times) for span in item.evidence)
    ]


def _remove_duplicates(items: Sequence[MinutesItem]) -> list[MinutesItem]:
    """Keep the first of the items that have the same content and moment."""
    items_by_content: dict[tuple[object, ...], MinutesItem] = {}
    for item in items:
        items_by_content.setdefault((item.kind, item.text, item.moment, item.owner, item.due), item)
    return list(items_by_content.values())


def _match_items(old_items: Sequence[MinutesItem], suggestions: Sequence[MinutesItem]) -> dict[ItemId, MinutesItem]:
    """Pair suggestions with old items one to one, the most similar first. Return the old item by suggestion id."""
    candidates = []
    for old_item in old_items:
        for suggestion in suggestions:
            if similarity := _compute_similarity(old_item, suggestion):
                candidates.append((similarity, old_item, suggestion))
    candidates.sort(key=lambda candidate: candidate[0], reverse=True)
    matches: dict[ItemId, MinutesItem] = {}
    matched_ids = set()
    for _similarity, old_item, suggestion in candidates:
        if suggestion.id not in matches and old_item.id not in matched_ids:
            matches[suggestion.id] = old_item
            matched_ids.add(old_item.id)
    return matches


def _compute_similarity(old_item: MinutesItem, suggestion: MinutesItem) -> tuple[bool, bool, bool, float] | None:
    """Return a sort key, or None if the two are different items. The user may have changed the text and the kind."""
    has_same_text = old_item.text == suggestion.text
    has_same_kind = old_item.kind == suggestion.kind
    if old_item.is_drafted != suggestion.is_drafted:
        # An accepted quotation stands for the written item, but a dismissed one may only have been badly worded.
        is_comparable = has_same_kind and old_item.status == ItemStatus.ACCEPTED and suggestion.is_drafted
    else:
        has_same_role = (old_item.kind in SPANNING_KINDS) == (suggestion.kind in SPANNING_KINDS)
        is_comparable = has_same_text or has_same_kind or (has_same_role and old_item.evidence == suggestion.evidence)
    if not is_comparable:
        return None
    overlap_ratio = _compute_overlap_ratio(old_item, suggestion)
    is_repeated = has_same_text and (old_item.moment == suggestion.moment or suggestion.kind == ItemKind.SUMMARY)
    if not overlap_ratio and not is_repeated:
        return None
    return has_same_text, has_same_kind, old_item.status != ItemStatus.SUGGESTED, overlap_ratio


def _compute_overlap_ratio(first_item: MinutesItem, second_item: MinutesItem) -> float:
    """Return the Dice coefficient of the items' evidence."""
    overlap_seconds: Seconds = 0
    for first_span in first_item.evidence:
        for second_span in second_item.evidence:
            overlap_seconds += max(min(first_span.end, second_span.end) - max(first_span.start, second_span.start), 0)
    if not overlap_seconds:
        return 0
    return 2 * overlap_seconds / sum(span.end - span.start for span in (*first_item.evidence, *second_item.evidence))
