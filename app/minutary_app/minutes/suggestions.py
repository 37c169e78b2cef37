"""Quotes the sentences that the user has marked while recording, or selected in the transcript."""

from collections.abc import Sequence
from dataclasses import dataclass

from minutary_app.library.meetings import Library
from minutary_app.library.records import TranscriptVersion
from minutary_app.minutes.document import Due, Minutes, MinutesItem, Owner
from minutary_app.minutes.edits import AppliedEdit, EditBatch, MinutesEdit, ReplaceSuggestions
from minutary_app.minutes.storage import apply_minutes_edit, load_minutes
from minutary_engine.summarization.fillers import remove_transcript_fillers
from minutary_engine.summarization.items import ItemKind, SummaryItem
from minutary_engine.summarization.suggestions import quote_marks, quote_utterance
from minutary_engine.transcript import Seconds, Segment


@dataclass(frozen=True, slots=True)
class _SuggestMarks:
    """Changes nothing if another process has stored a draft in the meantime."""

    quotations: Sequence[MinutesItem]

    def apply_to(self, minutes: Minutes) -> AppliedEdit:
        return EditBatch([] if minutes.has_suggestions else [ReplaceSuggestions(self.quotations)]).apply_to(minutes)


def load_minutes_with_marks(library: Library, meeting_id: int) -> Minutes:
    minutes = load_minutes(library, meeting_id)
    marks = library.meeting(meeting_id).marks
    if marks and (edit := build_mark_suggestions(minutes, library.get_current_version(meeting_id), marks)):
        return apply_minutes_edit(library, meeting_id, edit).minutes
    return minutes


def build_mark_suggestions(
    minutes: Minutes, version: TranscriptVersion, marks: Sequence[Seconds]
) -> MinutesEdit | None:
    """Return the edit that suggests the marked sentences, unless there is a draft, which includes them."""
    if minutes.has_suggestions or not marks:
        return None
    return _SuggestMarks(quote_marked_sentences(version, marks))


def quote_marked_sentences(version: TranscriptVersion, marks: Sequence[Seconds]) -> list[MinutesItem]:
    if not marks:
        return []
    segments = remove_transcript_fillers(version.labelled_transcript).segments
    return [convert_summary_item(item) for item in quote_marks(segments, sorted(marks))]


def quote_passage(passage: Segment, kind: ItemKind, version: TranscriptVersion) -> MinutesItem:
    """Return an accepted item that quotes `passage`, whose speaker is a label of `version`."""
    segments = version.labelled_transcript.segments
    return convert_summary_item(quote_utterance(passage, kind, segments, version.names_by_label))


def convert_summary_item(item: SummaryItem) -> MinutesItem:
    return MinutesItem(item.kind, item.text, item.evidence, Owner.from_text(item.owner), Due.from_text(item.due))
