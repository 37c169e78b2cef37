"""Inverse text normalization of English numbers: "fifteen percent" becomes "15%".

Digits are for numbers above ten, decimals, amounts, percentages, clock times and days of a month. Adjacent number words
form one expression, which is rewritten whole or not at all: "twelve fifty" and "two or three hundred" have several
readings, so they stay as they were spoken.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from text_to_num import alpha2digit

from minutary_engine.asr.spoken_numbers import (
    CARDINAL_WORDS,
    ORDINAL_WORDS,
    SCALE_WORDS,
    parse_clock_time,
    parse_number,
)
from minutary_engine.transcript import TRAILING_PUNCTUATION, Seconds, Word, merge_words, starts_sentence

CURRENCY_SYMBOLS = {"dollar": "$", "euro": "€"}  # "Pounds" may be a weight.
MONTH_NAMES = frozenset("January February March April May June July August September October November December".split())
RANGE_WORDS = frozenset({"to", "or", "and"})
# These continue an expression if another number follows them.
LINKING_WORDS = RANGE_WORDS | {"a", "point", "oh", "uh", "um", "er", "per"}

_UNIT_PATTERN = re.compile(r"(?i:percents?|cent|dollars?|euros?|[ap]\.m|pm)|AM")
_QUANTITY_PATTERN = re.compile(
    # The scale stays a word in "two million", but not in "one billion two hundred million".
    r"(?P<number>.*(?:illion|thousand).*illion|.+?)(?: (?P<scale>million|billion|trillion))?"
    r"(?: (?:(?P<percent>percents?|per cent)|(?P<currency>(?i:dollar|euro))s?|(?P<meridiem>(?i:[ap]\.m|pm)|AM)|cent))?"
)


@dataclass(frozen=True, slots=True)
class NumberConfig:
    max_spelled_value: int = 10  # Up to this, a whole number without a unit stays a word.
    max_pause_seconds: Seconds = 0.6  # Words with a longer pause between them may be two numbers.


NUMBER_CONFIG = NumberConfig()


def format_numbers(words: Sequence[Word]) -> list[Word]:
    """Return one speaker's consecutive `words` with their numbers in digits, over the time of the spoken words."""
    formatted_words: list[Word] = []
    start = 0
    while start < len(words):
        end = _find_expression_end(words, start)
        formatted_words += _format_expression(words, start, end) or words[start:end]
        start = end
    return formatted_words


def _get_bare_text(word: Word) -> str:
    return word.text.strip(f"{TRAILING_PUNCTUATION}(\u201c")


def _is_numeric(word: Word) -> bool:
    """Also true of "twenty-first", "five-year" and "$5", which affect the reading of the number before them."""
    first_part = _get_bare_text(word).lower().partition("-")[0]
    return first_part in CARDINAL_WORDS or first_part in ORDINAL_WORDS or any(map(str.isdigit, first_part))


def _find_expression_end(words: Sequence[Word], start: int) -> int:
    """Return the index after the number words, links and units that begin at `start`; else `start + 1`."""
    end = start + 1
    has_article = words[start].text in ("a", "A") and end < len(words) and words[end].text in ("hundred", "thousand")
    if not has_article and (not _is_numeric(words[start]) or _get_bare_text(words[start]).lower() in ORDINAL_WORDS):
        return end
    for index in range(start + 1, len(words)):
        previous_word = words[index - 1]
        # A comma is no boundary between spelled numbers: "two million, four hundred", "fifteen, twenty thousand".
        is_complete = any(map(str.isdigit, previous_word.text)) or _UNIT_PATTERN.fullmatch(
            _get_bare_text(previous_word)
        )
        if previous_word.ends_sentence or (is_complete and previous_word.text.endswith(",")):
            break
        text = _get_bare_text(words[index])
        if _is_numeric(words[index]) or _UNIT_PATTERN.fullmatch(text):
            end = index + 1
        elif text.lower() not in LINKING_WORDS:
            break
    return end


