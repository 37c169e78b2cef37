"""Joins letters that the recognizer wrote apart: "L C D" becomes "LCD"."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from minutary_engine.transcript import TRAILING_PUNCTUATION, Word, merge_words, starts_sentence

MAX_ACRONYM_LETTERS = 4  # More letters may be two acronyms, as in "L C D T V".
# Acronyms that the rules of `_is_acronym` would take for a pronoun, an article, a stutter or a list.
KNOWN_ACRONYMS = frozenset(
    "API ATM BBC CCTV CD CLI EEG FBI GUI HDMI ICU ID IP IPO IQ IR IT IV KPI MRI PPT ROI SSD SSH SSL UI UTI".split()
)

_LETTER_PATTERN = re.compile(r"(?![AI]'?s)[A-Z]('?s)?")


def join_acronyms(words: Sequence[Word]) -> list[Word]:
    """Return one speaker's consecutive `words` with each spelled acronym as one word, over the time of its letters."""
    joined_words: list[Word] = []
    start = 0
    while start < len(words):
        end = _find_letters_end(words, start)
        text = "".join(word.text for word in words[start:end]).rstrip(TRAILING_PUNCTUATION)
        if end - start > 1 and _is_acronym(text.rstrip("'s"), is_sentence_start=starts_sentence(words, start)):
            joined_words.append(merge_words(words[start:end], text))
        else:
            joined_words += words[start:end]
        start = end
    return joined_words


def _find_letters_end(words: Sequence[Word], start: int) -> int:
    """Return the index after the capital letters at `start`, of which only the last has a suffix; else `start + 1`."""
    end = start + 1
    while end < len(words) and _is_bare_letter(words[end - 1]):
        if not _LETTER_PATTERN.fullmatch(words[end].text.rstrip(TRAILING_PUNCTUATION)):
            break
        end += 1
    return end


def _is_bare_letter(word: Word) -> bool:
    return len(word.text) == 1 and word.text in ascii_uppercase


def _is_acronym(letters: str, *, is_sentence_start: bool) -> bool:
    if letters in KNOWN_ACRONYMS:
        return True
    may_include_pronoun = "I" in (letters[0], letters[-1])  # "plan B I think"
    may_include_article = is_sentence_start and letters[0] == "A"  # "A T V is on."
    is_stutter = letters[0] == letters[1]
    is_enumeration = letters in ascii_uppercase  # "options A B C"
    is_too_long = len(letters) > MAX_ACRONYM_LETTERS
    return not (may_include_pronoun or may_include_article or is_stutter or is_enumeration or is_too_long)
