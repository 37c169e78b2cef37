"""What the user knows about a meeting's words, and the languages that each recognizer supports."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from minutary_engine.errors import ArgumentError, MinutaryError

PARAKEET_LANGUAGES = frozenset("bg cs da de el en es et fi fr hr hu it lt lv mt nl pl pt ro ru sk sl sv uk".split())
LANGUAGES = PARAKEET_LANGUAGES | frozenset(
    "af am ar as az ba be bn bo br bs ca cy eu fa fo gl gu ha haw he hi ht hy id is ja jw ka kk km kn ko la lb ln lo "
    "mg mi mk ml mn mr ms my ne nn no oc pa ps sa sd si sn so sq sr su sw ta te tg th tk tl tr tt ur uz vi yi yo "
    "zh".split()
)
MAX_TERM_COUNT = 5000


class Script(StrEnum):
    """The script in which Chinese is written."""

    SIMPLIFIED = "simplified"
    TRADITIONAL = "traditional"


@dataclass(frozen=True, slots=True)
class Hints:
    """If `language` is None, it is detected throughout the recording. `terms` are names and words to expect."""

    language: str | None = None
    terms: tuple[str, ...] = ()
    script: Script = Script.SIMPLIFIED

    def __post_init__(self) -> None:
        _validate_language(self.language)
        object.__setattr__(self, "terms", _validate_terms(self.terms))
        if self.script not in list(Script):
            raise ArgumentError.for_parameter("script", '"simplified" or "traditional"', self.script)

    @property
    def requires_whisper(self) -> bool:
        """Whether `language` is one that Parakeet does not support."""
        return self.language is not None and self.language not in PARAKEET_LANGUAGES


def _validate_language(language: object) -> None:
    if language is None:
        return
    if not isinstance(language, str):
        raise ArgumentError.for_parameter("language", 'a code such as "en", or None', language)
    if language not in LANGUAGES:
        raise MinutaryError(f"{language} is not a language code that Minutary knows, such as en, de or zh.")


def _validate_terms(terms: object) -> tuple[str, ...]:
    """Return `terms` as a tuple, if it is a collection of strings within the limit."""
    if isinstance(terms, str) or not isinstance(terms, Iterable):
        raise ArgumentError.for_parameter("terms", "a tuple or list of strings", terms)
    term_tuple = tuple(terms)
    if not all(isinstance(term, str) for term in term_tuple):
        raise ArgumentError.for_parameter("terms", "a tuple or list of strings", term_tuple)
    if len(term_tuple) > MAX_TERM_COUNT:
        raise MinutaryError(f"The glossary and the people's names are more than the limit of {MAX_TERM_COUNT} terms.")
    return term_tuple


NO_HINTS = Hints()
