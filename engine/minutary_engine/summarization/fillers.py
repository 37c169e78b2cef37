"""Removes filler words, such as "um" and "uh", from the text that is shown, quoted and exported.

Most fillers are also words: "um" in German and Portuguese, "er" in Danish, "mm" as a unit or an answer. A candidate is
therefore removed only if its segment's language and its context both identify it as a filler.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

from minutary_engine.summarization.marker_words import count_marker_words
from minutary_engine.transcript import CJK_PATTERN, Segment, Transcript, Word, sort_segments

# The name of the matching group is the candidate's type. "mm" is never a candidate, and neither is a quoted word.
_CANDIDATE_PATTERN = re.compile(
    r"(?:(?P<uh>[Uu]+h+m*|[Ee]r+m+)|(?P<um>[Uu]+m+)|(?P<er>[Ee]r+)|(?P<hmm>[Hh]m{2,}|[Mm]m{2,})|(?P<chinese>[呃嗯]+))"
    r"[,.;:?!\u2026\u2014\u3001\u3002\uff0c\uff1f\uff01]*"
)
# The parts of answers and exclamations that are written as two words, such as "uh huh", "uh oh" and "mm hmm".
_INTERJECTION_PATTERN = re.compile(r"(?:uh (?:huh|oh)|u?mm? (?:hum|hmm+))")
_CHINESE_WORD_PATTERN = re.compile("打呃|呃[逆人钱錢]|嗯哼")
_FIRST_PERSON_PATTERN = re.compile(r"I\b")
_PAUSE_PUNCTUATION = (",", "\u2026", "\u2014")
_OTHER_HAN_LANGUAGES = ("ja", "yue")


@dataclass(frozen=True, slots=True)
class FillerConfig:
    """How much context decides whether a candidate is a filler."""

    neighbor_segment_count: int = 2  # On each side of a segment that has no marker words.
    context_word_count: int = 6  # On each side of a candidate, within its sentence.
    min_english_marker_count: int = 2  # For a segment to be English in a meeting that is not.


FILLER_CONFIG = FillerConfig()


def remove_transcript_fillers(transcript: Transcript) -> Transcript:
    segments = []
    for index, segment in enumerate(transcript.segments):
        if words := remove_segment_fillers(transcript, index):
            segments.append(Segment(segment.speaker, words))
    return replace(transcript, segments=sort_segments(segments))


def remove_segment_fillers(transcript: Transcript, segment_index: int) -> tuple[Word, ...]:
    """Return the words of `transcript.segments[segment_index]` that are not fillers."""
    words = transcript.segments[segment_index].words
    if not any(map(_CANDIDATE_PATTERN.fullmatch, map(attrgetter("text"), words))):
        return words
    return remove_filler_words(words, _detect_segment_language(transcript, segment_index))


def remove_filler_words(words: tuple[Word, ...], language: str | None) -> tuple[Word, ...]:
    """A filler's capital moves to the next word, and its period to the previous word."""
    kept_words: list[Word] = []
    capitalize_next = False
    for index, word in enumerate(words):
        candidate = _CANDIDATE_PATTERN.fullmatch(word.text)
        if not candidate or not _is_filler(words, index, candidate.lastgroup, language):
            if capitalize_next and word.text.islower():
                word = replace(word, text=word.text.capitalize())
            kept_words.append(word)
            capitalize_next = False
        elif not kept_words or kept_words[-1].ends_sentence:
            capitalize_next = capitalize_next or word.text[0].isupper()
        elif word.ends_sentence:
            previous_word = kept_words[-1]
            kept_words[-1] = replace(previous_word, text=previous_word.text.rstrip(",\uff0c") + word.text[-1])
    return tuple(kept_words)


