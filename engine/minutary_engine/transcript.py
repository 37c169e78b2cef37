"""Who said what and when: the data model that inference, storage and scoring share."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import TypedDict

type Seconds = float
type SpeakerId = int
"""Identifies a speaker within one recording, whatever name or label is shown for them."""

# Chinese and Japanese characters and their punctuation, which are written without spaces.
CJK_PATTERN = re.compile("[\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uff65\U00020000-\U0003134f]")
# One CJK character with the punctuation after it, or a sequence of other characters up to a space.
_WORD_PATTERN = rf"(?=\w){CJK_PATTERN.pattern}[^\w\s]*|(?:(?!(?=\w){CJK_PATTERN.pattern})\S)+"
TRAILING_PUNCTUATION = '.,;:!?)"\u201d\u2026'


@dataclass(frozen=True, slots=True)
class SegmentConfig:
    """How words are grouped into segments."""

    max_pause_seconds: Seconds = 1.0  # A longer pause starts a new segment.
    max_seconds: Seconds = 30.0  # A longer segment ends with its current sentence.
    # Another speaker's word overlaps a segment if its midpoint is at most this long after the segment's end.
    overlap_tolerance_seconds: Seconds = 0.05


SEGMENT_CONFIG = SegmentConfig()


@dataclass(frozen=True, slots=True)
class Word:
    """A word with its punctuation. `confidence` is between 0 and 1."""

    text: str
    start: Seconds
    end: Seconds
    confidence: float = 1.0

    @property
    def midpoint(self) -> Seconds:
        return (self.start + self.end) / 2

    @property
    def normalized_text(self) -> str:
        return normalize_word_text(self.text)

    @property
    def ends_sentence(self) -> bool:
        return self.text.endswith((".", "?", "!", "\u3002", "\uff1f", "\uff01"))

    @property
    def may_end_turn(self) -> bool:
        """Whether a speaker change is plausible after this word. Whisper's Chinese often has a comma there."""
        return self.ends_sentence or self.text.endswith("\uff0c")

    def shift_times(self, offset_seconds: Seconds) -> Word:
        return Word(self.text, self.start + offset_seconds, self.end + offset_seconds, self.confidence)


@dataclass(frozen=True, slots=True)
class Segment:
    """At least one word, spoken by one speaker without a long pause.

    `speaker` is the name or label to show. `speaker_id` numbers the speakers from 0 in order of first appearance,
    whether or not they are named. It is None in a segment that the engine did not produce, and it has no meaning
    outside its transcript, so comparisons ignore it.
    """

    speaker: str
    words: tuple[Word, ...]
    speaker_id: SpeakerId | None = field(default=None, compare=False)

    @property
    def start(self) -> Seconds:
        return self.words[0].start

    @property
    def end(self) -> Seconds:
        return self.words[-1].end

    @property
    def text(self) -> str:
        return "".join(add_word_spacing(self.words))


class SegLSTEntry(TypedDict):
    """A segment in the exchange format of MeetEval and other scorers."""

    session_id: str
    speaker: str
    start_time: Seconds
    end_time: Seconds
    words: str


@dataclass(frozen=True, slots=True)
class Transcript:
    """Segments in order of start time.

    `models` maps each role to the name of the model that filled it. `missed` holds the start and end of speech in
    which no words were recognized. `language` is a code such as "en", or None if it is not known.
    """

    segments: tuple[Segment, ...]
    duration: Seconds
    models: Mapping[str, str] = field(default_factory=dict)
    missed: tuple[tuple[Seconds, Seconds], ...] = ()
    language: str | None = None

    @property
    def speakers(self) -> list[str]:
        """The speakers' names or labels, in order of first appearance."""
        return list(dict.fromkeys(segment.speaker for segment in self.segments))

    def to_seglst(self, session_id: str) -> list[SegLSTEntry]:
        return [
            SegLSTEntry(
                session_id=session_id,
                speaker=segment.speaker,
                start_time=segment.start,
                end_time=segment.end,
                words=segment.text,
            )
            for segment in self.segments
        ]


def normalize_word_text(text: str) -> str:
    """Return the letters and digits of `text`, case-folded."""
    return "".join(filter(str.isalnum, text.casefold()))


