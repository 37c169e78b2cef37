"""What all steps of writing share: the model, the meeting's language, and the checks of a written sentence."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from babel import Locale

from minutary_engine.summarization import prompts
from minutary_engine.summarization.assignments import format_name_pattern
from minutary_engine.summarization.cues import CUES_BY_LANGUAGE
from minutary_engine.summarization.grounding import has_invented_name, has_invented_number
from minutary_engine.summarization.items import ItemKind, SummaryItem
from minutary_engine.summarization.language_model import LanguageModel, Prompt, Reply
from minutary_engine.summarization.passages import Passage, format_passage
from minutary_engine.summarization.terms import compute_coverage, extract_terms
from minutary_engine.text import replace_control_characters

_LIST_MARKER_PATTERN = re.compile(r"^\s*(?:[-*\u2022#]+|\d{1,2}[.)\u3001](?!\d))\s*", re.MULTILINE)
_SENTENCE_BOUNDARY_PATTERN = re.compile(
    r"\n|(?<=[\u3002\uff01\uff1f])|(?<=\.\") (?=[A-Z])"
    r"|(?<=[.!?])(?<!\b(?:Mr|Ms|Dr|St|vs)\.)(?<!Mrs\.)(?<!\.\w\.)(?<!\b\d\.)(?<!\b[123]\d\.) +(?![a-z])"
)
_SENTENCE_ENDINGS = (".", "?", "!", '."', "\u3002", "\uff01", "\uff1f", "\u0964", "\u061f")


@dataclass(frozen=True, slots=True)
class WriterConfig:
    """Limits and thresholds. Probabilities are the model's, for the answer "Yes"."""

    max_points_tokens: int = 140
    max_points_per_passage: int = 4
    max_sentence_tokens: int = 56
    max_title_tokens: int = 16
    max_summary_tokens: int = 120
    max_notes_bytes: int = 3500  # Of items, from which the summary is written.
    min_term_weight: float = 1.0  # A sentence with less names nothing in particular.
    min_small_talk_probability: float = 0.85
    min_reversal_probability: float = 0.75
    max_reaffirmation_probability: float = 0.15
    min_reversal_cosine: float = 0.1
    min_duplicate_cosine: float = 0.6
    min_same_topic_cosine: float = 0.6


@dataclass(frozen=True, slots=True)
class Thresholds:
    """What an item needs in order to be kept."""

    min_term_coverage: float  # The share of its terms' weight that its source has.
    min_entailment: float
    min_confirmation: float = 0  # The probability that a spoken sentence is an outcome of this kind.


WRITER_CONFIG = WriterConfig()
THRESHOLDS_BY_KIND = {
    ItemKind.SUMMARY: Thresholds(min_term_coverage=0.6, min_entailment=0.8),
    ItemKind.POINT: Thresholds(min_term_coverage=0.25, min_entailment=0.7),
    ItemKind.DECISION: Thresholds(min_term_coverage=0.3, min_entailment=0.85, min_confirmation=0.5),
    # The model doubts true statements about the future, and rejects those that say that something is unknown.
    ItemKind.ACTION: Thresholds(min_term_coverage=0.3, min_entailment=0.4, min_confirmation=0.5),
    ItemKind.QUESTION: Thresholds(min_term_coverage=0.5, min_entailment=0, min_confirmation=0.9),
}


@dataclass(frozen=True, slots=True)
class DraftItem:
    """`sentence_index` is the position of the item's main evidence among the meeting's sentences."""

    item: SummaryItem
    sentence_index: int
    terms: Mapping[str, float]


class Drafter:
    """`cues` is None in a language for which there are none."""

    def __init__(self, model: LanguageModel, language: str, sentences: Passage) -> None:
        self.model = model
        self.language = language
        self.language_name = Locale("en").languages.get(language, "the language of the meeting")
        self.cues = CUES_BY_LANGUAGE.get(language)
        self.sentences = sentences
        self.speakers = list(dict.fromkeys(sentence.speaker for sentence in sentences))

    def extract_terms(self, text: str) -> dict[str, float]:
        return extract_terms(text, self.language)

    def ask_question(self, prompt: Prompt) -> float:
        """Return the probability of "Yes"."""
        return self.model.estimate_yes_probabilities([prompt])[0]

    def passes_checks(self, text: str, kind: ItemKind, source_text: str, template: str = prompts.EXCERPT) -> bool:
        """Return whether `text` keeps to the words of `source_text`, and the model finds that it follows from it."""
        thresholds = THRESHOLDS_BY_KIND[kind]
        if (
            compute_coverage(self.extract_terms(text), self.extract_terms(source_text)) < thresholds.min_term_coverage
            or has_invented_number(text, source_text, self.language)
            or has_invented_name(text, self._add_full_names(source_text), self.language)
            or (self.cues and self.cues.unfit_wording.search(text))
        ):
            return False
        prompt = build_prompt(source_text, prompts.IS_ENTAILED.format(text=text), template=template)
        return not thresholds.min_entailment or self.ask_question(prompt) >= thresholds.min_entailment

    def _add_full_names(self, text: str) -> str:
        """Append the full name of each speaker whom `text` mentions, perhaps only by first name."""
        names = [speaker for speaker in self.speakers if re.search(format_name_pattern(speaker, self.speakers), text)]
        return " ".join([text, *names])


def build_prompt(
    source: str | Passage,
    instruction: str,
    max_reply_tokens: int = 1,
    reply_prefix: str = "",
    template: str = prompts.EXCERPT,
) -> Prompt:
    text = source if isinstance(source, str) else format_passage(source)
    user_text = template.format(text=text, instruction=instruction)
    return Prompt(prompts.SYSTEM_TEXT, user_text, max_reply_tokens, reply_prefix)


def parse_sentences(reply: Reply) -> Sequence[str]:
    """Return the whole sentences, without list markers, emphasis, headings and a truncated end."""
    text = _LIST_MARKER_PATTERN.sub("", reply.text.replace("**", ""))
    parts = [replace_control_characters(part).strip() for part in _SENTENCE_BOUNDARY_PATTERN.split(text)]
    if reply.is_truncated:
        parts.pop()  # Even a period may be in the middle of a number.
    return [part for part in parts if part.endswith(_SENTENCE_ENDINGS)]
