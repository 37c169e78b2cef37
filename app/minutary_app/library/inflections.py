"""The inflected forms of an English word. Queries are expanded with them, so the index stays exact."""

import re

from Stemmer import Stemmer

_WORD_PATTERN = re.compile("[a-z]{3,30}")
_REMOVED_SUFFIXES = (("ie[sd]", "y"), ("s", ""), ("es|ed|ing", ""), ("ed|ing", "e"), (r"(?<=(.))\1(?:ed|ing)", ""))


def list_inflections(word: str) -> list[str]:
    """Return the other regular plural and verb forms of `word`, which is in lower case. Some are not real words.

    Snowball's stemmer rejects the candidates that are different words, such as "hoping" for "hop".
    """
    if not _WORD_PATTERN.fullmatch(word):
        return []
    stemmer = Stemmer("english")  # An instance is not thread-safe.
    stem = stemmer.stemWord(word)
    base_forms = {re.sub(f"(?:{suffix})$", replacement, word) for suffix, replacement in _REMOVED_SUFFIXES}
    candidates = set()
    for base_form in base_forms:
        if base_form and stemmer.stemWord(base_form) == stem:
            roots = (base_form, base_form.removesuffix("e"), base_form + base_form[-1], re.sub("y$", "i", base_form))
            candidates |= {base_form, f"{base_form}s"}
            candidates |= {root + suffix for root in roots for suffix in ("es", "ed", "ing")}
    return sorted(candidate for candidate in candidates - {word} if stemmer.stemWord(candidate) == stem)