def add_word_spacing(words: Sequence[Word]) -> list[str]:
    """Return each word's text, followed by a space where one belongs.

    Two CJK characters have no space between them. In text that is mostly CJK, neither do a character and a Latin word.
    """
    texts = [word.text for word in words]
    if "".join(texts).isascii():
        return [f"{text} " for text in texts[:-1]] + texts[-1:]
    min_cjk_neighbors = 1 if _is_mostly_cjk(texts) else 2
    spaced_texts = []
    for text, next_text in pairwise(texts):
        cjk_neighbor_count = len(CJK_PATTERN.findall(text[-1:] + next_text[:1]))
        spaced_texts.append(text if cjk_neighbor_count >= min_cjk_neighbors else f"{text} ")
    return spaced_texts + texts[-1:]


def interpolate_word_times(text: str, start: Seconds, end: Seconds) -> list[Word]:
    """Split `text` into words that share the time span in proportion to their lengths. A CJK character is a word."""
    texts = re.findall(_WORD_PATTERN, text)
    offsets = list(accumulate(map(len, texts), initial=0))
    times = [round(start + (end - start) * offset / max(offsets[-1], 1), 3) for offset in offsets]
    return [Word(word_text, *span) for word_text, span in zip(texts, pairwise(times), strict=True)]


def merge_words(words: Sequence[Word], text: str) -> Word:
    """Return `text` as one word with the time span, the lowest confidence and the final punctuation of `words`."""
    last_text = words[-1].text
    punctuation = last_text.removeprefix(last_text.rstrip(TRAILING_PUNCTUATION))
    return Word(text + punctuation, words[0].start, words[-1].end, min(word.confidence for word in words))


def starts_sentence(words: Sequence[Word], index: int) -> bool:
    return index == 0 or words[index - 1].ends_sentence


def sort_segments(segments: Iterable[Segment]) -> tuple[Segment, ...]:
    return tuple(sorted(segments, key=lambda segment: (segment.start, segment.end)))


def format_speaker_label(speaker_id: SpeakerId) -> str:
    """Return the label that is shown for a speaker who has no name."""
    return f"Speaker {speaker_id + 1}"


def is_speaker_label(speaker: str) -> bool:
    return bool(re.fullmatch(r"speaker \d+", speaker, re.IGNORECASE))


def group_words_into_segments(
    attributed_words: Iterable[tuple[SpeakerId, Word]], speaker_names: Mapping[SpeakerId, str] | None = None
) -> tuple[Segment, ...]:
    """Group words into segments. Speakers who are not in `speaker_names` get a label.

    A speaker who takes the turn ends the segment before it; a speaker who overlaps that segment does not.
    """
    groups: list[tuple[SpeakerId, list[Word]]] = []
    open_groups: dict[SpeakerId, list[Word]] = {}
    for speaker_id, word in sorted(attributed_words, key=lambda pair: pair[1].start):
        if speaker_id in open_groups and _continues_segment(open_groups[speaker_id], word):
            open_groups[speaker_id].append(word)
            continue
        open_groups = {other_id: words for other_id, words in open_groups.items() if _overlaps_segment(words, word)}
        open_groups[speaker_id] = [word]
        groups.append((speaker_id, open_groups[speaker_id]))
    names = speaker_names or {}
    return tuple(
        Segment(names.get(speaker_id, format_speaker_label(speaker_id)), tuple(words), speaker_id)
        for speaker_id, words in groups
    )


def _is_mostly_cjk(texts: Sequence[str]) -> bool:
    """Compare the number of CJK characters with that of other words, each of which counts as two characters."""
    cjk_counts = [len(CJK_PATTERN.findall(text)) for text in texts]
    return sum(cjk_counts) > 2 * cjk_counts.count(0)


def _continues_segment(segment_words: list[Word], word: Word) -> bool:
    last_word = segment_words[-1]
    if last_word.ends_sentence and word.start - segment_words[0].start > SEGMENT_CONFIG.max_seconds:
        return False
    return word.start - last_word.end < SEGMENT_CONFIG.max_pause_seconds


def _overlaps_segment(segment_words: list[Word], word: Word) -> bool:
    return segment_words[-1].end + SEGMENT_CONFIG.overlap_tolerance_seconds > word.midpoint
