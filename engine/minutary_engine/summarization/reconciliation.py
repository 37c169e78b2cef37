"""Removes items that the rest of the meeting reverses or repeats."""

from collections.abc import Sequence

from minutary_engine.summarization import prompts
from minutary_engine.summarization.drafting import WRITER_CONFIG, Drafter, DraftItem, build_prompt
from minutary_engine.summarization.items import ItemKind
from minutary_engine.summarization.passages import Passage, select_context, sum_terms
from minutary_engine.summarization.terms import compute_cosine

REVERSAL_CONTEXT_BYTES = (200, 100)  # Before and after the sentence.
REVERSIBLE_KINDS = (ItemKind.DECISION, ItemKind.ACTION)
MIN_REVERSAL_DISTANCE = 1  # In sentences.
MAX_CHECKS_PER_ITEM = 2  # Keeps the number of prompts linear in the length of the meeting.


def remove_reversed_items(drafter: Drafter, items: Sequence[DraftItem]) -> list[DraftItem]:
    """Test each decision and action against the later decisions and reversal cues that share most of its terms."""
    indices = {draft.sentence_index for draft in items if draft.item.kind == ItemKind.DECISION}
    if cues := drafter.cues:
        indices |= {index for index, sentence in enumerate(drafter.sentences) if cues.reversal.search(sentence.text)}
    contexts = {index: select_context(drafter.sentences, index, *REVERSAL_CONTEXT_BYTES) for index in sorted(indices)}
    terms_by_index = {index: sum_terms(context) for index, context in contexts.items()}

    def is_reversed(draft: DraftItem) -> bool:
        later_indices = [index for index in contexts if index > draft.sentence_index + MIN_REVERSAL_DISTANCE]
        cosines = {index: compute_cosine(draft.terms, terms_by_index[index]) for index in later_indices}
        return any(
            _is_abandoned(drafter, draft.item.text, contexts[index])
            for index in sorted(cosines, key=lambda index: -cosines[index])[:MAX_CHECKS_PER_ITEM]
            if cosines[index] >= WRITER_CONFIG.min_reversal_cosine
        )

    return [draft for draft in items if draft.item.kind not in REVERSIBLE_KINDS or not is_reversed(draft)]


def remove_duplicates(items: Sequence[DraftItem]) -> list[DraftItem]:
    """Of similar items keep the one with the highest priority. Different owners keep their own."""
    kept_items: list[DraftItem] = []
    for draft in sorted(items, key=_compute_priority):
        if not any(_is_duplicate(draft, kept_item) for kept_item in kept_items):
            kept_items.append(draft)
    return [draft for draft in items if draft in kept_items]


def _is_abandoned(drafter: Drafter, text: str, context: Passage) -> bool:
    """The model also calls the replacement of a plan abandoned, so `context` must not entail `text` either."""
    config = WRITER_CONFIG
    if (
        drafter.ask_question(build_prompt(context, prompts.IS_ABANDONED.format(text=text)))
        < config.min_reversal_probability
    ):
        return False
    entailment_probability = drafter.ask_question(build_prompt(context, prompts.IS_ENTAILED.format(text=text)))
    return entailment_probability <= config.max_reaffirmation_probability


def _compute_priority(draft: DraftItem) -> tuple[bool, bool, int]:
    """Sort first an item with an owner, then any other outcome, and among equals the later one."""
    return not draft.item.owner, draft.item.kind == ItemKind.POINT, -draft.sentence_index


def _is_duplicate(draft: DraftItem, other: DraftItem) -> bool:
    has_own_owner = draft.item.owner not in ("", other.item.owner)
    return not has_own_owner and compute_cosine(draft.terms, other.terms) >= WRITER_CONFIG.min_duplicate_cosine
