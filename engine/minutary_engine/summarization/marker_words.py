"""Frequent words that distinguish English from the languages in which an English filler is a word."""

from collections.abc import Iterable
from typing import NamedTuple

from minutary_engine.transcript import Word

# Words that are also frequent in German or Portuguese, such as "a", "in", "so" and "was", are omitted.
ENGLISH_MARKER_WORDS = frozenset(
    """about actually and any anyway are at basically be because been but by can can't could did didn't does doesn't
    don't from get going good got had has have he here how i i'd i'll i'm i've if is isn't it it's its just know let's
    like maybe mean more much my need not now of on one or other our out really right see she should some something
    sorry than thanks that that's the their them then there there's these they they're thing things think this those to
    two up very we we'll we're we've well were what when where which who why with would yeah yes you you're
    your""".split()
)
# German, Portuguese, Danish and Norwegian, Dutch, and Icelandic. English words are omitted.
FOREIGN_MARKER_WORDS = frozenset(
    """aber acht auch auf aus bei bis bitte das dass dem der des diese doch drei du ein eine einen es etwa euch geht
    gibt ging haben halb ich ihr ist ja jetzt kann kommt mich mit morgen nach nein neun nicht noch nur oder prozent sagt
    schon sechs sich sie sieben sind steigt uhr und uns vier von wie wir wird zehn zu zum zwei
    ainda aqui com como da de dois dos ela ele em essa esse este eu falta foi isso mais mas muito na nos ou para por
    porque pouco que quero se sim tem temos tenho uma vai vamos
    af av det en enig fra han har hun hvad hvor ikke jeg jo kan med meget nok og om skal som til vi vil
    dat dit een geen het hij ik maar niet nog ook voor wat wij zijn
    ekki hann sem""".split()
)
_PUNCTUATION = '.,;:?!"()\u2026\u2014\u201c\u201d'


class MarkerCounts(NamedTuple):
    english: int
    foreign: int


def count_marker_words(words: Iterable[Word]) -> MarkerCounts:
    """A word with a letter outside ASCII also counts as foreign."""
    english_count = 0
    foreign_count = 0
    for word in words:
        spelling = word.text.strip(_PUNCTUATION).lower().replace("\u2019", "'")
        if spelling in ENGLISH_MARKER_WORDS:
            english_count += 1
        elif spelling in FOREIGN_MARKER_WORDS or (spelling.isalpha() and not spelling.isascii()):
            foreign_count += 1
    return MarkerCounts(english_count, foreign_count)