def _format_expression(words: Sequence[Word], start: int, end: int) -> list[Word] | None:
    """Return the replacement for `words[start:end]`, or None if it has no certain reading."""
    expression = list(words[start:end])
    previous_text = words[start - 1].text if start else ""
    if previous_text in MONTH_NAMES and (day := _format_day_of_month(expression)):
        return [day]
    if not _is_numeric(expression[0]) and len(expression) == 1:
        return None
    if starts_sentence(words, start):
        expression[0] = replace(expression[0], text=expression[0].text.lower())
    operands, range_words = _split_range(expression)
    next_text = _get_bare_text(words[end]) if end < len(words) else ""
    if _is_ambiguous(previous_text.lower(), operands, next_text):
        return None

    has_unit = [bool(_UNIT_PATTERN.fullmatch(_get_bare_text(operand[-1]))) for operand in operands]
    formatted_words: list[Word] = []
    for index, operand in enumerate(operands):
        # "5 to 10 dollars" keeps its word, since "5 to $10" would leave the first number without a unit.
        quantity = _format_quantity(operand, needs_digits=any(has_unit[index:]), allows_symbol=all(has_unit[:index]))
        if quantity is None:
            return None
        formatted_words += quantity + range_words[index : index + 1]
    if formatted_words[0].text == expression[0].text:
        formatted_words[0] = words[start]  # Still a word, so it keeps its capital.
    return formatted_words


def _format_day_of_month(expression: Sequence[Word]) -> Word | None:
    text = " ".join(word.text for word in expression).rstrip(TRAILING_PUNCTUATION)
    day = alpha2digit(text, "en", threshold=0)
    # Without punctuation after them, "first" and "second" may begin the next clause.
    is_ambiguous = expression[-1].text in ("first", "second") and len(expression) == 1
    if is_ambiguous or not re.fullmatch(r"([12]?\d|3[01])(st|nd|rd|th)", day):
        return None
    return merge_words(expression, day)


def _split_range(expression: Sequence[Word]) -> tuple[list[list[Word]], list[Word]]:
    """Return the operands of "two to three" or "five or six", and the words between them."""
    operands = [[expression[0]]]
    range_words = []
    for previous_word, word in pairwise(expression):
        is_inside_number = word.text == "and" and _get_bare_text(previous_word) in SCALE_WORDS
        if word.text in RANGE_WORDS and not is_inside_number:
            range_words.append(word)
            operands.append([])
        else:
            operands[-1].append(word)
    return operands, range_words


def _is_ambiguous(previous_text: str, operands: Sequence[Sequence[Word]], next_text: str) -> bool:
    operand_texts = [[_get_bare_text(word) for word in operand] for operand in operands]
    first_texts = operand_texts[0]
    return (
        not all(operands)
        or previous_text == "point"  # "point five percent"
        or (previous_text == "at" and first_texts[:2] == ["one", "point"])  # "at one point two people left"
        or (previous_text == "between" and len(operands) == 1)  # "between one hundred and two thousand"
        or operand_texts[-1][-2:] == ["and", "one"]  # "two hundred and one of them is broken"
        # "fifty euro cents", "twenty dollar bills"
        or (operands[-1][-1].text.lower() in CURRENCY_SYMBOLS and next_text.endswith("s"))
        # "two or three hundred"
        or any(SCALE_WORDS.intersection(later) - set(earlier) for earlier, later in pairwise(operand_texts))
        or any(
            word.start - previous_word.end > NUMBER_CONFIG.max_pause_seconds and _is_numeric(word)
            for operand in operands
            for previous_word, word in pairwise(operand)
        )
    )


def _format_quantity(words: list[Word], *, needs_digits: bool, allows_symbol: bool) -> list[Word] | None:
    """Format a number with its optional scale word and unit. Return None if `words` are anything else."""
    match = _QUANTITY_PATTERN.fullmatch(" ".join(word.text for word in words).rstrip(TRAILING_PUNCTUATION))
    if match is None:
        return None
    currency_symbol = CURRENCY_SYMBOLS[match["currency"].lower()] if match["currency"] and allows_symbol else ""
    if match["meridiem"]:
        digits = parse_clock_time(match["number"])
    else:
        number_text = match["number"].removeprefix(currency_symbol)  # Parakeet can write "$135 dollars".
        digits = parse_number(number_text, is_amount=bool(match["currency"]))
    if digits is None:
        return None
    if not (needs_digits or match["scale"]) and digits.isdigit() and int(digits) <= NUMBER_CONFIG.max_spelled_value:
        return words

    number_word_count = len(match["number"].split())
    formatted_words = [merge_words(words[:number_word_count], currency_symbol + digits), *words[number_word_count:]]
    if match["percent"] or currency_symbol:  # The symbol replaces the unit's words.
        last_index = 1 if match["scale"] else 0
        text = formatted_words[last_index].text + ("%" if match["percent"] else "")
        formatted_words[last_index:] = [merge_words(formatted_words[last_index:], text)]
    return formatted_words
