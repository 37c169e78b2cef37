"""Single-speaker utterances, listed in a directory's `manifest.jsonl`: the source material of the simulator."""

import json
import zlib
from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import soundfile
import soxr

from minutary_engine.arrays import Floats
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.errors import MinutaryError

MANIFEST_FILENAME = "manifest.jsonl"


class Split(StrEnum):
    """Speaker-disjoint splits: for fitting weights, for choosing hyperparameters, and for reported results."""

    TRAIN = "train"
    TUNE = "tune"
    SCORE = "score"


@dataclass(frozen=True, slots=True)
class SourceUtterance:
    path: Path
    speaker: str  # CORPUS-SPEAKER
    session: str
    text: str | None
    language: str | None

    def read_samples(self) -> Floats:
        """Return the first channel at the engine's sample rate."""
        samples, sample_rate = soundfile.read(self.path, dtype="float32", always_2d=True)
        return soxr.resample(samples[:, 0], sample_rate, SAMPLE_RATE)


def assign_split(subset: str | None, speaker: str) -> Split:
    """Reserve LibriSpeech's dev-clean for scoring and half of the speakers of its dev-other for tuning."""
    if subset == "dev-clean":
        return Split.SCORE
    if subset == "dev-other" and zlib.crc32(speaker.encode()) % 2 == 1:
        return Split.TUNE
    return Split.TRAIN


def read_utterances_by_speaker(directory: Path, split: Split) -> dict[str, list[SourceUtterance]]:
    """Return the utterances of each speaker in `split`, in manifest order."""
    manifest_path = directory / MANIFEST_FILENAME
    utterances_by_speaker = defaultdict(list)
    for line_number, line in enumerate(manifest_path.read_bytes().splitlines(), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            utterance = SourceUtterance(
                path=directory / record["audio"],
                speaker=f"{record['corpus']}-{record['speaker']}",
                session=str(record.get("chapter")),
                text=record.get("text"),
                language=record.get("language"),
            )
        except (ValueError, KeyError, TypeError) as error:
            raise MinutaryError(
                f"Line {line_number} of {manifest_path} is not a UTF-8 JSON object with audio, corpus and speaker."
            ) from error
        if assign_split(record.get("subset"), utterance.speaker) == split:
            utterances_by_speaker[utterance.speaker].append(utterance)
    if not utterances_by_speaker:
        raise MinutaryError(f"{manifest_path} has no speakers in the {split} split.")
    return dict(utterances_by_speaker)