def _detect_segment_language(transcript: Transcript, segment_index: int) -> str | None:
    """Return "en", "zh", or None for any other or an uncertain language.

    The segment's own marker words decide. If it has none, those of its neighbors and the meeting's language do.
    """
    words = transcript.segments[segment_index].words
    counts = count_marker_words(words)
    min_english_count = FILLER_CONFIG.min_english_marker_count
    if counts.english < min_english_count and CJK_PATTERN.search("".join(word.text for word in words)):
        return None if transcript.language in _OTHER_HAN_LANGUAGES else "zh"
    if transcript.language == "en":
        min_english_count = 1
    if counts.english >= counts.foreign + min_english_count:
        return "en"
    if counts.foreign or transcript.language not in ("en", None):
        return None
    first_index = max(segment_index - FILLER_CONFIG.neighbor_segment_count, 0)
    neighbors = transcript.segments[first_index : segment_index + FILLER_CONFIG.neighbor_segment_count + 1]
    neighbor_counts = [count_marker_words(neighbor.words) for neighbor in neighbors]
    if any(count.foreign > count.english for count in neighbor_counts):
        return None
    if transcript.language == "en" or any(count.english >= min_english_count for count in neighbor_counts):
        return "en"
    return None


def _is_filler(words: Sequence[Word], index: int, candidate_type: str | None, language: str | None) -> bool:
    if language != ("zh" if candidate_type == "chinese" else "en"):
        return False
    words_before, words_after = _get_sentence_context(words, index)
    word = words[index]
    if candidate_type == "chinese":
        return _is_chinese_filler(word, words_before, words_after)
    if _is_part_of_interjection(word, words_before, words_after):
        return False
    match candidate_type:
        case "hmm":  # As a whole sentence, it is an answer or a question.
            return bool(words_before or words_after)
        case "er":  # "err" is a verb, and "er" is a word in many languages, so only a pause on both sides counts.
            follows_pause = not words_before or words_before[-1].text.endswith(_PAUSE_PUNCTUATION)
            is_parenthetical = follows_pause and word.text.endswith(_PAUSE_PUNCTUATION)
            return is_parenthetical and not count_marker_words([*words_before, *words_after]).foreign
        case "um":
            return not _is_name_or_unit(word, words_before, words_after) and _has_english_context(
                word, [*words_before, *words_after]
            )
        case _:
            return True


def _get_sentence_context(words: Sequence[Word], index: int) -> tuple[Sequence[Word], Sequence[Word]]:
    """Return the nearest words of the same sentence before and after `words[index]`."""
    min_index = max(index - FILLER_CONFIG.context_word_count, 0)
    max_index = min(index + FILLER_CONFIG.context_word_count, len(words) - 1)
    first_index = index
    while first_index > min_index and not words[first_index - 1].ends_sentence:
        first_index -= 1
    last_index = index
    while last_index < max_index and not words[last_index].ends_sentence:
        last_index += 1
    return words[first_index:index], words[index + 1 : last_index + 1]


def _is_chinese_filler(word: Word, words_before: Sequence[Word], words_after: Sequence[Word]) -> bool:
    if "嗯" in word.text and not words_before and not words_after:  # As a whole sentence, it means yes.
        return False
    text_before = words_before[-1].text[-1:] if words_before else ""
    text_after = words_after[0].text[:1] if words_after else ""
    return not _CHINESE_WORD_PATTERN.search(text_before + word.text + text_after)


def _is_part_of_interjection(word: Word, words_before: Sequence[Word], words_after: Sequence[Word]) -> bool:
    if words_before and _INTERJECTION_PATTERN.fullmatch(f"{words_before[-1].text.lower()} {word.normalized_text}"):
        return True
    if not words_after:
        return False
    return bool(_INTERJECTION_PATTERN.fullmatch(f"{word.text.lower()} {words_after[0].normalized_text}"))


def _is_name_or_unit(word: Word, words_before: Sequence[Word], words_after: Sequence[Word]) -> bool:
    """Detect "Umm Al Quwain", "Professor Um" and "5 um", which stands for micrometers."""
    previous_text = words_before[-1].text if words_before else ""
    if previous_text[-1:].isdigit():
        return True
    if not word.text[0].isupper():
        return False
    if previous_text.istitle() and previous_text.isalpha():
        return True
    next_text = words_after[0].text if words_after else ""
    return word.text.isalpha() and next_text.istitle() and not _FIRST_PERSON_PATTERN.match(next_text)


def _has_english_context(word: Word, context_words: Sequence[Word]) -> bool:
    """A segment can change language, so "um" needs an English word nearby, or else a pause, and no foreign word."""
    counts = count_marker_words(context_words)
    if counts.foreign:
        return False
    return counts.english > 0 or not context_words or word.text.endswith(_PAUSE_PUNCTUATION)
