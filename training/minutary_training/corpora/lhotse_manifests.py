"""Converts Lhotse's recording and supervision manifests to a corpus."""

import gzip
import json
from collections import defaultdict
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any

import lhotse
import soundfile
import soxr

from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.audio.mixing import Downmixer
from minutary_engine.errors import MinutaryError
from minutary_engine.transcript import SegLSTEntry
from minutary_training.corpora.recordings import create_recording_path, write_reference
from minutary_training.corpora.utterances import MANIFEST_FILENAME


def convert_lhotse_to_corpus(recordings_path: Path, supervisions_path: Path, output_directory: Path) -> Iterator[Path]:
    """Write each supervised recording with its reference, and yield the new audio paths.

    Recordings with a single supervision, as in LibriSpeech, are also listed in an utterance manifest for the simulator.
    """
    recordings = {recording.id: recording for _, recording in _read_manifest(recordings_path, lhotse.Recording)}
    manifest_lines = []
    for recording_id, reference in _read_references(supervisions_path, recordings).items():
        recording = recordings[recording_id]
        try:
            samples = soxr.resample(
                Downmixer().mix_channels(recording.load_audio()), recording.sampling_rate, SAMPLE_RATE
            )
        except Exception as error:  # Lhotse propagates the exceptions of whichever audio backend it tried
            raise MinutaryError(f"{recordings_path}: the audio of {recording_id} cannot be read.") from error
        output_path = create_recording_path(output_directory, recording_id)
        soundfile.write(output_path, samples.clip(-1, 1), SAMPLE_RATE)
        write_reference(output_path, reference)
        if len(reference) == 1:
            record = {
                "audio": output_path.name,
                "corpus": output_directory.name,
                "speaker": reference[0]["speaker"],
                "text": reference[0]["words"],
            }
            manifest_lines.append(json.dumps(record) + "\n")
        yield output_path
    if manifest_lines:
        (output_directory / MANIFEST_FILENAME).write_text("".join(manifest_lines), encoding="ascii")


def _read_references(supervisions_path: Path, recording_ids: Container[str]) -> dict[str, list[SegLSTEntry]]:
    """Return the supervisions of each recording as SegLST."""
    references: dict[str, list[SegLSTEntry]] = defaultdict(list)
    for line_number, supervision in _read_manifest(supervisions_path, lhotse.SupervisionSegment):
        if field := _find_invalid_field(supervision, recording_ids):
            raise MinutaryError(f"{supervisions_path}, line {line_number}: {field} is missing or invalid.")
        segment = SegLSTEntry(
            session_id=supervision.recording_id,
            speaker=supervision.speaker,
            start_time=supervision.start,
            end_time=supervision.end,
            words=supervision.text or "",
        )
        references[supervision.recording_id].append(segment)
    return references


def _find_invalid_field(supervision: lhotse.SupervisionSegment, recording_ids: Container[str]) -> str | None:
    if supervision.recording_id not in recording_ids:
        return "recording_id"
    if not supervision.speaker:
        return "speaker"
    if not supervision.start >= 0:  # also rejects NaN
        return "start"
    return None


def _read_manifest(path: Path, record_type: Any) -> Iterator[tuple[int, Any]]:
    """Yield the line number and the parsed record of each line of a JSON Lines file, which may be gzipped."""
    open_file = gzip.open if path.suffix == ".gz" else open
    with open_file(path, "rb") as lines:
        for line_number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                record = record_type.from_dict(json.loads(line))
            except (ValueError, KeyError, TypeError, AssertionError) as error:
                raise MinutaryError(
                    f"{path}, line {line_number} is not a Lhotse {record_type.__name__}: {error}."
                ) from error
            yield line_number, record
