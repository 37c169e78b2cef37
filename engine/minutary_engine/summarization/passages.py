"""Tidies a transcript, and divides it into passages that fit one prompt each.

Boundaries are chosen from left to right and from nearby text alone, so a correction leaves other passages unchanged.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise
from operator import attrgetter

from minutary_engine.summarization.fillers import remove_transcript_fillers
from minutary_engine.summarization.items import TimeSpan
from minutary_engine.summarization.terms import compute_cosine, extract_terms
from minutary_engine.summarization.utterances import MAX_UTTERANCE_WORDS, split_into_sentences
from minutary_engine.text import replace_control_characters
from minutary_engine.transcript import Seconds, Segment, Transcript, Word

_BACKCHANNEL_PATTERN = re.compile(r"(?:[mhu]|yeah|yep|yes|ok|okay|kay|right|alright|oh|ah|so|well|cool|ja|嗯|对|對)*")
_DIGIT_WORDS = frozenset("oh zero one two three four five six seven eight nine twenty fifty".split())


@dataclass(frozen=True, slots=True)
class PassageConfig:
    """Sizes are in UTF-8 bytes, which follow the number of tokens in all scripts better than words do."""

    min_bytes: int = 3200
    max_bytes: int = 5200
    cohesion_sentence_count: int = 15  # Compared on each side of a candidate boundary.
    mid_turn_penalty: float = 0.03  # Added to the cohesion of a boundary inside a speaker's turn.
    max_repetition_words: int = 3
    max_interruption_seconds: Seconds = 3
    max_answer_overlap_seconds: Seconds = 1.5
    max_answer_delay_seconds: Seconds = 4


PASSAGE_CONFIG = PassageConfig()


@dataclass(frozen=True, slots=True)
class Sentence:
    speaker: str
    text: str
    span: TimeSpan
    terms: dict[str, float]


type Passage = Sequence[Sentence]


def build_sentence(segment: Segment, language: str) -> Sentence:
    text = replace_control_characters(segment.text).replace("\u2019", "'")
    span = TimeSpan(segment.start, segment.end)
    return Sentence(replace_control_characters(segment.speaker), text, span, extract_terms(text, language))


def format_passage(passage: Passage) -> str:
    """Return a line for each turn."""
    turns = groupby(passage, attrgetter("speaker"))
    return "\n".join(f"{speaker}: {' '.join(sentence.text for sentence in turn)}" for speaker, turn in turns)


def extract_sentences(transcript: Transcript, language: str) -> list[Sentence]:
    """Return the sentences without fillers, stutters, and backchannels that answer no question."""
    sentences: list[Sentence] = []
    for segment in _join_interrupted_segments(remove_transcript_fillers(transcript).segments):
        for part in split_into_sentences(Segment(segment.speaker, tuple(_remove_repetitions(segment.words)))):
            sentence = build_sentence(part, language)
            is_backchannel = _BACKCHANNEL_PATTERN.fullmatch("".join(word.normalized_text for word in part.words))
            if not is_backchannel or (sentences and _is_answer(sentence, sentences[-1])):
                sentences.append(sentence)
    return sentences


def split_into_passages(sentences: Sequence[Sentence]) -> list[range]:
    """Return the sentence indices of each passage, which ends where the vocabulary changes most, as TextTiling does."""
    config = PASSAGE_CONFIG
    offsets = list(accumulate(_measure_sentences(sentences), initial=0))
    boundaries = [0]
    while offsets[-1] - (start_offset := offsets[boundaries[-1]]) > config.max_bytes:
        last_offset = min(start_offset + config.max_bytes, offsets[-1] - config.min_bytes // 2)
        first_index = bisect_left(offsets, start_offset + config.min_bytes)
        candidates = range(first_index, max(bisect_left(offsets, last_offset), first_index + 1))
        boundaries.append(min(candidates, key=lambda index: _compute_cohesion(sentences, index)))
    return [range(start, end) for start, end in pairwise([*boundaries, len(sentences)]) if start < end]


def select_context(sentences: Sequence[Sentence], index: int, bytes_before: int, bytes_after: int) -> Passage:
    """Return `sentences[index]` with its neighbors, up to and including the one that exceeds each limit."""
    start = index
    while start > 0 and bytes_before > 0:
        start -= 1
        bytes_before -= len(sentences[start].text.encode())
    end = index + 1
    while end < len(sentences) and bytes_after > 0:
        bytes_after -= len(sentences[end].text.encode())
        end += 1
    return sentences[start:end]


def is_response(sentence: Sentence, previous: Sentence) -> bool:
    """Return whether another speaker says `sentence` at about the time when `previous` ends."""
    delay_seconds = sentence.span.start - previous.span.end
    is_prompt = -PASSAGE_CONFIG.max_answer_overlap_seconds < delay_seconds < PASSAGE_CONFIG.max_answer_delay_seconds
    return is_prompt and sentence.speaker != previous.speaker


def sum_terms(sentences: Sequence[Sentence]) -> Counter[str]:
    weights: Counter[str] = Counter()
    for sentence in sentences:
        weights.update(sentence.terms)
    return weights


def _measure_sentences(sentences: Sequence[Sentence]) -> list[int]:
    """Return the bytes of each sentence, with a fixed allowance for a name so that renaming moves no boundary."""
    name_bytes = 16
    previous_speakers = [None, *(sentence.speaker for sentence in sentences)]
    return [
        len(sentence.text.encode()) + (1 if sentence.speaker == previous_speaker else name_bytes)
        for sentence, previous_speaker in zip(sentences, previous_speakers, strict=False)
    ]


def _compute_cohesion(sentences: Sequence[Sentence], boundary: int) -> float:
    count = PASSAGE_CONFIG.cohesion_sentence_count
    before = sentences[max(boundary - count, 0) : boundary]
    after = sentences[boundary : boundary + count]
    is_mid_turn = bool(after) and before[-1].speaker == after[0].speaker
    return compute_cosine(sum_terms(before), sum_terms(after)) + is_mid_turn * PASSAGE_CONFIG.mid_turn_penalty


def _join_interrupted_segments(segments: Sequence[Segment]) -> list[Segment]:
    """Join a sentence that a pause or another speaker has split. Text without punctuation stays in short segments."""
    joined_segments: list[Segment] = []
    last_index_by_speaker: dict[str, int] = {}
    for segment in segments:
        index = last_index_by_speaker.get(segment.speaker)
        if index is not None and _is_continuation(joined_segments[index], segment):
            joined_segments[index] = Segment(segment.speaker, joined_segments[index].words + segment.words)
        else:
            last_index_by_speaker[segment.speaker] = len(joined_segments)
            joined_segments.append(segment)
    return joined_segments


def _is_continuation(segment: Segment, next_segment: Segment) -> bool:
    config = PASSAGE_CONFIG
    is_open = not segment.words[-1].ends_sentence and len(segment.words) < 2 * MAX_UTTERANCE_WORDS
    return is_open and next_segment.start - segment.end < config.max_interruption_seconds


def _is_answer(sentence: Sentence, previous: Sentence) -> bool:
    return is_response(sentence, previous) and previous.text.endswith(("?", "\uff1f"))


def _remove_repetitions(words: Sequence[Word]) -> list[Word]:
    """Keep the last of immediate repetitions, as in "we we will" and "in the in the end". Numbers may repeat."""
    kept_words: list[Word] = []
    for word in words:
        kept_words.append(word)
        for length in range(1, min(PASSAGE_CONFIG.max_repetition_words, len(kept_words) // 2) + 1):
            first_copy = kept_words[-2 * length : -length]
            spellings = [word.normalized_text for word in first_copy]
            is_repeated = spellings == [word.normalized_text for word in kept_words[-length:]]
            if is_repeated and all(map(_may_be_stutter, first_copy)):
                del kept_words[-2 * length : -length]
                break
    return kept_words


def _may_be_stutter(word: Word) -> bool:
    is_number = word.normalized_text in _DIGIT_WORDS
    return word.text.isascii() and word.normalized_text.isalpha() and not word.ends_sentence and not is_number
