"""Replaces words with glossary terms that resemble them, where the acoustics support that.

Each candidate is rescored whole against the same encoder frames. Biasing the decoder token by token would start terms
that it cannot finish, and so damage ordinary words. The acoustics cannot tell "right" from "Wright", so the more
common the recognized words are, the less a term is favored over them.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from rapidfuzz import fuzz, process

from minutary_engine.arrays import Floats, Span
from minutary_engine.asr.encoder import MARGIN_FRAMES
from minutary_engine.asr.parakeet import Parakeet
from minutary_engine.asr.word_frequencies import detect_language, get_zipf_frequency
from minutary_engine.audio import ENCODER_FRAME_SECONDS
from minutary_engine.transcript import (
    CJK_PATTERN,
    TRAILING_PUNCTUATION,
    Seconds,
    Word,
    interpolate_word_times,
    normalize_word_text,
    starts_sentence,
)

# Substitutions that map spellings with the same pronunciation to the same letters, applied in order.
PHONETIC_RULES = (
    ("ph", "f"),
    ("c(?=[eiy])|z", "s"),
    ("ck?|q", "k"),
    ("x", "ks"),
    ("y|ee|ie", "i"),
    (r"(.)\1", r"\1"),
)


@dataclass(frozen=True, slots=True)
class GlossaryConfig:
    """Similarities are between phonetic keys, in percent. Bonuses are log probabilities for each letter of a term."""

    max_replaced_words: int = 3
    min_similarity_percent: int = 62
    # A candidate may trail the best span for its term, and the best term for its span, by this much.
    span_tolerance_percent: int = 5
    term_tolerance_percent: int = 10
    max_replaceable_confidence: float = 0.995  # A more confident word is replaced only by the same letters.
    min_term_letters: int = 4  # A shorter term resembles too many words.
    base_bonus: float = 0.6
    similarity_bonus: float = 2  # Added in full if the term sounds exactly like a word of low confidence.
    max_bonus_letters: int = 10
    uncertainty_scale: float = 5  # Multiplies one minus a word's confidence, for the similarity bonus.
    # Words with at least this Zipf frequency are ordinary, unless they are written as a name. A term's bonus over them
    # is at most `bonus_per_zipf` for each unit by which the rarest of them is below `max_replaceable_zipf`.
    min_ordinary_zipf: float = 3
    max_replaceable_zipf: float = 4.5
    bonus_per_zipf: float = 3
    max_name_zipf: float = 5.5  # A more frequent word, like "I" or "Right", is no name even with a capital.
    # The first word of a sentence is a name if, in mid-sentence, its capital would have this much more log probability.
    min_name_log_odds: float = 2
    context_words: int = 4  # Given to the predictor.
    left_context_seconds: Seconds = 0.3
    right_context_seconds: Seconds = 0.6


GLOSSARY_CONFIG = GlossaryConfig()


class Glossary:
    def __init__(self, terms: Iterable[str], parakeet: Parakeet) -> None:
        unique_terms = dict.fromkeys(terms)
        self._terms = [term for term in unique_terms if normalize_word_text(term) and not CJK_PATTERN.search(term)]
        self._term_keys = [_compute_phonetic_key(term) for term in self._terms]
        self._parakeet = parakeet

    def apply_terms(self, words: list[Word], encoder_frames: Floats) -> list[Word]:
        """Return `words` after the replacements that have a positive score, best first and without overlaps."""
        if not (self._terms and words):
            return words
        language = detect_language(words)
        scored_candidates = []
        for span, term in self._find_candidates(words):
            scored_candidates.append((self._score_replacement(words, span, term, language, encoder_frames), span, term))

        replacements = [[word] for word in words]
        is_replaced = np.zeros(len(words), bool)
        for score, (start, end), term in sorted(scored_candidates, reverse=True):
            if score > 0 and not is_replaced[start:end].any():
                replacements[start:end] = [[] for _ in range(start, end)]
                replacements[start] = _make_term_words(term, words[start:end])
                is_replaced[start:end] = True
        return [word for replacement in replacements for word in replacement]

    def _find_candidates(self, words: list[Word]) -> list[tuple[Span, str]]:
        """Return the spans of words and the terms that sound alike, unless another pairing is clearly closer."""
        config = GLOSSARY_CONFIG
        spans: list[Span] = []
        span_keys = []
        for start in range(len(words)):
            for end in range(start + 1, min(start + config.max_replaced_words, len(words)) + 1):
                spans.append((start, end))
                span_keys.append(_compute_phonetic_key("".join(word.text for word in words[start:end])))
        similarities = process.cdist(  # [spans, terms]
            span_keys, self._term_keys, scorer=fuzz.ratio, score_cutoff=config.min_similarity_percent
        )
        candidates = []
        for span_index, term_index in zip(*np.nonzero(similarities), strict=True):
            start, end = spans[span_index]
            overlapping_spans = [index for index, other in enumerate(spans) if other[0] < end and other[1] > start]
            threshold = max(
                similarities[overlapping_spans, term_index].max() - config.span_tolerance_percent,
                similarities[span_index].max() - config.term_tolerance_percent,
            )
            if similarities[span_index, term_index] >= threshold:
                candidates.append((spans[span_index], self._terms[term_index]))
        return candidates

    def _score_replacement(
        self, words: list[Word], span: Span, term: str, language: str, encoder_frames: Floats
    ) -> float:
        """Return the log-likelihood ratio of `term` to the words in `span`, plus the term's bonus."""
        config = GLOSSARY_CONFIG
        start, end = span
        replaced_words = words[start:end]
        recognized_text = " ".join(word.text for word in replaced_words)
        term_letters = normalize_word_text(term)
        if recognized_text.rstrip(TRAILING_PUNCTUATION) == term:
            return np.inf  # No other term may take these words.
        is_plural_or_possessive = normalize_word_text(recognized_text) == f"{term_letters}s"
        if is_plural_or_possessive or any(word.ends_sentence for word in replaced_words[:-1]):
            return 0
        if normalize_word_text(recognized_text) == term_letters:
            return np.inf if self._compute_max_bonus(words, span, language) == np.inf else 0
        confidence = min(word.confidence for word in replaced_words)
        if len(term_letters) < config.min_term_letters or confidence > config.max_replaceable_confidence:
            return 0
        max_bonus = self._compute_max_bonus(words, span, language)
        if max_bonus <= 0:
            return 0

        # The model capitalizes what it takes for a name, and then spells it with other tokens.
        matching_case_form = term.capitalize() if recognized_text[0].isupper() else term.lower()
        term_texts = [_append_punctuation(form, replaced_words) for form in dict.fromkeys([term, matching_case_form])]
        context = " ".join(word.text for word in words[max(start - config.context_words, 0) : start])
        recognized_score, *term_scores = self._parakeet.compute_log_likelihoods(
            encoder_frames[_locate_rescoring_frames(words, span)], context, [recognized_text, *term_texts]
        )

        similarity_percent = fuzz.ratio(_compute_phonetic_key(recognized_text), _compute_phonetic_key(term))
        similarity = (similarity_percent - config.min_similarity_percent) / (100 - config.min_similarity_percent)
        uncertainty = min(config.uncertainty_scale * (1 - confidence), 1)
        letter_bonus = config.base_bonus + config.similarity_bonus * similarity**2 * uncertainty
        bonus = letter_bonus * min(len(term_letters), config.max_bonus_letters)
        return max(term_scores) - recognized_score + min(bonus, max_bonus)

    def _compute_max_bonus(self, words: list[Word], span: Span, language: str) -> float:
        """Return the most that a term is favored over the words in `span`: infinity unless they are all ordinary."""
        config = GLOSSARY_CONFIG
        zipf = min(get_zipf_frequency(word, language) for word in words[slice(*span)])
        if zipf < config.min_ordinary_zipf or any(self._is_name(words, index, language) for index in range(*span)):
            return np.inf
        return config.bonus_per_zipf * (config.max_replaceable_zipf - zipf)

    def _is_name(self, words: list[Word], index: int, language: str) -> bool:
        """Return whether the recognizer took a word for a name. In German, a capital is no evidence."""
        text = words[index].text.rstrip(TRAILING_PUNCTUATION)
        is_function_word = get_zipf_frequency(words[index], language) > GLOSSARY_CONFIG.max_name_zipf
        if language == "de" or is_function_word or not text[:1].isupper():
            return False
        if not starts_sentence(words, index):
            return True
        capital_prior, lowercase_prior = (
            self._parakeet.compute_log_prior("and", form) for form in (text, text.lower())
        )
        return language == "en" and capital_prior - lowercase_prior > GLOSSARY_CONFIG.min_name_log_odds


