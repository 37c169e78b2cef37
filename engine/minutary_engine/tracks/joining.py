"""Joins the speakers of several tracks into one meeting."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from minutary_engine.identification.roster import Roster
from minutary_engine.protocols import Backend
from minutary_engine.subsegment import AttributedSubsegments, Subsegment, collect_attributed_words
from minutary_engine.tracks.layout import TrackLayout
from minutary_engine.tracks.similarity import TrackSimilarity
from minutary_engine.transcript import Seconds, SpeakerId


@dataclass(frozen=True, slots=True)
class DuplicateConfig:
    """When a subsegment is the echo or bleed of another track."""

    max_offset_seconds: Seconds = 0.4  # Between a word and its copy.
    min_duplicate_word_fraction: float = 0.6
    # A faint copy is recognized with errors. Fewer equal words suffice if it is long enough to compare the sound well.
    min_long_copy_seconds: Seconds = 1
    min_long_copy_word_fraction: float = 0.35


DUPLICATE_CONFIG = DuplicateConfig()


class TrackSubsegment(NamedTuple):
    track_index: int
    speaker_id: SpeakerId  # Unique within the track.
    subsegment: Subsegment


def join_tracks(
    backends: Sequence[Backend],
    layout: TrackLayout,
    similarity: TrackSimilarity,
    speaker_count: int | None,
    roster: Roster | None,
) -> tuple[list[AttributedSubsegments], dict[SpeakerId, str]]:
    """Return each track's subsegments with speaker ids that are unique in the meeting, and the names from `layout`."""
    entries = []
    for track_index, track in enumerate(_assign_speakers_by_track(backends, layout, speaker_count, roster)):
        entries += [TrackSubsegment(track_index, speaker_id, subsegment) for speaker_id, subsegment in track]
    entries.sort(key=lambda entry: entry.subsegment.start)
    if len(layout) > 1:
        entries = _remove_cross_track_duplicates(entries, layout, similarity)

    meeting_speaker_ids: dict[tuple[int, SpeakerId], SpeakerId] = {}
    tracks: list[AttributedSubsegments] = [[] for _ in layout.names]
    speaker_names = {}
    for track_index, track_speaker_id, subsegment in entries:
        speaker_id = meeting_speaker_ids.setdefault((track_index, track_speaker_id), len(meeting_speaker_ids))
        tracks[track_index].append((speaker_id, subsegment))
        if name := layout.names[track_index]:
            speaker_names[speaker_id] = name
    return tracks, speaker_names


def _assign_speakers_by_track(
    backends: Sequence[Backend], layout: TrackLayout, speaker_count: int | None, roster: Roster | None
) -> list[AttributedSubsegments]:
    """Diarize each track. While they have more than `speaker_count` speakers in all, cluster one of them again."""
    if len(layout) == 1:
        return [backends[0].assign_speakers(speaker_count, roster)]
    tracks = []
    for backend, name in zip(backends, layout.names, strict=True):
        tracks.append(backend.assign_speakers(1, None) if name else backend.assign_speakers(None, roster))
    if speaker_count is None:
        return tracks

    reducible_tracks = set(range(len(tracks)))
    while True:
        word_counts = [_count_words_by_speaker(track) for track in tracks]
        candidates = [index for index in sorted(reducible_tracks) if len(word_counts[index]) > 1]
        if not candidates or sum(map(len, word_counts)) <= speaker_count:
            return tracks
        # The track with the speaker who says least loses one speaker.
        index = min(candidates, key=lambda index: min(word_counts[index].values()))
        tracks[index] = backends[index].assign_speakers(len(word_counts[index]) - 1, roster)
        if len(_count_words_by_speaker(tracks[index])) >= len(word_counts[index]):
            reducible_tracks.remove(index)  # A diarizer may ignore the count.


def _count_words_by_speaker(track: AttributedSubsegments) -> Counter[SpeakerId]:
    return Counter(speaker_id for speaker_id, _ in collect_attributed_words(track))


def _remove_cross_track_duplicates(
    entries: list[TrackSubsegment], layout: TrackLayout, similarity: TrackSimilarity
) -> list[TrackSubsegment]:
    """Drop each subsegment whose words are mostly on another track too, at the same time and with higher priority.

    The tracks must also carry the same sound there, because people do say the same words at once, as in a vote.
    """
    config = DUPLICATE_CONFIG
    word_index = []  # (midpoint, normalized text, track index, priority), sorted by time.
    for entry in entries:
        priority = _compute_copy_priority(entry, layout)
        for word in entry.subsegment.words:
            word_index.append((word.midpoint, word.normalized_text, entry.track_index, priority))
    word_index.sort()

    def may_be_copy(entry: TrackSubsegment, source_track_index: int) -> bool:
        subsegment = entry.subsegment
        if source_track_index == entry.track_index:
            return False
        # Overlapped words are only a part of their track's sound, so its similarity says nothing about them.
        return subsegment.is_overlapped or similarity.is_same_sound(
            entry.track_index, source_track_index, subsegment.start, subsegment.end
        )

    def is_duplicate(entry: TrackSubsegment) -> bool:
        own_priority = _compute_copy_priority(entry, layout)
        duplicate_count = 0
        for word in entry.subsegment.words:
            first = bisect_left(word_index, (word.midpoint - config.max_offset_seconds,))
            last = bisect_left(word_index, (word.midpoint + config.max_offset_seconds,))
            if any(
                text == word.normalized_text and priority > own_priority and may_be_copy(entry, track_index)
                for _, text, track_index, priority in word_index[first:last]
            ):
                duplicate_count += 1
        return duplicate_count >= _get_min_duplicate_fraction(entry.subsegment) * len(entry.subsegment.words)

    return [entry for entry in entries if not is_duplicate(entry)]


def _get_min_duplicate_fraction(subsegment: Subsegment) -> float:
    config = DUPLICATE_CONFIG
    is_long = subsegment.end - subsegment.start >= config.min_long_copy_seconds and not subsegment.is_overlapped
    return config.min_long_copy_word_fraction if is_long else config.min_duplicate_word_fraction


def _compute_copy_priority(entry: TrackSubsegment, layout: TrackLayout) -> tuple[float, int]:
    """In a call, the computer's audio outranks the microphone. Otherwise the more confident copy is kept."""
    if layout.call:
        return entry.track_index, entry.track_index
    return sum(word.confidence for word in entry.subsegment.words), entry.track_index
