"""Splits a transcript into sentence-length utterances."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import ceil

from minutary_engine.transcript import Segment, sort_segments

MIN_UTTERANCE_WORDS = 4
MAX_UTTERANCE_WORDS = 60
FILLER_PATTERN = re.compile("u[hm]+|[hm]m+|er")


def split_into_utterances(segments: Sequence[Segment]) -> tuple[Segment, ...]:
    """Return the sentences of at least `MIN_UTTERANCE_WORDS` words, sorted by start time."""
    sentences = [sentence for segment in segments for sentence in split_into_sentences(segment)]
    return sort_segments(sentence for sentence in sentences if len(sentence.words) >= MIN_UTTERANCE_WORDS)


def split_into_sentences(segment: Segment) -> Iterator[Segment]:
    """Yield each sentence. One that exceeds `MAX_UTTERANCE_WORDS` is divided into equal parts."""
    sentence_ends = [index + 1 for index, word in enumerate(segment.words[:-1]) if word.ends_sentence]
    for sentence_start, sentence_end in pairwise([0, *sentence_ends, len(segment.words)]):
        word_count = sentence_end - sentence_start
        part_count = ceil(word_count / MAX_UTTERANCE_WORDS)
        boundaries = [sentence_start + word_count * index // part_count for index in range(part_count + 1)]
        for part_start, part_end in pairwise(boundaries):
            yield Segment(segment.speaker, segment.words[part_start:part_end])
