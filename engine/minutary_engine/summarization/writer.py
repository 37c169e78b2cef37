"""Writes the minutes of a transcript: tidy, divide, write and check each passage, reconcile, title, summarize."""

from collections.abc import Sequence
from itertools import batched

from minutary_engine.progress import Progress, ignore_progress
from minutary_engine.summarization.drafting import WRITER_CONFIG, Drafter, DraftItem
from minutary_engine.summarization.items import ItemKind, SummaryItem, TimeSpan
from minutary_engine.summarization.language_model import LanguageModel
from minutary_engine.summarization.outcomes import nominate_candidates, write_outcomes
from minutary_engine.summarization.overview import write_summary, write_titles
from minutary_engine.summarization.passages import extract_sentences, split_into_passages
from minutary_engine.summarization.points import write_points
from minutary_engine.summarization.reconciliation import remove_duplicates, remove_reversed_items
from minutary_engine.summarization.terms import compute_cosine
from minutary_engine.transcript import Transcript

PROGRESS_TASK = "Writing the minutes"
FINAL_STEPS_SHARE = 0.2  # The time of the steps after the last passage, relative to that of all passages.
LANGUAGE_SAMPLE_SEGMENTS = 200


def write_minutes(
    transcript: Transcript, model: LanguageModel, progress: Progress = ignore_progress
) -> list[SummaryItem]:
    """Return the summary, and then each topic followed by its items. The speakers of `transcript` are shown names."""
    language = detect_language(transcript)
    drafter = Drafter(model, language, extract_sentences(transcript, language))
    passages = split_into_passages(drafter.sentences)
    total = len(drafter.sentences) * (1 + FINAL_STEPS_SHARE)
    items: list[DraftItem] = []
    for batch in batched(passages, model.batch_size, strict=False):
        progress(PROGRESS_TASK, batch[0].start, total)
        items += write_points(drafter, batch)
        progress(PROGRESS_TASK, (batch[0].start + 2 * batch[-1].stop) / 3, total)
        items += write_outcomes(drafter, nominate_candidates(drafter, batch))
    progress(PROGRESS_TASK, len(drafter.sentences), total)
    items = remove_duplicates(remove_reversed_items(drafter, items))
    groups = {indices: [draft for draft in items if draft.sentence_index in indices] for indices in passages}
    groups = {indices: group for indices, group in groups.items() if group}
    if not groups:
        return []
    titles = write_titles(drafter, list(groups.values()))
    return write_summary(drafter, list(groups.values())) + _arrange_topics(drafter, groups, titles)


def detect_language(transcript: Transcript) -> str:
    """Return the language that the transcript states, or else that of a sample of its text."""
    if transcript.language:
        return transcript.language
    import py3langid  # Slow to import, and needed only for imported transcripts.

    stride = len(transcript.segments) // LANGUAGE_SAMPLE_SEGMENTS + 1
    return str(py3langid.classify(" ".join(segment.text for segment in transcript.segments[::stride]))[0])


def _arrange_topics(drafter: Drafter, groups: dict[range, list[DraftItem]], titles: Sequence[str]) -> list[SummaryItem]:
    """A passage continues the previous topic if its title is similar or missing."""
    topics: list[tuple[str, list[range]]] = []
    for indices, title in zip(groups, titles, strict=True):
        previous_terms = drafter.extract_terms(topics[-1][0]) if topics else {}
        is_similar = compute_cosine(drafter.extract_terms(title), previous_terms) >= WRITER_CONFIG.min_same_topic_cosine
        if topics and (is_similar or not title):
            topics[-1][1].append(indices)
        else:
            topics.append((title, [indices]))
    items = []
    for title, passages in topics:
        start = drafter.sentences[passages[0].start].span.start
        end = drafter.sentences[passages[-1][-1]].span.end
        if title:
            items.append(SummaryItem(ItemKind.TOPIC, title, (TimeSpan(start, end),)))
        topic_items = [draft.item for indices in passages for draft in groups[indices]]
        items += sorted(topic_items, key=lambda item: item.kind != ItemKind.POINT)
    return items
