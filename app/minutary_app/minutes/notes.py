"""Notes and agenda items that the user types during a meeting.

They are accepted items of the minutes from the first keystroke, so no draft replaces them, and search, deletion and
redaction reach them. The evidence of each is the instant at which it was started.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from minutary_app.minutes.document import Due, ItemId, Minutes, MinutesItem, Owner
from minutary_app.minutes.edits import AddItem, AppliedEdit, EditBatch, ItemChanges, RemoveItem, UpdateItem
from minutary_engine.summarization.assignments import find_deadline, format_name_pattern
from minutary_engine.summarization.cues import CUES_BY_LANGUAGE
from minutary_engine.summarization.items import ItemKind

_NO_APOSTROPHE = "(?!['\u2019])"  # "Ann's report" names no owner, and "Monday's notes" no deadline.


@dataclass(frozen=True, slots=True)
class SaveNote:
    """Updates `note`, or inserts it after the last of `preceding_ids` that is stored. A blank point is removed."""

    note: MinutesItem
    preceding_ids: Sequence[ItemId]

    def apply_to(self, minutes: Minutes) -> AppliedEdit:
        note = self.note
        is_stored = minutes.find_item(note.id) is not None
        if note.kind == ItemKind.POINT and not note.text.strip():
            return EditBatch([RemoveItem(note.id)] if is_stored else []).apply_to(minutes)
        if is_stored:
            changes = ItemChanges(
                kind=note.kind, text=note.text, evidence=note.evidence, owner=note.owner, due=note.due
            )
            return UpdateItem(note.id, changes).apply_to(minutes)
        preceding_ids = set(self.preceding_ids)
        indices = (index + 1 for index, item in enumerate(minutes.items) if item.id in preceding_ids)
        return AddItem(note, max(indices, default=0)).apply_to(minutes)


def assign_action(note: MinutesItem, attendees: Sequence[str]) -> MinutesItem:
    """Give an action the attendee whose name starts it as its owner, and its only deadline. The text stays as it is."""
    if note.kind != ItemKind.ACTION:
        return replace(note, owner=None, due=None)
    names = [attendee.partition("(")[0].strip() for attendee in attendees]
    owners = [
        name for name in names if re.match(f"(?i)@?{format_name_pattern(name, names)}{_NO_APOSTROPHE}", note.text)
    ]
    deadlines = {find_deadline(note.text, cues) for cues in CUES_BY_LANGUAGE.values()} - {""}
    deadlines.update(re.findall(r"\d{4}-\d\d-\d\d", note.text))
    deadlines = {deadline for deadline in deadlines if re.search(re.escape(deadline) + _NO_APOSTROPHE, note.text)}
    return replace(
        note,
        owner=Owner.from_text(owners[0]) if len(owners) == 1 else None,
        due=Due.from_text(deadlines.pop()) if len(deadlines) == 1 else None,
    )
