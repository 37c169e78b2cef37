"""Keeps the items that quote the transcript equal to it when the transcript is edited.

An item is a quotation if its text equals the words in its evidence span. Any other text is the user's or a model's, and
is left alone. A quotation whose words are all deleted keeps its row with empty text, so that an undo restores it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from minutary_app.editing import TranscriptEdit
from minutary_app.library.records import TranscriptVersion
from minutary_app.minutes.document import MinutesItem
from minutary_app.minutes.edits import ItemChanges, UpdateItem
from minutary_app.minutes.evidence import SegmentIndex
from minutary_app.minutes.suggestions import quote_passage
from minutary_engine.summarization.fillers import remove_segment_fillers
from minutary_engine.summarization.items import ItemKind, TimeSpan
from minutary_engine.transcript import Seconds, Segment, Word, sort_segments


class _IndexedVersion:
    def __init__(self, version: TranscriptVersion) -> None:
        self.version = version
        self._index = SegmentIndex(version.labelled_transcript.segments)

    def find_passages(self, span: TimeSpan) -> list[Segment]:
        """Return the part of each segment that is within `span`, without fillers."""
        transcript = self.version.labelled_transcript
        passages = []
        for index in self._index.find_overlapping(span):
            if words := _select_words(remove_segment_fillers(transcript, index), span):
                passages.append(Segment(transcript.segments[index].speaker, words))
        return passages


def build_quotation_updates(
    items: Iterable[MinutesItem], edit: TranscriptEdit, old_version: TranscriptVersion, new_version: TranscriptVersion
) -> list[UpdateItem]:
    """Return the updates of `items` for `edit`, which has turned `old_version` into `new_version`."""
    edit_index = SegmentIndex(sort_segments(edit.removed + edit.added))
    old_indexed = _IndexedVersion(old_version)
    new_indexed = _IndexedVersion(new_version)
    updates = []
    for item in items:
        if item.is_drafted or len(item.evidence) != 1:
            continue
        [span] = item.evidence
        if span.start == span.end or not edit_index.find_overlapping(span):
            continue
        changes = _update_quotation(item, old_indexed, new_indexed)
        if replace(item, **changes) != item:
            updates.append(UpdateItem(item.id, changes))
    return updates


def _select_words(words: Sequence[Word], span: TimeSpan) -> tuple[Word, ...]:
    """Return the words within `span`. An inserted word can lie on its boundary, and then belongs to its sentence."""
    selected_words: list[Word] = []
    for word in words:
        if not span.start <= word.midpoint <= span.end:
            continue
        selected_words.append(word)
        if word.ends_sentence and word.end <= span.start:
            selected_words.clear()
        elif word.ends_sentence and word.end >= span.end:
            break
    return tuple(selected_words)


def _update_quotation(item: MinutesItem, old: _IndexedVersion, new: _IndexedVersion) -> ItemChanges:
    """Return the new text, and the new owner and deadline unless the user has changed those."""
    [span] = item.evidence
    old_passages = old.find_passages(span)
    quoted_passages = _match_passages(item.text, old_passages)
    if quoted_passages is None:
        return {}
    # Whoever else speaks during the span stays excluded. Word times identify them even if a speaker was reassigned.
    other_passages = [passage for passage in old_passages if passage not in quoted_passages]
    other_speakers = {passage.speaker for passage in other_passages} - {passage.speaker for passage in quoted_passages}
    quoted_times = _collect_word_times(quoted_passages)
    other_times = _collect_word_times(other_passages) - quoted_times
    new_passages = []
    for passage in new.find_passages(span):
        if passage.speaker in other_speakers and quoted_times.isdisjoint(_collect_word_times([passage])):
            continue
        if words := tuple(word for word in passage.words if (word.start, word.end) not in other_times):
            new_passages.append(Segment(passage.speaker, words))

    old_quotation = _quote_passages(quoted_passages, item.kind, old.version)
    new_quotation = _quote_passages(new_passages, item.kind, new.version)
    changes = ItemChanges(text=new_quotation.text)
    if item.due_text == old_quotation.due_text != new_quotation.due_text:
        changes["due"] = new_quotation.due
    has_inferred_owner = item.owner_name == old.version.get_display_name(old_quotation.owner_name)
    if has_inferred_owner and new_quotation.owner != old_quotation.owner:
        changes["owner"] = new_quotation.owner
    return changes


def _match_passages(text: str, passages: Sequence[Segment]) -> list[Segment] | None:
    """Return the subsequence of `passages` whose concatenation is `text`, ignoring whitespace; or None."""
    target_text = "".join(text.split())
    matches_by_length: dict[int, list[Segment]] = {0: []}
    for passage in passages:
        passage_text = "".join(passage.text.split())
        for length, matched_passages in list(matches_by_length.items()):
            if target_text.startswith(passage_text, length):
                matches_by_length.setdefault(length + len(passage_text), [*matched_passages, passage])
    return matches_by_length.get(len(target_text))


def _collect_word_times(passages: Iterable[Segment]) -> set[tuple[Seconds, Seconds]]:
    return {(word.start, word.end) for passage in passages for word in passage.words}


def _quote_passages(passages: Sequence[Segment], kind: ItemKind, version: TranscriptVersion) -> MinutesItem:
    if not passages:
        return MinutesItem(kind, "")
    words = tuple(word for passage in passages for word in passage.words)
    return quote_passage(Segment(passages[0].speaker, words), kind, version)
