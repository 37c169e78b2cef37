"""Corrections to a transcript. Each is a `TranscriptEdit`, which lists removed and added segments and is invertible."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from operator import attrgetter

from minutary_engine.transcript import (
    CJK_PATTERN,
    Seconds,
    Segment,
    Word,
    add_word_spacing,
    interpolate_word_times,
    sort_segments,
)

MAX_CORRECTION_WORD_COUNT = 4
_SURROUNDING_PUNCTUATION_PATTERN = re.compile(r"^\W+|[.,;:?!\u3002\uff0c\uff1f\uff01]+$")
_SPACED_SCRIPT_CHARACTER = "[0-9A-Za-z\u00c0-\u1fff]"


@dataclass(frozen=True, slots=True)
class TranscriptEdit:
    """An edit is falsy if it changes nothing."""

    removed: tuple[Segment, ...] = ()
    added: tuple[Segment, ...] = ()

    def __bool__(self) -> bool:
        return self.removed != self.added

    @property
    def inverse(self) -> TranscriptEdit:
        return TranscriptEdit(removed=self.added, added=self.removed)

    def apply_to(self, segments: Sequence[Segment]) -> tuple[Segment, ...]:
        # Indexing by start time avoids comparing or hashing every word of a long transcript.
        removed_by_start: dict[Seconds, list[Segment]] = defaultdict(list)
        for segment in self.removed:
            removed_by_start[segment.start].append(segment)
        kept_segments = []
        for segment in segments:
            if segment in removed_by_start.get(segment.start, ()):
                removed_by_start[segment.start].remove(segment)
            else:
                kept_segments.append(segment)
        return sort_segments([*kept_segments, *self.added])


def combine_edits(edits: Iterable[TranscriptEdit]) -> TranscriptEdit:
    """Return one edit with the effect of `edits`, which must concern different segments."""
    removed: list[Segment] = []
    added: list[Segment] = []
    for edit in edits:
        removed += edit.removed
        added += edit.added
    return TranscriptEdit(tuple(removed), tuple(added))


def retype_segment(segment: Segment, text: str, visible_words: Sequence[Word] | None = None) -> TranscriptEdit:
    """Replace the segment's text. Unchanged words keep their times.

    `visible_words` are the words that the user saw, if fillers were hidden. The hidden words are kept, unless `text`
    is empty.
    """
    old_words = segment.words if visible_words is None else visible_words
    if "".join(add_word_spacing(old_words)) == " ".join(text.split()):
        return TranscriptEdit()
    words = _align_text(old_words, text)
    if words:
        visible_spans = {(word.start, word.end) for word in visible_words or segment.words}
        hidden_words = [word for word in segment.words if (word.start, word.end) not in visible_spans]
        for hidden_word in hidden_words:
            earlier_words = [word for word in words if word.start <= hidden_word.start]
            words.insert(len(earlier_words), hidden_word)
    return TranscriptEdit((segment,), _build_segments((segment.speaker, words)))


def find_corrections(edit: TranscriptEdit) -> list[str]:
    """Return the short phrases that replaced other words."""
    old_words = [word for segment in edit.removed for word in segment.words]
    new_words = [word for segment in edit.added for word in segment.words]
    old_spellings = [word.normalized_text for word in old_words]
    new_spellings = [word.normalized_text for word in new_words]
    matcher = SequenceMatcher(None, old_spellings, new_spellings, autojunk=False)
    phrases = []
    for operation, _, _, new_start, new_end in matcher.get_opcodes():
        if operation == "replace" and new_end - new_start <= MAX_CORRECTION_WORD_COUNT:
            phrase = "".join(add_word_spacing(new_words[new_start:new_end]))
            phrases.append(_SURROUNDING_PUNCTUATION_PATTERN.sub("", phrase))
    return phrases


def reassign_words(
    segment: Segment, speaker: str, start_index: int = 0, end_index: int | None = None
) -> TranscriptEdit:
    """Give `segment.words[start_index:end_index]` to `speaker`."""
    if speaker == segment.speaker:
        return TranscriptEdit()
    if end_index is None:
        end_index = len(segment.words)
    parts = _build_segments(
        (segment.speaker, segment.words[:start_index]),
        (speaker, segment.words[start_index:end_index]),
        (segment.speaker, segment.words[end_index:]),
    )
    return TranscriptEdit((segment,), parts)


def delete_words(segment: Segment, start_index: int, end_index: int) -> TranscriptEdit:
    remaining_words = segment.words[:start_index] + segment.words[end_index:]
    return TranscriptEdit((segment,), _build_segments((segment.speaker, remaining_words)))


def split_segment(segment: Segment, word_index: int) -> TranscriptEdit:
    """Start a new segment at `word_index`."""
    parts = _build_segments(
        (segment.speaker, segment.words[:word_index]),
        (segment.speaker, segment.words[word_index:]),
    )
    return TranscriptEdit((segment,), parts)


def merge_segments(first: Segment, second: Segment) -> TranscriptEdit:
    """Join two segments under the speaker of `first`."""
    words = sorted(first.words + second.words, key=attrgetter("start"))
    return TranscriptEdit((first, second), _build_segments((first.speaker, words)))


def compile_search_pattern(text: str) -> re.Pattern[str]:
    """Match `text` in any case, and at word boundaries where it starts or ends in a script that uses spaces."""
    pattern = re.escape(text)
    if _needs_word_boundary(text[:1]):
        pattern = f"(?<!{_SPACED_SCRIPT_CHARACTER}){pattern}"
    if _needs_word_boundary(text[-1:]):
        pattern = f"{pattern}(?!{_SPACED_SCRIPT_CHARACTER})"
    return re.compile(pattern, re.IGNORECASE)


def replace_text(segments: Iterable[Segment], old_text: str, new_text: str) -> TranscriptEdit:
    """Replace every occurrence of `old_text` with the literal `new_text`."""
    if not old_text:
        return TranscriptEdit()
    pattern = compile_search_pattern(old_text)
    edits = []
    for segment in segments:
        text, match_count = pattern.subn(lambda _match: new_text, segment.text)
        if match_count:
            edits.append(retype_segment(segment, text))
    return combine_edits(edits)


def _needs_word_boundary(character: str) -> bool:
    return character.isalnum() and not CJK_PATTERN.match(character)


def _align_text(words: Sequence[Word], text: str) -> list[Word]:
    """Split `text` into words, and time them by a diff against `words`."""
    old_words = [part for word in words for part in _split_cjk_word(word)]
    new_texts = [word.text for word in interpolate_word_times(text, 0, 0)]
    matcher = SequenceMatcher(None, [word.text for word in old_words], new_texts, autojunk=False)
    aligned_words: list[Word] = []
    for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        source_words = old_words[old_start:old_end]
        target_texts = new_texts[new_start:new_end]
        if operation == "equal":
            aligned_words += source_words
        elif len(source_words) == len(target_texts):
            for word, target_text in zip(source_words, target_texts, strict=True):
                aligned_words.append(Word(target_text, word.start, word.end))
        else:
            start, end = _find_replacement_span(old_words, old_start, old_end)
            aligned_words += interpolate_word_times(" ".join(target_texts), min(start, end), end)
    return aligned_words


def _find_replacement_span(words: Sequence[Word], start_index: int, end_index: int) -> tuple[Seconds, Seconds]:
    """Return the time span of `words[start_index:end_index]` or, for an insertion, of the pause at that index."""
    if start_index < end_index:
        return words[start_index].start, words[end_index - 1].end
    start = words[start_index - 1].end if start_index > 0 else words[0].start
    end = words[start_index].start if start_index < len(words) else start
    return start, end


def _split_cjk_word(word: Word) -> list[Word]:
    """Split a CJK word into characters, as typed text is split. Other words are returned unchanged."""
    parts = interpolate_word_times(word.text, word.start, word.end)
    if len(parts) <= 1:
        return [word]
    return [replace(part, confidence=word.confidence) for part in parts]


def _build_segments(*parts: tuple[str, Sequence[Word]]) -> tuple[Segment, ...]:
    """Return a segment for each (speaker, words) pair that has words."""
    return tuple(Segment(speaker, tuple(words)) for speaker, words in parts if words)
