"""Writes the main points of passages."""

import re
from collections.abc import Sequence

from minutary_engine.summarization import prompts
from minutary_engine.summarization.assignments import find_subject, format_name_pattern
from minutary_engine.summarization.drafting import WRITER_CONFIG, Drafter, DraftItem, build_prompt, parse_sentences
from minutary_engine.summarization.grounding import join_spans, select_evidence
from minutary_engine.summarization.items import ItemKind, SummaryItem
from minutary_engine.summarization.passages import Passage, format_passage

_CLAUSE_START_PATTERN = re.compile(r"(?:^|[,;\uff0c] ?(?:(?:and|but|while|with|und|aber) )?)$")


def write_points(drafter: Drafter, passages: Sequence[range]) -> list[DraftItem]:
    """Write about all `passages` in one batch, and check each sentence while its passage is still cached."""
    instruction = prompts.WRITE_POINTS.format(language=drafter.language_name)
    requests = [
        build_prompt(drafter.sentences[indices.start : indices.stop], instruction, WRITER_CONFIG.max_points_tokens)
        for indices in passages
    ]
    points = []
    for indices, reply in zip(passages, drafter.model.generate_replies(requests), strict=True):
        texts = parse_sentences(reply)[: WRITER_CONFIG.max_points_per_passage]
        if len(drafter.sentences) > len(indices) and _is_small_talk(drafter, indices):
            texts = texts[:1]  # The first sentence says what the passage was about.
        for text in texts:
            if point := _check_point(drafter, text, indices):
                points.append(point)
    return points


def _is_small_talk(drafter: Drafter, indices: range) -> bool:
    prompt = build_prompt(drafter.sentences[indices.start : indices.stop], prompts.IS_SMALL_TALK)
    return drafter.ask_question(prompt) >= WRITER_CONFIG.min_small_talk_probability


def _check_point(drafter: Drafter, text: str, indices: range) -> DraftItem | None:
    passage = drafter.sentences[indices.start : indices.stop]
    terms = drafter.extract_terms(text)
    evidence = select_evidence(terms, passage)
    if not evidence or not _is_attribution_right(drafter, text, evidence):
        return None
    kind = ItemKind.POINT
    cues = drafter.cues
    if cues and cues.agreement_claim.search(text) and not find_subject(text, drafter.speakers):
        if not any(cues.decision.search(sentence.text) for sentence in passage):
            return None
        kind = ItemKind.DECISION
    if cues and cues.unnamed_subject and (subject := cues.unnamed_subject.match(text)):
        has_one_speaker = kind == ItemKind.POINT and len({sentence.speaker for sentence in evidence}) == 1
        text = (evidence[0].speaker if has_one_speaker else cues.group_subject) + text[subject.end() :]
    if not drafter.passes_checks(text, kind, format_passage(passage)):
        return None
    item = SummaryItem(kind, text, join_spans(sentence.span for sentence in evidence))
    return DraftItem(item, indices[passage.index(evidence[0])], terms)


def _is_attribution_right(drafter: Drafter, text: str, evidence: Passage) -> bool:
    """A speaker whom `text` names must be named in the evidence, or else be a subject who speaks in it.

    The model confuses who speaks with who is spoken to, so speaking is no evidence for a name in any other position.
    """
    for speaker in drafter.speakers:
        pattern = re.compile(format_name_pattern(speaker, drafter.speakers))
        if any(pattern.search(sentence.text) for sentence in evidence):
            continue
        for match in pattern.finditer(text):
            sources = evidence[:1] if match.start() == 0 else evidence
            is_subject = _CLAUSE_START_PATTERN.search(text, 0, match.start())
            if not is_subject or all(sentence.speaker != speaker for sentence in sources):
                return False
    return True