def _locate_rescoring_frames(words: list[Word], span: Span) -> slice:
    """Return the encoder frames of the words in `span`, with context that stops at the neighboring words."""
    start, end = span
    previous_word_end = words[start - 1].end if start > 0 else 0
    next_word_start = words[end].start if end < len(words) else np.inf
    context_start = max(previous_word_end, words[start].start - GLOSSARY_CONFIG.left_context_seconds)
    context_end = min(next_word_start, words[end - 1].end + GLOSSARY_CONFIG.right_context_seconds)
    first_frame = _convert_to_padded_frame(context_start)
    return slice(
        min(first_frame, _convert_to_padded_frame(words[start].start)),
        max(_convert_to_padded_frame(context_end), first_frame + 1),
    )


def _convert_to_padded_frame(time: Seconds) -> int:
    return MARGIN_FRAMES + round(time / ENCODER_FRAME_SECONDS)


def _make_term_words(term: str, replaced_words: list[Word]) -> list[Word]:
    """Return the words of `term`, with the time span and the lowest confidence of `replaced_words`."""
    text = _append_punctuation(term, replaced_words)
    confidence = min(word.confidence for word in replaced_words)
    term_words = interpolate_word_times(text, replaced_words[0].start, replaced_words[-1].end)
    return [replace(word, confidence=confidence) for word in term_words]


def _append_punctuation(term: str, replaced_words: list[Word]) -> str:
    """Return `term` with the punctuation that ends `replaced_words`."""
    return term + re.sub(r"^.*\w", "", replaced_words[-1].text)


def _compute_phonetic_key(text: str) -> str:
    key = normalize_word_text(text)
    for pattern, replacement in PHONETIC_RULES:
        key = re.sub(pattern, replacement, key)
    return key
