"""The rows of the transcript view. Each is one text block."""

from bisect import bisect_right
from collections.abc import Sequence
from math import inf
from operator import attrgetter
from typing import NamedTuple

from minutary_app.gui.config import RESPONSIVENESS_CONFIG
from minutary_app.gui.formatting import format_duration
from minutary_app.gui.translation import _
from minutary_app.library.records import Meeting
from minutary_engine.summarization.fillers import remove_segment_fillers
from minutary_engine.text import replace_control_characters
from minutary_engine.transcript import Seconds, Segment, Transcript, Word, add_word_spacing

OVERLAP_SEARCH_ROW_COUNT = 4  # How many earlier rows are checked for a segment that has not yet ended.
MIN_OVERLAP_SECONDS = 0.15


class TranscriptRow(NamedTuple):
    """A segment and its visible words; or, if `segment` is None, a note about missing speech or audio."""

    start: Seconds
    text: str
    segment: Segment | None = None
    visible_words: tuple[Word, ...] = ()


class RowBuilder:
    """Builds the rows of a transcript incrementally: each call covers one more batch of segments."""

    def __init__(self) -> None:
        self.is_complete = True
        self._segment_count = 0
        self._shows_fillers = False
        self._rows: list[TranscriptRow] = []

    def build_rows(self, transcript: Transcript, meeting: Meeting, *, show_fillers: bool) -> list[TranscriptRow]:
        # An edit keeps the other segment objects, so their rows are reused. Identity is much faster than a hash.
        reusable_rows = self._rows if show_fillers == self._shows_fillers else []
        rows_by_segment_id = {id(row.segment): row for row in reusable_rows}
        segments = transcript.segments
        self._shows_fillers = show_fillers
        self._segment_count = min(self._segment_count + RESPONSIVENESS_CONFIG.segments_per_batch, len(segments))
        self.is_complete = self._segment_count == len(segments)

        rows = []
        for index, segment in enumerate(segments[: self._segment_count]):
            row = rows_by_segment_id.get(id(segment)) or _build_segment_row(transcript, index, show_fillers)
            if row.visible_words:
                rows.append(row)
        batch_end = inf if self.is_complete else segments[self._segment_count].start
        rows.extend(row for row in _build_note_rows(transcript, meeting) if row.start < batch_end)
        rows.sort(key=attrgetter("start"))
        self._rows = rows
        return rows


def find_row_at_time(rows: Sequence[TranscriptRow], seconds: Seconds) -> int:
    """Return the index of the latest row that is being spoken at `seconds`, or else of the last to start before."""
    last_started_index = max(bisect_right(rows, seconds + 0.01, key=attrgetter("start")) - 1, 0)
    first_index = max(last_started_index - OVERLAP_SEARCH_ROW_COUNT + 1, 0)
    for index in range(last_started_index, first_index - 1, -1):
        words = rows[index].visible_words
        if words and words[-1].end > seconds:
            return index
    return last_started_index


def find_overlapped_speaker(rows: Sequence[TranscriptRow], row_index: int) -> str | None:
    """Return the label of a speaker who was still speaking when this row started."""
    for row in rows[max(row_index - OVERLAP_SEARCH_ROW_COUNT, 0) : row_index]:
        if row.segment and row.segment.end > rows[row_index].start + MIN_OVERLAP_SECONDS:
            return row.segment.speaker
    return None


def count_matching_ends(old_texts: Sequence[str], new_texts: Sequence[str]) -> tuple[int, int]:
    """Return the lengths of the common prefix and of the common suffix, which do not overlap.

    Whitespace is ignored, so that a space that the user has just typed is not removed again.
    """
    max_count = min(len(old_texts), len(new_texts))
    prefix_count = _count_matching_prefix(old_texts, new_texts, max_count)
    suffix_count = _count_matching_prefix(old_texts[::-1], new_texts[::-1], max_count - prefix_count)
    return prefix_count, suffix_count


def _count_matching_prefix(old_texts: Sequence[str], new_texts: Sequence[str], max_count: int) -> int:
    for index in range(max_count):
        if old_texts[index] != new_texts[index] and old_texts[index].split() != new_texts[index].split():
            return index
    return max_count


def _build_segment_row(transcript: Transcript, segment_index: int, show_fillers: bool) -> TranscriptRow:
    segment = transcript.segments[segment_index]
    visible_words = segment.words if show_fillers else remove_segment_fillers(transcript, segment_index)
    text = replace_control_characters("".join(add_word_spacing(visible_words)))
    return TranscriptRow(segment.start, text, segment, visible_words)


def _build_note_rows(transcript: Transcript, meeting: Meeting) -> list[TranscriptRow]:
    rows = []
    for start, end in transcript.missed:
        rows.append(TranscriptRow(start, _("Speech until {} could not be made out.").format(format_duration(end))))
    for start, end in meeting.gaps:
        rows.append(TranscriptRow(start, _("The recording has a gap until {}.").format(format_duration(end))))
    for start, end in meeting.redactions:
        rows.append(TranscriptRow(start, _("Redacted until {}.").format(format_duration(end))))
    return rows
