"""Finds the speakers' names in the text of a drafted item, so that the text can follow a renaming."""

import re
from collections import Counter
from collections.abc import Mapping

from minutary_app.minutes.owners import OTHER_VERSION_SUFFIX
from minutary_engine.transcript import is_speaker_label

MIN_NAME_LENGTH = 2  # A speaker called "A" or "I" cannot be told from the word.
_LABEL_PREFIX_PATTERN = "(?i:speaker|sprecher|sprecherin|[发發]言[人者]|[说說][话話][人者])"  # Models translate labels.
_WORD_CHARACTER_PATTERN = "[^\\W\u2e80-\u9fff]"  # Chinese has no spaces, so its characters do not continue a name.


def find_mentions[Key](text: str, names: Mapping[Key, str]) -> dict[str, Key]:
    """Return the key in `names` of each name or label that `text` mentions, by its spelling in `text`.

    A name that several speakers have is ambiguous, and is left out.
    """
    name_counts = Counter(names.values())
    mentions = {}
    for key, name in names.items():
        if name_counts[name] == 1 and len(name) >= MIN_NAME_LENGTH:
            for spelling in re.findall(_match_whole_words(_build_name_pattern(name)), text):
                mentions[spelling] = key
    return mentions


def replace_mentions(text: str, names_by_spelling: Mapping[str, str]) -> str:
    """Replace each spelling that no longer denotes its name. All are replaced at once, so names can be swapped."""
    if not names_by_spelling:
        return text

    def get_replacement(match: re.Match[str]) -> str:
        name = names_by_spelling[match[0]]
        return match[0] if re.fullmatch(_build_name_pattern(name), match[0]) else name

    spellings = sorted(names_by_spelling, key=len, reverse=True)  # "Ann Lee" takes precedence over "Ann".
    return re.sub(_match_whole_words("|".join(map(re.escape, spellings))), get_replacement, text)


def _build_name_pattern(name: str) -> str:
    if is_speaker_label(name):
        return f"{_LABEL_PREFIX_PATTERN} ?{name.split()[-1]}"
    return re.escape(name)


def _match_whole_words(pattern: str) -> str:
    return f"(?<!{_WORD_CHARACTER_PATTERN})(?:{pattern})(?!{_WORD_CHARACTER_PATTERN}|{OTHER_VERSION_SUFFIX})"
