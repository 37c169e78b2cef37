"""The normalization that the full-text index, its queries and the location of a match share.

`segments.searchable` stores the result of `build_index_text`. A change to it needs a migration that indexes again.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

from text_to_num import alpha2digit

from minutary_engine.transcript import CJK_PATTERN

# The index's tokenizer keeps private-use characters, so they can stand for what it would discard.
_VARIANT_SEPARATOR = " \ue000 "
_SYMBOL_TOKENS = str.maketrans({"+": " \ue001 ", "#": " \ue002 "})

# What Unicode does not decompose, and characters that join the parts of a word or a number.
_CHARACTER_REPLACEMENTS = {
    "æ": "ae",
    "ð": "d",
    "đ": "d",
    "ħ": "h",
    "\u0131": "i",  # Dotless i.
    "ł": "l",
    "ø": "o",
    "œ": "oe",
    "þ": "th",
    "\u0451": "\u0435",  # Russian is usually written without the diaeresis. Other Cyrillic marks distinguish letters.
    "著": "着",  # Taiwan writes both as the first.
    "\u02bc": "'",
    "\u2019": "'",
    "\u200b": " ",  # Zero-width space.
    "\u200c": "-",  # Zero-width non-joiner.
    "\u2010": "-",
}
# The accents of Latin and Greek, the optional vowel points of Hebrew and Arabic, tatweel, and variation selectors.
_OPTIONAL_MARK_PATTERN = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f\u0670\ufe00-\ufe0f\U000e0100-\U000e01ef]"
)
# CJK, Thai, Lao, Myanmar and Khmer are written without spaces, and Korean attaches particles and compounds.
_UNSPACED_CHARACTER_PATTERN = re.compile(
    f"{CJK_PATTERN.pattern}|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\uac00-\ud7a3]"
)

# The patterns below apply to folded text, in which every non-ASCII character belongs to a token.
_TOKEN_PATTERN = re.compile("[a-z0-9\x80-\U0010ffff]+")
_SYMBOL_SUFFIX_PATTERN = re.compile(r"[+#](?<=[a-z].)(?:\+|(?!\w))")  # As in C++, C# and A+.
# A hyphen next to a letter, a period in an acronym, or a separator of thousands.
_WORD_JOINER_PATTERN = re.compile(r"-(?:(?<=[^\W\d]-)(?=\w)|(?<=\w-)(?=[^\W\d]))|\.(?<=\b[a-z]\.)(?=[a-z]\b)")
_GROUPED_NUMBER_PATTERN = re.compile(r"[1-9](?<![\w.,].)\d{0,2}(?:,\d\d)*([,.' ])\d{3}(?:\1\d{3})*(?!\d)")
# The words for the symbols around a number. They apply before folding, which discards the symbols.
_AMOUNT_PATTERN = re.compile(r"([$€£])(\d+(?:[.,]\d+)*(?: [mb]illion)?)")
_CURRENCY_WORDS = {"$": "dollars", "€": "euros", "£": "pounds"}
_PERCENT_PATTERN = re.compile(r"(?<=\d) ?%| per cent\b")
# What `alpha2digit` makes of "2.5 million".
_SCALED_NUMBER_PATTERN = re.compile(r"\b(\d{1,3}(?:\.\d{1,6})?) (1000000(?:000)?)\b")
# Whatever may be hidden as a filler in some language and context.
_FILLER_PATTERN = re.compile(r"(?<![\w'-])(?:u+h+m*|u+m+|e+r+m*|[hm]mm+|[呃嗯])(?![\w'-])")


def build_index_text(text: str) -> str:
    """Return the spelling variants of `text`, each with and without fillers.

    A phrase matches within one variant, so it is found whether or not it includes a filler or a hyphen, and whether
    its numbers are digits or words.
    """
    variants = _list_spelling_variants(text)
    if _FILLER_PATTERN.search(variants[0]):
        variants += [_FILLER_PATTERN.sub("", variant) for variant in variants]
    return _VARIANT_SEPARATOR.join(variants)


def tokenize_search_term(term: str) -> list[list[str]]:
    """Return the token sequences of which the index must contain one for `term` to match."""
    token_lists = map(split_tokens, _list_spelling_variants(term))
    return [tokens for tokens in token_lists if tokens]


def split_tokens(normalized_text: str) -> list[str]:
    """Split as the index's tokenizer does."""
    return _TOKEN_PATTERN.findall(normalized_text)


