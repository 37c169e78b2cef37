"""Writes the topics' titles and the summary, from the items that have passed their checks."""

import re
from collections.abc import Sequence

from minutary_engine.summarization import prompts
from minutary_engine.summarization.drafting import WRITER_CONFIG, Drafter, DraftItem, build_prompt, parse_sentences
from minutary_engine.summarization.grounding import has_invented_number, join_spans
from minutary_engine.summarization.items import ItemKind, SummaryItem
from minutary_engine.summarization.language_model import Reply
from minutary_engine.summarization.terms import compute_cosine, compute_coverage
from minutary_engine.text import replace_control_characters

MAX_SUMMARY_SENTENCES = 3
MAX_SUMMARY_EVIDENCE_ITEMS = 2
_TITLE_PATTERN = re.compile(r"\W*(?:\w+[:\uff1a]\W*)?(?P<title>.*?)[\s.*\"\u3002\u201d]*$", re.MULTILINE)


def write_titles(drafter: Drafter, item_groups: Sequence[Sequence[DraftItem]]) -> list[str]:
    """Return a title for each group, or "" where the model gives none that is grounded."""
    instruction = prompts.WRITE_TITLE.format(language=drafter.language_name)
    notes = [" ".join(draft.item.text for draft in items) for items in item_groups]
    max_tokens = WRITER_CONFIG.max_title_tokens
    requests = [build_prompt(text, instruction, max_tokens, prompts.TITLE_PREFIX, prompts.PLAIN) for text in notes]
    replies = drafter.model.generate_replies(requests)
    return [_parse_title(drafter, reply, text) for reply, text in zip(replies, notes, strict=True)]


def write_summary(drafter: Drafter, item_groups: Sequence[Sequence[DraftItem]]) -> list[SummaryItem]:
    items = _select_notes(item_groups)
    notes = _format_notes(items)
    instruction = prompts.WRITE_SUMMARY.format(language=drafter.language_name)
    request = build_prompt(notes, instruction, WRITER_CONFIG.max_summary_tokens, template=prompts.NOTES)
    [reply] = drafter.model.generate_replies([request])
    summary = []
    for text in parse_sentences(reply)[:MAX_SUMMARY_SENTENCES]:
        if drafter.passes_checks(text, ItemKind.SUMMARY, notes, prompts.NOTES):
            terms = drafter.extract_terms(text)
            sources = sorted(items, key=lambda draft: -compute_cosine(terms, draft.terms))[:MAX_SUMMARY_EVIDENCE_ITEMS]
            evidence = join_spans(span for draft in sources for span in draft.item.evidence)
            summary.append(SummaryItem(ItemKind.SUMMARY, text, evidence))
    return summary


def _select_notes(item_groups: Sequence[Sequence[DraftItem]]) -> list[DraftItem]:
    """Take each group's first item and decisions, then each group's second item, and so on, while they fit."""
    ranked_items = [
        (0 if draft.item.kind == ItemKind.DECISION else rank, draft)
        for items in item_groups
        for rank, draft in enumerate(items)
    ]
    selected_items = []
    byte_count = 0
    for _, draft in sorted(ranked_items, key=lambda pair: pair[0]):
        byte_count += len(draft.item.text.encode())
        if byte_count <= WRITER_CONFIG.max_notes_bytes:
            selected_items.append(draft)
    return sorted(selected_items, key=lambda draft: draft.sentence_index)


def _format_notes(items: Sequence[DraftItem]) -> str:
    return "\n".join(f"- {draft.item.text}" for draft in items)


def _parse_title(drafter: Drafter, reply: Reply, notes: str) -> str:
    match = _TITLE_PATTERN.match(reply.text)
    title = replace_control_characters(match["title"]) if match else ""
    is_whole = not reply.is_truncated or "\n" in reply.text.strip()
    is_grounded = compute_coverage(drafter.extract_terms(title), drafter.extract_terms(notes)) > 0
    title = title[:1].upper() + title[1:]
    return title if is_whole and is_grounded and not has_invented_number(title, notes, drafter.language) else ""
