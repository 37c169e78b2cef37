"""Takes speakers from "Name: text", as Zoom and SRT files give them. Ordinary sentences contain colons too."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from minutary_app.importers.cues import Cue
from minutary_app.library.names import make_name_key
from minutary_engine.transcript import CJK_PATTERN

# Broadcast captions mark a new speaker with ">>" or a dash, and WhisperX puts the name in brackets.
_PREFIX_PATTERN = re.compile(
    r"(?:>>+ ?|- ?)?(?:\[(?P<bracketed_name>[^\]\n]{1,100})\]|(?P<name>[^:\uff1a?!\n]{1,100}?))"
    r" ?(?::\s+|\uff1a\s*)(?P<text>\S.*)",
    re.DOTALL,
)
# Pronouns, an employer and the like, which people append to their display names.
_NAME_SUFFIX_PATTERN = re.compile(r"(?<=.)(?:[(\[|@\uff08]| [-/\u2013\u2014] ).*")
_HEADING_PATTERN = re.compile(
    r"(?:action(?: item| point)?|agenda(?: item)?|answer|conclusion|correction|deadline|decision|example|fyi|goal"
    r"|important|issue|item|motion|next(?: step)?|note|option|point|problem|ps|question|reason|reminder|result|status"
    r"|step|subject|summary|task|to[ -]?do|topic|update|warning|first|second|third|finally|remember"
    r"|achtung|aufgabe|beispiel|beschluss|frage|hinweis|attention|exemple|remarque|ejemplo|nota|pregunta"
    r"|注意|[备備][注註]|[决決][定议議]|[结結][论論]|[问問][题題]|例如|比如|待[办辦])s?(?: \d+)?"
)
_CLAUSE_WORDS = frozenset("am are is was were be it that this we you they say says said have has at to".split())
_NAME_PARTICLES = frozenset("al bin da de del della den der di dos du el la le ten ter van von y zu".split())
_SENTENCE_END_PATTERN = re.compile(r"[.?!\u2026\u3002\uff1f\uff01]\W*$")


@dataclass(frozen=True, slots=True)
class SpeakerPrefixConfig:
    """When the text before a colon counts as a speaker's name. Word counts exclude suffixes such as "(she/her)"."""

    max_display_name_words: int = 6  # In a file that names the speaker of most cues.
    max_proper_name_words: int = 4  # In any other file.
    max_proper_name_cjk_characters: int = 4
    # If more of the named cues repeat the name of the cue before, the file does not name only changes of speaker.
    max_repeated_name_fraction: float = 0.2
    min_wrapped_line_characters: int = 30  # The line after such a line may continue its sentence.


SPEAKER_PREFIX_CONFIG = SpeakerPrefixConfig()


@dataclass(frozen=True, slots=True)
class _Prefix:
    """`name` may be a speaker's. `key` is equal for all its spellings, and `text` is what follows the colon."""

    name: str
    key: str
    text: str


def extract_speaker_prefixes(cues: Sequence[Cue]) -> list[Cue]:
    """Move the names from the text to `speaker`.

    Some files name only changes of speaker, so a cue without a name continues the previous one. Zoom names every cue
    whose speaker it knows, so there a cue without a name has no speaker, unless it completes a sentence.
    """
    prefixes = [_parse_prefix(cue.text) for cue in cues]
    name_keys = _select_name_keys(prefixes)
    cue_keys = [prefix.key if prefix and prefix.key in name_keys else None for prefix in prefixes]
    names_every_cue = _is_every_cue_named(cue_keys)
    attributed_cues: list[Cue] = []
    for cue in cues:
        for speaker, text in _split_at_names(cue.text, name_keys):
            if not speaker and attributed_cues:
                previous_cue = attributed_cues[-1]
                if not names_every_cue or _continues_sentence(previous_cue.text, text):
                    speaker = previous_cue.speaker
            attributed_cues.append(cue._replace(speaker=speaker, text=text))
    return attributed_cues


def _parse_prefix(text: str) -> _Prefix | None:
    match = _PREFIX_PATTERN.fullmatch(text)
    if not match:
        return None
    name = match["bracketed_name"] or match["name"]
    key = make_name_key(name)
    if _HEADING_PATTERN.fullmatch(key):
        return None
    return _Prefix(name, key, match["text"])


