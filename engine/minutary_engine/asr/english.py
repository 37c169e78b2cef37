"""Distinguishes English text from other languages by its most common words."""

from collections.abc import Sequence

from minutary_engine.transcript import Word

COMMON_ENGLISH_WORDS = frozenset(
    "the and to of you that it we this what have be with are they not but would there think just going its our your "
    "he she his her for at about yeah".split()
)
MIN_COMMON_WORD_FRACTION = 0.12


def is_english(words: Sequence[Word]) -> bool:
    common_word_count = sum(word.normalized_text in COMMON_ENGLISH_WORDS for word in words)
    return common_word_count > MIN_COMMON_WORD_FRACTION * len(words)
