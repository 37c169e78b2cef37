"""Weighted content words, by which a written sentence is matched to what was said."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from math import hypot

from wordfreq import available_languages, zipf_frequency

from minutary_engine.transcript import CJK_PATTERN

STEM_LENGTH = 5  # Inflections of a word mostly share this many letters.
STOP_WORD_ZIPF = 5.7  # About 200 English words are more frequent than this, and have no weight.
MAX_TERM_WEIGHT = 2.5
UNKNOWN_TERM_WEIGHT = 1.0
_TOKEN_PATTERN = re.compile(rf"(?P<cjk>(?:(?=\w){CJK_PATTERN.pattern})+)|(?:(?!{CJK_PATTERN.pattern})[\w'\u2019])+")


def extract_terms(text: str, language: str) -> dict[str, float]:
    """Return each word's stem, weighted by the word's rarity. Text without spaces gives pairs of characters."""
    weights: dict[str, float] = {}
    for match in _TOKEN_PATTERN.finditer(text.casefold()):
        token = match[0]
        if match["cjk"]:
            weights |= {token[index : index + 2]: UNKNOWN_TERM_WEIGHT for index in range(len(token) - 1)}
        elif weight := _compute_weight(token, language):
            weights[token.removesuffix("s")[:STEM_LENGTH]] = weight
    return weights


def compute_cosine(first: Mapping[str, float], second: Mapping[str, float]) -> float:
    dot_product = sum(weight * second.get(term, 0) for term, weight in first.items())
    return dot_product and dot_product / (hypot(*first.values()) * hypot(*second.values()))


def compute_coverage(terms: Mapping[str, float], source_terms: Mapping[str, float]) -> float:
    """Return the share of the weight of `terms` that also occurs in `source_terms`."""
    covered_weight = sum(weight for term, weight in terms.items() if term in source_terms)
    return covered_weight and covered_weight / sum(terms.values())


@lru_cache(maxsize=50_000)
def _compute_weight(word: str, language: str) -> float:
    if language not in _list_tokenizable_languages():
        return UNKNOWN_TERM_WEIGHT
    return min(max(STOP_WORD_ZIPF - zipf_frequency(word, language, wordlist="small"), 0), MAX_TERM_WEIGHT)


@cache
def _list_tokenizable_languages() -> frozenset[str]:
    return frozenset(available_languages("small")) - {"ja", "ko", "zh"}  # Those need optional tokenizers.
