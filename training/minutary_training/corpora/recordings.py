"""A corpus is a directory of NAME.flac, each with its reference NAME.json in SegLST."""

from collections.abc import Iterator
from math import inf
from pathlib import Path

from minutary_engine.audio.decoding import AudioFile
from minutary_engine.audio.encoding import open_flac_writer
from minutary_engine.errors import MinutaryError
from minutary_engine.transcript import SegLSTEntry
from minutary_training.seglst import read_seglst, write_seglst

AUDIO_SUFFIXES = (".flac", ".wav", ".m4a", ".mp3", ".mp4", ".ogg", ".opus", ".webm")


def read_reference(audio_path: Path) -> list[SegLSTEntry]:
    """Return the reference that lies beside `audio_path`, in file order."""
    return read_seglst(audio_path.with_suffix(".json"))


def write_reference(audio_path: Path, reference: list[SegLSTEntry]) -> None:
    write_seglst(audio_path.with_suffix(".json"), reference)


def list_valid_recordings(directory: Path) -> list[Path]:
    """Return the audio files in `directory`. Raise if one cannot be opened, or its reference is missing or invalid."""
    audio_paths = sorted(
        path for path in directory.iterdir() if path.suffix.lower() in AUDIO_SUFFIXES and not path.name.startswith(".")
    )
    if not audio_paths:
        raise MinutaryError(f"{directory} contains no recordings.")
    if len({path.stem for path in audio_paths}) < len(audio_paths):
        raise MinutaryError(f"Two recordings in {directory} differ only in their suffix, and would share a reference.")
    for audio_path in audio_paths:
        _validate_reference_times(audio_path)
    return audio_paths


def convert_directory_to_corpus(source_directory: Path, output_directory: Path) -> Iterator[Path]:
    """Convert each recording to 16 kHz mono FLAC and copy its reference. Yield the new audio paths."""
    for audio_path in list_valid_recordings(source_directory):
        output_path = create_recording_path(output_directory, audio_path.stem)
        with open_flac_writer(output_path) as append_samples:
            for block in AudioFile(audio_path):
                append_samples(block)
        write_reference(output_path, read_reference(audio_path))
        yield output_path


def create_recording_path(output_directory: Path, recording_id: str) -> Path:
    """Create `output_directory` and return the FLAC path for `recording_id` in it. Raise if that file exists."""
    output_directory.mkdir(parents=True, exist_ok=True)
    stem = recording_id.replace("/", "_").replace("\\", "_")
    path = output_directory / f"{stem}.flac"
    if path.exists():
        raise MinutaryError(f"{path} already exists; choose a new output directory.")
    return path


def _validate_reference_times(audio_path: Path) -> None:
    duration = AudioFile(audio_path).duration or inf
    for segment_number, segment in enumerate(read_reference(audio_path), 1):
        if segment["start_time"] > duration:
            reference_path = audio_path.with_suffix(".json")
            raise MinutaryError(
                f"{reference_path}, segment {segment_number}: start_time is past the end of {audio_path.name}."
            )
