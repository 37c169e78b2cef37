"""A `Diarizer` that takes the speaker turns from an RTTM file, such as a reference or another system's output."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from minutary_engine.errors import MinutaryError
from minutary_engine.identification.roster import Roster
from minutary_engine.subsegment import Subsegment
from minutary_engine.transcript import Seconds, SpeakerId


class RttmDiarizer:
    """Gives each subsegment to the speaker whose turns overlap it most, or else to the speaker of the nearest turn."""

    def __init__(self, path: Path) -> None:
        starts, ends, speakers = zip(*read_rttm_turns(path), strict=True)
        self._starts = np.array(starts)
        self._ends = np.array(ends)
        self._speaker_ids = np.unique_inverse(speakers).inverse_indices

    def assign_provisional_speaker(self, subsegment: Subsegment) -> SpeakerId:
        # For a turn that does not overlap the subsegment, this is the negative of their distance.
        overlap_seconds = np.minimum(self._ends, subsegment.end) - np.maximum(self._starts, subsegment.start)
        if overlap_seconds.max() <= 0:
            return int(self._speaker_ids[overlap_seconds.argmax()])
        return int(np.bincount(self._speaker_ids, np.maximum(overlap_seconds, 0)).argmax())

    def assign_speakers(
        self,
        subsegments: Sequence[Subsegment],
        overlapped_subsegments: Sequence[Subsegment],
        speaker_count: int | None,
        roster: Roster | None,
    ) -> list[SpeakerId]:
        """The file is authoritative, so `speaker_count` and `roster` change nothing."""
        return [self.assign_provisional_speaker(subsegment) for subsegment in (*subsegments, *overlapped_subsegments)]


def read_rttm_turns(path: Path) -> list[tuple[Seconds, Seconds, str]]:
    """Return the start, end and speaker of each SPEAKER record. The file must describe one recording."""
    try:
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    except OSError as error:
        raise MinutaryError(f"{path} cannot be read: {error.strerror}.") from error
    turns = []
    recording_ids = set()
    for line_number, line in enumerate(lines, 1):
        fields = line.split()
        if fields[:1] != ["SPEAKER"]:
            continue
        try:
            _, recording_id, _, start, duration, _, _, speaker, *_ = fields
            turns.append((float(start), float(start) + float(duration), speaker))
        except ValueError as error:
            raise MinutaryError(f"{path}, line {line_number}, lacks a start, a duration or a speaker.") from error
        recording_ids.add(recording_id)
    if len(recording_ids) != 1:
        raise MinutaryError(f"{path} must have the SPEAKER records of one recording, not of {len(recording_ids)}.")
    return turns
