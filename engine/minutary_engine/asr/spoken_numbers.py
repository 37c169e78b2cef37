"""Strict parsers from English number words to digits. They return None for any text that is not exactly one number."""

import re

from text_to_num import text2num

DIGIT_WORDS = tuple("zero one two three four five six seven eight nine".split())
SCALE_WORDS = frozenset("hundred thousand million billion trillion".split())
CARDINAL_WORDS = SCALE_WORDS.union(
    DIGIT_WORDS,
    "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty "
    "seventy eighty ninety".split(),
)
_SINGULAR_ORDINAL_WORDS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth fifteenth "
    "sixteenth seventeenth eighteenth nineteenth twentieth thirtieth hundredth thousandth millionth half quarter"
).split()
# With fractions, and the plurals that change the reading of the number before them, as in "nineteen eighties".
ORDINAL_WORDS = frozenset(_SINGULAR_ORDINAL_WORDS).union(
    (f"{word}s" for word in _SINGULAR_ORDINAL_WORDS if word != "second"),
    (f"{word}s" for word in SCALE_WORDS),
    "twenties thirties forties fifties sixties seventies eighties nineties".split(),
)
MIN_GROUPED_VALUE = 10_000  # A smaller number may be a year, so only an amount of money gets a separator.

_DIGITS_PATTERN = re.compile(r"[0-9]+(,[0-9]{3})*(\.[0-9]+)?")


def parse_number(text: str, *, is_amount: bool = False) -> str | None:
    """Return the digits of a whole number or a decimal. Digits are returned as they are."""
    if _DIGITS_PATTERN.fullmatch(text):
        return text
    integer_text, point, fraction_text = text.partition(" point ")
    value = _parse_integer(integer_text)
    fraction_words = ["zero" if word == "oh" else word for word in fraction_text.split()]
    if value is None or not set(fraction_words) <= set(DIGIT_WORDS):
        return None
    digits = f"{value:,}" if is_amount or value >= MIN_GROUPED_VALUE else str(value)
    if not point:
        return digits
    return f"{digits}.{''.join(str(DIGIT_WORDS.index(word)) for word in fraction_words)}"


def parse_clock_time(text: str) -> str | None:
    """Return "4" for "four", and "4:30" for "four thirty"."""
    hour_text, _, minute_text = text.partition(" ")
    hour = _parse_integer(hour_text)
    if hour not in range(1, 13):
        return None
    if not minute_text:
        return str(hour)
    minute = _parse_integer(minute_text.removeprefix("oh "))
    minute_range = range(1, 10) if minute_text.startswith("oh ") else range(10, 60)
    return f"{hour}:{minute:02}" if minute in minute_range else None


def _parse_integer(text: str) -> int | None:
    """text2num alone also accepts "zero five", "hundreds" and a bare "thousand"."""
    text = re.sub(r"^a (?=(hundred|thousand) )", "one ", text)
    text = re.sub(r"\b(thousand|million|billion),(?= )", r"\1", text)
    words = re.split(r" |(?<=ty)-", text)
    if not set(words) <= CARDINAL_WORDS | {"and"} or words[0] in SCALE_WORDS or "zero" in words[:-1]:
        return None
    try:
        return text2num(" ".join(words), "en")
    except ValueError:
        return None