def _list_spelling_variants(text: str) -> list[str]:
    """Return the folded text, and those of two more forms that differ from it.

    In one, "e-mail" and "1,500" are one token each. In the other, "$15" and "fifteen dollars" are "15 dollars".
    """
    folded_text = _fold_text(text)
    unjoined_texts = dict.fromkeys([folded_text, _convert_numbers_to_digits(text)])
    return list(dict.fromkeys([folded_text, *map(_join_compounds, unjoined_texts)]))


def _join_compounds(folded_text: str) -> str:
    return _GROUPED_NUMBER_PATTERN.sub(_join_digit_groups, _WORD_JOINER_PATTERN.sub("", folded_text))


def _convert_numbers_to_digits(text: str) -> str:
    """Return `text` folded, with English numbers in digits and their units in words.

    Other languages would give false matches: "to" is a number in Danish, and "once" in Spanish.
    """
    text = _AMOUNT_PATTERN.sub(lambda amount: f"{amount[2]} {_CURRENCY_WORDS[amount[1]]}", text)
    folded_text = _fold_text(_PERCENT_PATTERN.sub(" percent", text))
    return _SCALED_NUMBER_PATTERN.sub(_expand_scale, alpha2digit(folded_text, "en", threshold=0))


def _expand_scale(number: re.Match[str]) -> str:
    return str(round(float(number[1]) * int(number[2])))


def _replace_symbols(symbols: re.Match[str]) -> str:
    return symbols[0].translate(_SYMBOL_TOKENS)


def _join_digit_groups(number: re.Match[str]) -> str:
    return "".join(filter(str.isdigit, number[0]))


def _fold_text(text: str) -> str:
    folded_text = text.lower() if text.isascii() else "".join(map(_fold_character, unicodedata.normalize("NFKC", text)))
    return _SYMBOL_SUFFIX_PATTERN.sub(_replace_symbols, folded_text)


@cache
def _fold_character(character: str) -> str:
    """Remove case, accents and the difference between the Chinese scripts.

    The result does not depend on context, so that a part of a text folds to a part of the folded text. Each character
    of an unspaced script becomes a token, so that any sequence of them can be found as a phrase.
    """
    folded_text = character.casefold()
    if not unicodedata.name(character, "").startswith("CYRILLIC"):
        unmarked_text = _OPTIONAL_MARK_PATTERN.sub("", unicodedata.normalize("NFD", folded_text))
        folded_text = unicodedata.normalize("NFC", unmarked_text)
    folded_text = _CHARACTER_REPLACEMENTS.get(folded_text, folded_text)
    category = unicodedata.category(character)
    if folded_text.isascii():
        return folded_text
    if category == "Cf":  # Invisible, like the soft hyphen.
        return ""
    if category[0] not in "LMN":
        return ";"
    if category == "Nd":
        return str(unicodedata.digit(character))
    if unicodedata.name(character, "").startswith("CJK"):
        folded_text = _load_chinese_simplifier()(folded_text)
    if _UNSPACED_CHARACTER_PATTERN.match(character):
        return f" {folded_text} "
    return folded_text


@cache
def _load_chinese_simplifier() -> Callable[[str], str]:
    from opencc import OpenCC  # Only Chinese text needs it.

    simplify: Callable[[str], str] = OpenCC("t2s").convert
    return simplify