def _select_name_keys(cue_prefixes: Sequence[_Prefix | None]) -> set[str]:
    """Return the keys of the prefixes that are names. The fewer cues have a prefix, the more evidence is required."""
    prefixes = [prefix for prefix in cue_prefixes if prefix]
    key_counts = Counter(prefix.key for prefix in prefixes)
    recurring_keys = {key for key, count in key_counts.items() if count > 1}
    distinct_prefixes = {prefix.name: prefix for prefix in prefixes}.values()
    display_keys = recurring_keys | {prefix.key for prefix in distinct_prefixes if _is_display_name(prefix.name)}
    proper_keys = {prefix.key for prefix in distinct_prefixes if _is_proper_name(prefix.name)}
    display_count = sum(key_counts[key] for key in display_keys)
    # A turn starts with a capital, while the text after an ordinary colon seldom does.
    turn_keys = {prefix.key for prefix in prefixes if not prefix.text[0].islower()}
    probable_count = sum(key_counts[key] for key in (proper_keys & turn_keys) | recurring_keys)
    if display_count == len(cue_prefixes) or probable_count > len(cue_prefixes) / 2:
        return display_keys | proper_keys
    name_keys = proper_keys & (recurring_keys | turn_keys)
    first_prefix = cue_prefixes[0]
    starts_with_name = first_prefix is not None and first_prefix.key in name_keys
    if name_keys & recurring_keys or (starts_with_name and len(name_keys) > 1):
        return name_keys
    return set()


def _is_display_name(name: str) -> bool:
    """Accept whatever a participant or a device may be called, such as "ann's iPad", but not a clause."""
    words = _NAME_SUFFIX_PATTERN.sub("", name).split()
    return len(words) <= SPEAKER_PREFIX_CONFIG.max_display_name_words and _CLAUSE_WORDS.isdisjoint(words)


def _is_proper_name(name: str) -> bool:
    config = SPEAKER_PREFIX_CONFIG
    bare_name = _NAME_SUFFIX_PATTERN.sub("", name)
    words = [word for word in bare_name.split() if word not in _NAME_PARTICLES]
    return (
        0 < len(words) <= config.max_proper_name_words
        and words[0][0].isalpha()
        and not any(word.islower() for word in words)
        and len(CJK_PATTERN.findall(bare_name)) <= config.max_proper_name_cjk_characters
    )


def _is_every_cue_named(cue_keys: Sequence[str | None]) -> bool:
    """Return whether the file's convention is to name every cue. `cue_keys` has None for a cue without a name."""
    named_count = len(cue_keys) - cue_keys.count(None)
    repeated_count = sum(1 for key, next_key in pairwise(cue_keys) if key and key == next_key)
    if named_count > len(cue_keys) / 2:
        return True
    return repeated_count > named_count * SPEAKER_PREFIX_CONFIG.max_repeated_name_fraction


def _split_at_names(text: str, name_keys: set[str]) -> Iterator[tuple[str, str]]:
    """Yield the name and the text of each turn in one cue. The first may have no name."""
    first_prefix = _parse_prefix(text)
    previous_line = text.partition("\n")[0]
    speaker = ""
    if first_prefix and first_prefix.key in name_keys:
        speaker = first_prefix.name
        text = first_prefix.text
    first_line, *other_lines = text.split("\n")
    turn_lines = [first_line]
    for line in other_lines:
        prefix = _parse_prefix(line)
        if prefix and name_keys and _starts_turn(previous_line, line, prefix, name_keys):
            yield speaker, "\n".join(turn_lines)
            speaker = prefix.name
            turn_lines = [prefix.text]
        else:
            turn_lines.append(line)
        previous_line = line
    yield speaker, "\n".join(turn_lines)


def _starts_turn(previous_line: str, line: str, prefix: _Prefix, name_keys: set[str]) -> bool:
    """Decide for a `line` within a cue. Line wrapping can also put a name and a colon at the start of one."""
    if line.startswith(("-", ">>")):
        return prefix.key in name_keys or _is_proper_name(prefix.name)
    is_full = len(previous_line) >= SPEAKER_PREFIX_CONFIG.min_wrapped_line_characters
    is_wrapped = is_full and not _SENTENCE_END_PATTERN.search(previous_line)
    return prefix.key in name_keys and not is_wrapped


def _continues_sentence(previous_text: str, text: str) -> bool:
    return text[0].islower() and not _SENTENCE_END_PATTERN.search(previous_text)
