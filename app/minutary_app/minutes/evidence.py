"""Finds the words of a transcript that support an item, and detects whether they have changed since it was written."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from operator import attrgetter
from zlib import crc32

from minutary_app.minutes.document import ItemStatus, Minutes, MinutesItem
from minutary_engine.summarization.items import ItemKind, TimeSpan
from minutary_engine.summarization.utterances import FILLER_PATTERN
from minutary_engine.transcript import Segment, Transcript, Word

CLAUSE_PUNCTUATION = '.,;:!?"()\u2026\u2014\u201c\u201d\u3001\u3002\uff01\uff0c\uff1f'


class SegmentIndex:
    """Finds the segments in a time span by bisection, since a long meeting has hundreds of items to look up."""

    def __init__(self, segments: Sequence[Segment]) -> None:
        """`segments` are sorted by start time. They may overlap, so their end times need a running maximum."""
        self.segments = segments
        self._max_ends = list(accumulate(map(attrgetter("end"), segments), max))
        self._checksums: dict[tuple[TimeSpan, ...], int] = {}

    def find_overlapping(self, span: TimeSpan) -> list[int]:
        start_index = bisect_left(self._max_ends, span.start)
        end_index = bisect_right(self.segments, span.end, key=attrgetter("start"))
        return [index for index in range(start_index, end_index) if self.segments[index].end >= span.start]

    def compute_checksum(self, evidence: tuple[TimeSpan, ...]) -> int:
        """Return a checksum of who says what in `evidence`. It ignores fillers, case, punctuation and segmentation."""
        if evidence not in self._checksums:
            entries = []
            for index in sorted({index for span in evidence for index in self.find_overlapping(span)}):
                segment = self.segments[index]
                for word in segment.words:
                    if not is_in_evidence(word, evidence):
                        continue
                    spelling = word.text.casefold().strip(CLAUSE_PUNCTUATION)  # "9.00" and "$900" are not "900".
                    if spelling and not FILLER_PATTERN.fullmatch(spelling):
                        entries.append((segment.speaker, spelling))
            entries.sort(key=lambda entry: entry[0])  # Splitting a segment changes the order of overlapping speakers.
            self._checksums[evidence] = crc32(repr(entries).encode())
        return self._checksums[evidence]

    def has_changed_evidence(self, item: MinutesItem) -> bool:
        """Return whether `item` was written from other words. A title outlasts the corrections within its topic."""
        if not item.is_drafted or item.kind == ItemKind.TOPIC:
            return False
        return item.evidence_checksum != self.compute_checksum(item.evidence)

    def needs_check(self, item: MinutesItem) -> bool:
        """Return whether the evidence of an accepted item has changed. Such an item is flagged, never rewritten."""
        return item.status == ItemStatus.ACCEPTED and self.has_changed_evidence(item)


def is_in_evidence(word: Word, evidence: Sequence[TimeSpan]) -> bool:
    return any(span.start <= word.midpoint <= span.end for span in evidence)


def remove_unsupported_suggestions(minutes: Minutes, transcript: Transcript) -> Minutes:
    """Omit the suggestions whose evidence has all been deleted. A model's paraphrase of it would otherwise remain."""
    index = SegmentIndex(transcript.segments)

    def is_supported(item: MinutesItem) -> bool:
        return (
            item.status != ItemStatus.SUGGESTED or not item.evidence or any(map(index.find_overlapping, item.evidence))
        )

    return replace(minutes, items=tuple(filter(is_supported, minutes.items)))
