"""Runs the cascade once over each training recording, and caches its features and its attributed words."""

import pickle
from dataclasses import dataclass
from pathlib import Path

from minutary_engine.audio.decoding import AudioFile
from minutary_engine.backends.speech_llm.feature_store import FeatureStore
from minutary_engine.backends.speech_llm.speakers import sort_subsegments
from minutary_engine.pipeline import Engine
from minutary_engine.subsegment import AttributedSubsegments
from minutary_engine.transcript import SegLSTEntry, SpeakerId
from minutary_training.corpora.recordings import read_reference
from minutary_training.seglst import sort_by_start_time
from minutary_training.speech_llm.reference_alignment import align_with_reference


@dataclass(frozen=True, slots=True)
class CachedRecording:
    feature_store_path: Path
    reference: list[SegLSTEntry]  # sorted by start time
    attributed_subsegments: AttributedSubsegments  # the cascade's result, likewise sorted
    word_speakers: list[list[str | None]]  # as in ReferenceAlignment
    speaker_ids_by_name: dict[str, SpeakerId]


def load_cached_recording(audio_path: Path, engine: Engine, cache_directory: Path) -> CachedRecording:
    """Return the recording from `cache_directory`. Run `engine` first if its entry is missing or unreadable."""
    subsegments_path = cache_directory / f"{audio_path.stem}.pickle"
    feature_store_path = cache_directory / f"{audio_path.stem}.trace"
    subsegments = _read_subsegments(subsegments_path)
    if subsegments is None:
        cache_directory.mkdir(parents=True, exist_ok=True)
        subsegments = _run_cascade(audio_path, engine, feature_store_path)
        temporary_path = subsegments_path.with_suffix(".partial")
        temporary_path.write_bytes(pickle.dumps(subsegments))
        temporary_path.replace(subsegments_path)  # marks the entry as complete
    reference = sort_by_start_time(read_reference(audio_path))
    alignment = align_with_reference(subsegments, reference)
    return CachedRecording(
        feature_store_path, reference, subsegments, alignment.word_speakers, alignment.speaker_ids_by_name
    )


def _read_subsegments(path: Path) -> AttributedSubsegments | None:
    """Return None if the file is missing or damaged, or if another release pickled classes that no longer exist."""
    try:
        return pickle.loads(path.read_bytes())
    except FileNotFoundError, EOFError, pickle.UnpicklingError, ImportError, AttributeError:
        return None


def _run_cascade(audio_path: Path, engine: Engine, feature_store_path: Path) -> AttributedSubsegments:
    with feature_store_path.open("w+b") as file, engine.start(feature_store=FeatureStore(file)) as session:
        for block in AudioFile(audio_path):
            session.feed(block)
        session.flush()
        return sort_subsegments(session.backends[0].assign_speakers(None, None))
