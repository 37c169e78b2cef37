"""Invertible edits of minutes. Items are addressed by id, so an edit of one never affects another.

An edit's `apply_to` returns the new minutes and the inverse edit, which restores only the values that were replaced.
Undoing therefore keeps whatever else has changed in the meantime.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, time
from typing import Any, Protocol, TypedDict

from minutary_app.minutes.document import (
    DraftSource,
    Due,
    HeaderField,
    ItemId,
    ItemStatus,
    Minutes,
    MinutesItem,
    Owner,
    parse_attendees,
    parse_iso_date,
)
from minutary_app.minutes.ordering import find_chronological_index
from minutary_app.minutes.reconciliation import merge_suggestions
from minutary_engine.errors import MinutaryError
from minutary_engine.summarization.items import ItemKind, TimeSpan


class MissingItemError(MinutaryError):
    """An edit refers to an item that no longer exists."""


class MinutesEdit(Protocol):
    def apply_to(self, minutes: Minutes) -> AppliedEdit: ...


@dataclass(frozen=True, slots=True)
class AppliedEdit:
    minutes: Minutes
    inverse: MinutesEdit


class ItemChanges(TypedDict, total=False):
    """New values for fields of `MinutesItem`."""

    kind: ItemKind
    text: str
    evidence: tuple[TimeSpan, ...]
    owner: Owner | None
    due: Due | None
    status: ItemStatus
    is_done: bool
    evidence_checksum: int | None


@dataclass(frozen=True, slots=True)
class AddItem:
    """Inserts `item` at `index`, or by default in order of time."""

    item: MinutesItem
    index: int | None = None

    def apply_to(self, minutes: Minutes) -> AppliedEdit:
        if minutes.find_item(self.item.id):
            raise MinutaryError("The minutes have this item already.")
        items = list(minutes.items)
        index = find_chronological_index(items, self.item) if self.index is None else self.index
        items.insert(index, self.item)
        return AppliedEdit(replace(minutes, items=tuple(items)), RemoveItem(self.item.id))


@dataclass(frozen=True, slots=True)
class RemoveItem:
    item_id: ItemId

    def apply_to(self, minutes: Minutes) -> AppliedEdit:
        items = list(minutes.items)
        index = _get_item_index(items, self.item_id)
        removed_item = items.pop(index)
        return AppliedEdit(replace(minutes, items=tuple(items)), AddItem(removed_item, index))


@dataclass(frozen=True, slots=True)
class UpdateItem:
    """Changes fields of an item, which keeps its index."""

    item_id: ItemId
    changes: ItemChanges

    def apply_to(self, minutes: Minutes) -> AppliedEdit:
        items = list(minutes.items)
        index = _get_item_index(items, self.item_id)
        previous_values = _get_field_values(items[index], list(self.changes))
        items[index] = replace(items[index], **self.changes)
        return AppliedEdit(replace(minutes, items=tuple(items)), UpdateItem(self.item_id, previous_values))


@dataclass(frozen=True, slots=True)
class SetHeaderField:
    """Sets a field to the text that the user typed."""

    field: HeaderField
    text: str

    def apply_to(self, minutes: Minutes) -> AppliedEdit:
        changes: dict[str, Any]
        match self.field:
            case HeaderField.TITLE if minutes.custom_heading:
                changes = {"custom_heading": self.text.strip()}
            case HeaderField.TITLE:
                changes = {"title": self.text.strip() or minutes.title}  # A meeting always has a title.
            case HeaderField.DATE:
                # A date from the file's name or tags stays until the user types one that can be parsed.
                file_date = None if parse_iso_date(minutes.date_text) else minutes.date
                changes = {"date": _parse_meeting_date(self.text) or file_date, "date_text": self.text}
            case HeaderField.ATTENDEES:
                changes = {"attendees": parse_attendees(self.text)}
            case _:
                changes = {self.field.value: self.text}
        return _UpdateMinutesFields(changes).apply_to(minutes)


@dataclass(frozen=True, slots=True)
class EditBatch:
    """Applies several edits in order, as one."""

    edits: Sequence[MinutesEdit]

    def apply_to(self, minutes: Minutes) -> AppliedEdit:
        inverses = []
        for edit in self.edits:
            applied = edit.apply_to(minutes)
            minutes = applied.minutes
            inverses.append(applied.inverse)
        return AppliedEdit(minutes, EditBatch(tuple(reversed(inverses))))


@dataclass(frozen=True, slots=True)
class ReplaceSuggestions:
    """Replaces the unreviewed items with `items`, except for those that the user has already reviewed.

    `items` are in document order. `draft_source` is given if they are a whole draft.
    """

    items: Sequence[MinutesItem]
    draft_source: DraftSource | None = None

    def apply_to(self, minutes: Minutes) -> AppliedEdit:
        edits: list[MinutesEdit] = [
            RemoveItem(item.id) for item in minutes.items if item.status == ItemStatus.SUGGESTED
        ]
        for index, item in enumerate(merge_suggestions(minutes.items, self.items)):
            if item.status == ItemStatus.SUGGESTED:
                edits.append(AddItem(item, index))
        if self.draft_source:
            edits.append(_UpdateMinutesFields({"has_suggestions": True, "draft_source": self.draft_source}))
        return EditBatch(edits).apply_to(minutes)


@dataclass(frozen=True, slots=True)
class _UpdateMinutesFields:
    changes: dict[str, Any]

    def apply_to(self, minutes: Minutes) -> AppliedEdit:
        previous_values = _get_field_values(minutes, list(self.changes))
        return AppliedEdit(replace(minutes, **self.changes), _UpdateMinutesFields(previous_values))


def _get_field_values(record: object, field_names: Sequence[str]) -> Any:
    return {name: getattr(record, name) for name in field_names}


def _get_item_index(items: Sequence[MinutesItem], item_id: ItemId) -> int:
    for index, item in enumerate(items):
        if item.id == item_id:
            return index
    raise MissingItemError("The item has been removed elsewhere, so this edit was not made.")


def _parse_meeting_date(text: str) -> datetime | None:
    """Return local noon of the day that `text` gives, which is the same day in nearly every time zone."""
    if day := parse_iso_date(text):
        with suppress(OverflowError, OSError, ValueError):  # The platform may not support the year.
            return datetime.combine(day, time(12)).astimezone(UTC)
    return None
