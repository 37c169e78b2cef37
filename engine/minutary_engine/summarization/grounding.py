"""Checks a written sentence against what was said, without the model."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from text_to_num import alpha2digit

from minutary_engine.summarization.items import TimeSpan
from minutary_engine.summarization.passages import Passage, Sentence
from minutary_engine.summarization.terms import MAX_TERM_WEIGHT, STEM_LENGTH, extract_terms
from minutary_engine.transcript import CJK_PATTERN, Seconds

MAX_EVIDENCE_SENTENCES = 4
MIN_EVIDENCE_SHARE = 0.25  # Of the best sentence's weight, that a further sentence must add.
MAX_EVIDENCE_GAP_SECONDS: Seconds = 5  # Closer spans are joined.
SPELLED_NUMBER_LANGUAGES = ("de", "en", "es", "fr", "it", "nl", "pt")
_NUMBER_PATTERN = re.compile(r"\d{1,3}(?:[,.]\d{3})+(?!\d)|\d+")
_DOTTED_NUMBER_PATTERN = re.compile(r"\d+\.\d\d?\.\d+")  # A version, a date, or a garbled amount.
_CHINESE_NUMBER_PATTERN = re.compile("[零一二两三四五六七八九十百千万]+")
_CHINESE_DIGITS = dict(zip("零一二三四五六七八九两", [*range(10), 2], strict=True))
_CHINESE_UNITS = {"十": 10, "百": 100, "千": 1000}
_LATIN_WORD_PATTERN = re.compile(rf"(?:(?!{CJK_PATTERN.pattern})[^\W\d_])+")


def select_evidence(terms: Mapping[str, float], passage: Passage) -> list[Sentence]:
    """Greedily select the sentences that cover most of `terms`. A term counts less the more sentences have it."""
    counts = Counter(term for sentence in passage for term in sentence.terms)
    remaining_weights = {term: weight / counts[term] ** 0.5 for term, weight in terms.items() if term in counts}
    selected_sentences: list[Sentence] = []
    min_gain = 0.0
    while remaining_weights and len(selected_sentences) < MAX_EVIDENCE_SENTENCES:
        gains = [sum(remaining_weights.get(term, 0) for term in sentence.terms) for sentence in passage]
        if max(gains) < min_gain:
            break
        min_gain = min_gain or max(gains) * MIN_EVIDENCE_SHARE
        best_sentence = passage[gains.index(max(gains))]
        selected_sentences.append(best_sentence)
        for term in best_sentence.terms:
            remaining_weights.pop(term, None)
    return selected_sentences


def join_spans(spans: Iterable[TimeSpan]) -> tuple[TimeSpan, ...]:
    joined_spans: list[TimeSpan] = []
    for span in sorted(spans, key=lambda span: span.start):
        if joined_spans and span.start - joined_spans[-1].end < MAX_EVIDENCE_GAP_SECONDS:
            joined_spans[-1] = TimeSpan(joined_spans[-1].start, max(span.end, joined_spans[-1].end))
        else:
            joined_spans.append(span)
    return tuple(joined_spans)


def has_invented_number(text: str, source_text: str, language: str) -> bool:
    """Compare values, however they are written. One is exempt, because it is also an article and a pronoun."""
    if any(number not in source_text for number in _DOTTED_NUMBER_PATTERN.findall(text)):
        return True
    return bool(_extract_numbers(text, language) - _extract_numbers(source_text, language) - {"", "1"})


def has_invented_name(text: str, source_text: str, language: str) -> bool:
    """Return whether a capitalized word is missing from `source_text`. The first word counts only if it is rare."""
    source_words = [word.casefold() for word in _LATIN_WORD_PATTERN.findall(source_text)]
    source_stems = {word.removesuffix("s")[:STEM_LENGTH] for word in source_words}
    source_letters = "".join(source_words)  # An acronym may have been spelled out.
    for index, word in enumerate(_LATIN_WORD_PATTERN.findall(text)):
        if index == 0 and MAX_TERM_WEIGHT not in extract_terms(word, language).values():
            continue
        is_name = word.isupper() if language == "de" else word[0].isupper()  # German capitalizes every noun.
        spelling = word.casefold().removesuffix("s")
        if is_name and spelling[:STEM_LENGTH] not in source_stems and spelling not in source_letters:
            return True
    return False


def _extract_numbers(text: str, language: str) -> set[str]:
    """Return each number without separators and trailing thousands, so that "48,000" matches "48 thousand"."""
    if language in SPELLED_NUMBER_LANGUAGES:
        text = f"{text} {alpha2digit(text, language, 0)}"
    numbers = _NUMBER_PATTERN.findall(text)
    numbers += [str(_parse_chinese_number(numeral)) for numeral in _CHINESE_NUMBER_PATTERN.findall(text)]
    return {re.sub(r"(?:000)+$", "", re.sub(r"\D", "", number)).lstrip("0") for number in numbers}


def _parse_chinese_number(numeral: str) -> int:
    total = 0
    digits = 0
    for character in numeral:
        if character in _CHINESE_DIGITS:
            digits = digits * 10 + _CHINESE_DIGITS[character]
            continue
        if character in _CHINESE_UNITS:
            total += (digits or 1) * _CHINESE_UNITS[character]
        else:
            total = (total + digits) * 10_000
        digits = 0
    return total + digits
