"""Has a language model write a meeting's minutes, and stores them as unreviewed items."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from minutary_app.library.errors import BusyError
from minutary_app.library.meetings import Library
from minutary_app.library.records import TranscriptVersion
from minutary_app.library.transcripts import read_current_version
from minutary_app.minutes.document import Minutes, MinutesItem, Owner
from minutary_app.minutes.draft_cache import DraftCache
from minutary_app.minutes.draft_requests import delete_request_rows
from minutary_app.minutes.draft_status import build_draft_source, restore_labels
from minutary_app.minutes.edits import ReplaceSuggestions
from minutary_app.minutes.evidence import SegmentIndex
from minutary_app.minutes.mentions import find_mentions, replace_mentions
from minutary_app.minutes.ordering import find_chronological_index
from minutary_app.minutes.storage import apply_edit_in_transaction, load_minutes
from minutary_app.minutes.suggestions import convert_summary_item, quote_marked_sentences
from minutary_engine.progress import Progress, ignore_progress
from minutary_engine.summarization.items import SummaryItem
from minutary_engine.summarization.language_model import CachedLanguageModel, LanguageModel
from minutary_engine.summarization.writer import detect_language, write_minutes


def write_draft(
    library: Library,
    meeting_id: int,
    model: LanguageModel,
    progress: Progress = ignore_progress,
    *,
    is_local: bool = True,
    refresh_names: bool = False,
) -> Minutes:
    """Replace the unreviewed items with a draft of the current transcript. `model` gets only the prompts that are new.

    If the transcript is edited meanwhile, the passages that changed are written again before anything is stored.
    With `refresh_names`, the model is given the names of speakers who were named after the previous draft.
    """
    with _claim_draft(library, meeting_id, progress):
        cache = DraftCache(library, meeting_id)
        previous_source = None if refresh_names else load_minutes(library, meeting_id).draft_source
        marks = library.meeting(meeting_id).marks
        while True:
            drafted_version = restore_labels(cache.read_version(), previous_source)
            transcript = drafted_version.named_transcript
            language = detect_language(transcript)
            cached_model = CachedLanguageModel(model, cache)
            summary_items = write_minutes(replace(transcript, language=language), cached_model, progress)
            source = build_draft_source(drafted_version, language, is_local=is_local)
            with cache.open_transaction_if_current() as connection:
                if connection is None:
                    continue
                version = read_current_version(connection, meeting_id)
                items = _convert_draft(summary_items, drafted_version, version)
                for quotation in quote_marked_sentences(version, marks):
                    items.insert(find_chronological_index(items, quotation), quotation)
                cache.keep_only(connection, cached_model.used_keys)
                delete_request_rows(connection, meeting_id)
                return apply_edit_in_transaction(connection, meeting_id, ReplaceSuggestions(items, source)).minutes


def _claim_draft(library: Library, meeting_id: int, progress: Progress) -> ExitStack:
    """Wait for any other process that is drafting this meeting. Its results are then in the cache."""
    job_name = f"minutes-{meeting_id}"
    claim = ExitStack()
    try:
        claim.enter_context(library.queue.claim_job(job_name))
    except BusyError:
        progress("Waiting for another Minutary to finish these minutes", 0, None)
        claim.enter_context(library.queue.claim_job(job_name, timeout_seconds=None))
    return claim


def _convert_draft(
    summary_items: Sequence[SummaryItem], drafted_version: TranscriptVersion, version: TranscriptVersion
) -> list[MinutesItem]:
    """Convert items that have the names of `drafted_version` to items that have those of `version`."""
    transcript = version.labelled_transcript
    drafted_names = {label: drafted_version.get_display_name(label) for label in transcript.speakers}
    labels_by_name = {name: label for label, name in reversed(drafted_names.items())}
    index = SegmentIndex(transcript.segments)
    items = []
    for summary_item in summary_items:
        mentions = find_mentions(summary_item.text, drafted_names)
        names_by_spelling = {spelling: version.get_display_name(label) for spelling, label in mentions.items()}
        item = replace(
            convert_summary_item(summary_item),
            text=replace_mentions(summary_item.text, names_by_spelling),
            owner=Owner.from_text(labels_by_name.get(summary_item.owner, summary_item.owner)),
            evidence_checksum=index.compute_checksum(summary_item.evidence),
        )
        items.append(item)
    return items
