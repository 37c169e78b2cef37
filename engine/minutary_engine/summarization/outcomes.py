"""Finds and writes decisions, actions and open questions.

Asked to list these, a small model invents them. So each starts from one spoken sentence, which the model judges and
then restates, seeing only the sentences around it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched

from minutary_engine.summarization import prompts
from minutary_engine.summarization.assignments import find_answer, find_deadline, find_owner, find_subject
from minutary_engine.summarization.cues import Cues
from minutary_engine.summarization.drafting import (
    THRESHOLDS_BY_KIND,
    WRITER_CONFIG,
    Drafter,
    DraftItem,
    build_prompt,
    parse_sentences,
)
from minutary_engine.summarization.grounding import join_spans, select_evidence
from minutary_engine.summarization.items import ItemKind, SummaryItem
from minutary_engine.summarization.language_model import Prompt, Reply
from minutary_engine.summarization.passages import Passage, Sentence, format_passage, select_context

JUDGING_CONTEXT_BYTES = (200, 60)  # Before and after the sentence.
WRITING_CONTEXT_BYTES = (200, 0)
MAX_SHORT_SENTENCE_BYTES = 110
VERB_STEM_LENGTH = 3
MAX_ECHO_DISTANCE = 3  # A bare "Agreed" within this many sentences of an outcome refers to that outcome.


@dataclass(frozen=True, slots=True)
class Candidate:
    kind: ItemKind
    sentence_index: int


def nominate_candidates(drafter: Drafter, passages: Sequence[range]) -> list[Candidate]:
    """Select sentences by their cues. In a language that has none, have the model quote them."""
    if drafter.cues:
        indices = range(passages[0].start, passages[-1].stop)
        return [candidate for index in indices for candidate in _match_cues(drafter.sentences, index, drafter.cues)]
    sentence_lists = [drafter.sentences[indices.start : indices.stop] for indices in passages]
    max_tokens = WRITER_CONFIG.max_points_tokens
    requests = [build_prompt(passage, prompts.QUOTE_OUTCOMES, max_tokens) for passage in sentence_lists]
    quoted_indices = set()
    for indices, passage, reply in zip(passages, sentence_lists, drafter.model.generate_replies(requests), strict=True):
        for line in reply.text.splitlines():
            if evidence := select_evidence(drafter.extract_terms(line), passage):
                quoted_indices.add(indices[passage.index(evidence[0])])
    return [Candidate(kind, index) for index in sorted(quoted_indices) for kind in (ItemKind.DECISION, ItemKind.ACTION)]


def write_outcomes(drafter: Drafter, candidates: Sequence[Candidate]) -> list[DraftItem]:
    """A sentence gives at most one item, of the first kind that the model confirms."""
    confirmed_candidates: dict[int, Candidate] = {}
    for candidate in candidates:
        index = candidate.sentence_index
        follows_outcome = any(index - distance in confirmed_candidates for distance in range(1, MAX_ECHO_DISTANCE + 1))
        is_echo = follows_outcome and sum(drafter.sentences[index].terms.values()) < WRITER_CONFIG.min_term_weight
        if index not in confirmed_candidates and not is_echo and _is_confirmed(drafter, candidate):
            confirmed_candidates[index] = candidate
    outcomes = []
    for batch in batched(confirmed_candidates.values(), drafter.model.batch_size, strict=False):
        replies = drafter.model.generate_replies([_build_writing_prompt(drafter, candidate) for candidate in batch])
        for candidate, reply in zip(batch, replies, strict=True):
            if outcome := _check_outcome(drafter, candidate, reply):
                outcomes.append(outcome)
    return outcomes


def _match_cues(sentences: Passage, index: int, cues: Cues) -> Iterator[Candidate]:
    text = sentences[index].text
    if cues.open_question.search(text):
        if sum(sentences[index].terms.values()) >= WRITER_CONFIG.min_term_weight:
            yield Candidate(ItemKind.QUESTION, index)
        return
    answer = find_answer(sentences, index)
    is_refused = answer and cues.refusal.match(answer.text)
    if is_refused or cues.hedge.search(text) or cues.procedure.search(text):
        return
    if cues.decision.search(text):
        yield Candidate(ItemKind.DECISION, index)
    if sentences[index].terms and any(pattern.search(text) for pattern in (cues.commitment, cues.request, cues.plan)):
        yield Candidate(ItemKind.ACTION, index)


def _is_confirmed(drafter: Drafter, candidate: Candidate) -> bool:
    is_short = _is_short(drafter.sentences[candidate.sentence_index])
    if is_short and _find_candidate_owner(drafter, candidate) and _find_candidate_deadline(drafter, candidate):
        return True
    context = select_context(drafter.sentences, candidate.sentence_index, *JUDGING_CONTEXT_BYTES)
    probability = 1.0
    for question in prompts.IS_OUTCOME[candidate.kind]:
        probability *= drafter.ask_question(build_prompt(context, _quote_sentence(drafter, candidate, question)))
        if probability < THRESHOLDS_BY_KIND[candidate.kind].min_confirmation:
            return False
    return True


def _build_writing_prompt(drafter: Drafter, candidate: Candidate) -> Prompt:
    prefix = _format_reply_prefix(drafter, candidate)
    instruction = prompts.WRITE_OUTCOME[candidate.kind] + prompts.OUTCOME_STYLE.format(language=drafter.language_name)
    if prefix:
        instruction += prompts.BEGIN_WITH.format(prefix=prefix)
    context = select_context(drafter.sentences, candidate.sentence_index, *WRITING_CONTEXT_BYTES)
    instruction = _quote_sentence(drafter, candidate, instruction)
    return build_prompt(context, instruction, WRITER_CONFIG.max_sentence_tokens, prefix)


def _check_outcome(drafter: Drafter, candidate: Candidate, reply: Reply) -> DraftItem | None:
    text = next(iter(parse_sentences(reply)), "")
    sentence = drafter.sentences[candidate.sentence_index]
    owner = _find_candidate_owner(drafter, candidate)
    predicate = text.removeprefix(_format_reply_prefix(drafter, candidate)).strip()
    terms = drafter.extract_terms(predicate)
    if owner and not _is_short(sentence) and predicate[:VERB_STEM_LENGTH] not in _select_clause(drafter, candidate):
        return None  # A long sentence may mention several people's tasks, so the verb must be the spoken one.
    if sum(terms.values()) < WRITER_CONFIG.min_term_weight:
        return None
    subject = find_subject(text, drafter.speakers) or find_subject(predicate, drafter.speakers)
    if candidate.kind == ItemKind.ACTION and subject != owner:
        return None
    context = select_context(drafter.sentences, candidate.sentence_index, *WRITING_CONTEXT_BYTES)
    if sentence.terms and not terms.keys() & sentence.terms.keys() and candidate.kind != ItemKind.DECISION:
        return None  # The model has restated a neighboring sentence.
    if not drafter.passes_checks(text, candidate.kind, format_passage(context)):
        return None
    due = _find_candidate_deadline(drafter, candidate)
    if not _is_short(sentence) and due.casefold() not in text.casefold():
        due = ""
    context_spans = join_spans(part.span for part in select_evidence(terms, context) if part != sentence)
    item = SummaryItem(candidate.kind, text, (sentence.span, *context_spans), owner, due)
    return DraftItem(item, candidate.sentence_index, terms)


def _is_short(sentence: Sentence) -> bool:
    """Return whether `sentence` can be assumed to hold only one task and its date."""
    return len(sentence.text.encode()) <= MAX_SHORT_SENTENCE_BYTES


def _find_candidate_owner(drafter: Drafter, candidate: Candidate) -> str:
    if candidate.kind != ItemKind.ACTION or not drafter.cues:
        return ""
    return find_owner(drafter.sentences, candidate.sentence_index, drafter.speakers, drafter.cues)


def _find_candidate_deadline(drafter: Drafter, candidate: Candidate) -> str:
    if candidate.kind != ItemKind.ACTION or not drafter.cues:
        return ""
    return find_deadline(drafter.sentences[candidate.sentence_index].text, drafter.cues)


def _format_reply_prefix(drafter: Drafter, candidate: Candidate) -> str:
    cues = drafter.cues
    if not cues:
        return ""
    if candidate.kind == ItemKind.ACTION:
        owner = _find_candidate_owner(drafter, candidate)
        if owner:
            return cues.owner_prefix.format(owner)
        text = drafter.sentences[candidate.sentence_index].text
        if cues.request.search(text):
            return cues.request_prefix
        return cues.group_prefix if cues.group_pronoun.search(text) else cues.action_prefix
    return cues.decision_prefix if candidate.kind == ItemKind.DECISION else cues.question_prefix


def _quote_sentence(drafter: Drafter, candidate: Candidate, instruction: str) -> str:
    speaker = drafter.sentences[candidate.sentence_index].speaker
    return prompts.QUOTATION.format(speaker=speaker, text=_select_clause(drafter, candidate), instruction=instruction)


def _select_clause(drafter: Drafter, candidate: Candidate) -> str:
    """Start a long sentence at its commitment, because an earlier clause may be about somebody else's task."""
    sentence = drafter.sentences[candidate.sentence_index]
    commitment = drafter.cues and drafter.cues.commitment.search(sentence.text)
    if commitment and candidate.kind == ItemKind.ACTION and not _is_short(sentence):
        return sentence.text[commitment.start() :]
    return sentence.text
