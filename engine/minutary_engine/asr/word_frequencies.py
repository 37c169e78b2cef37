"""How common a word is in general text, from wordfreq's lists of the words that occur at least once in a million.

Frequencies are on the Zipf scale: the base-10 logarithm of a word's occurrences in a billion words.
"""

from collections.abc import Sequence
from functools import cache
from itertools import chain, islice

from minutary_engine.hints import PARAKEET_LANGUAGES
from minutary_engine.transcript import TRAILING_PUNCTUATION, Word

MAX_ZIPF = 9  # Of a word that would be the whole text.
UNLISTED_ZIPF = 2  # The lists end at 3.
DETECTION_WORD_COUNT = 500  # A language is recognized by this many of its most frequent words.
WORDFREQ_ALIASES = {"hr": "sh"}  # wordfreq lists Croatian under Serbo-Croatian.


def detect_language(words: Sequence[Word]) -> str:
    """Return the wordfreq language whose most frequent words cover most of `words`; English if none covers more."""
    keys = [_make_key(word) for word in words]
    vocabularies = _load_detection_vocabularies()
    return max(
        vocabularies, key=lambda language: (sum(key in vocabularies[language] for key in keys), language == "en")
    )


def get_zipf_frequency(word: Word, language: str) -> float:
    """Return the higher of the word's frequencies in `language` and in English, which every language borrows from."""
    word_lists = [_load_zipf_frequencies(language), _load_zipf_frequencies("en")]
    parts = _make_key(word).split("-")  # The lists have no hyphenated words.
    return min(max(word_list.get(part, UNLISTED_ZIPF) for word_list in word_lists) for part in parts)


def _make_key(word: Word) -> str:
    return word.text.strip(TRAILING_PUNCTUATION).casefold()


@cache
def _list_word_list_paths() -> dict[str, str]:
    import wordfreq  # Slow to import, and needed only with a glossary.

    languages = {WORDFREQ_ALIASES.get(language, language) for language in PARAKEET_LANGUAGES}
    paths_by_language = wordfreq.available_languages("small")
    return {language: paths_by_language[language] for language in sorted(languages & paths_by_language.keys())}


def _read_word_list(language: str) -> list[list[str]]:
    """Return the words at each hundredth of a Zipf unit below `MAX_ZIPF`, without wordfreq's caching."""
    from wordfreq import read_cBpack

    return read_cBpack(_list_word_list_paths()[language])


@cache
def _load_detection_vocabularies() -> dict[str, frozenset[str]]:
    return {
        language: frozenset(islice(chain.from_iterable(_read_word_list(language)), DETECTION_WORD_COUNT))
        for language in _list_word_list_paths()
    }


@cache
def _load_zipf_frequencies(language: str) -> dict[str, float]:
    return {word: MAX_ZIPF - index / 100 for index, words in enumerate(_read_word_list(language)) for word in words}
