"""The edits with which the user reviews a draft."""

from collections.abc import Iterable

from minutary_app.minutes.document import ItemStatus, Minutes, MinutesItem
from minutary_app.minutes.edits import EditBatch, ItemChanges, UpdateItem
from minutary_app.minutes.evidence import SegmentIndex
from minutary_engine.summarization.items import ItemKind
from minutary_engine.transcript import CJK_PATTERN


def list_unreviewed_items(minutes: Minutes) -> list[MinutesItem]:
    """A suggestion has no text if the words that it quoted have been deleted."""
    return [item for item in minutes.items if item.status == ItemStatus.SUGGESTED and item.text]


def build_acceptance(item: MinutesItem, index: SegmentIndex) -> UpdateItem:
    """Accepting an item that is accepted already confirms it against the transcript in `index`, and clears its flag."""
    changes = ItemChanges(status=ItemStatus.ACCEPTED)
    if index.needs_check(item):
        changes["evidence_checksum"] = index.compute_checksum(item.evidence)
    return UpdateItem(item.id, changes)


def build_status_updates(items: Iterable[MinutesItem], status: ItemStatus) -> EditBatch:
    return EditBatch([UpdateItem(item.id, {"status": status}) for item in items])


def build_merge(target: MinutesItem, source: MinutesItem, index: SegmentIndex) -> EditBatch:
    """Append `source` to `target`, which is accepted. A topic keeps its title, and gains the other's points.

    `source` is dismissed, and not removed, so that a later draft does not suggest it again.
    """
    evidence = tuple(dict.fromkeys((*target.evidence, *source.evidence)))
    changes = ItemChanges(
        status=ItemStatus.ACCEPTED, evidence=evidence, owner=target.owner or source.owner, due=target.due or source.due
    )
    if target.kind != ItemKind.TOPIC:
        changes["text"] = join_sentences([target.text, source.text])
    if target.is_drafted or source.is_drafted:
        changes["evidence_checksum"] = index.compute_checksum(evidence)
    return EditBatch([UpdateItem(target.id, changes), UpdateItem(source.id, {"status": ItemStatus.DISMISSED})])


def join_sentences(sentences: Iterable[str]) -> str:
    """Chinese has no space between sentences."""
    text = ""
    for sentence in filter(None, sentences):
        text += sentence if not text or CJK_PATTERN.match(text[-1]) else f" {sentence}"
    return text


def build_reopening(item: MinutesItem) -> UpdateItem:
    """Return `item` to the unreviewed items, which the next draft replaces. Undoing this restores all of its fields."""
    changes = ItemChanges(
        status=ItemStatus.SUGGESTED,
        kind=item.kind,
        text=item.text,
        evidence=item.evidence,
        evidence_checksum=item.evidence_checksum,
        owner=item.owner,
        due=item.due,
    )
    return UpdateItem(item.id, changes)
