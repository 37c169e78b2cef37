"""The last stage: derives a transcript's segments, language and model names from the earlier stages' results."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from minutary_engine.asr.english import is_english
from minutary_engine.backends.cascade.models import CascadeModels
from minutary_engine.backends.speech_llm.feature_store import FeatureStore
from minutary_engine.config import EngineConfig
from minutary_engine.errors import ModelError
from minutary_engine.hints import Hints
from minutary_engine.protocols import UNKNOWN_LANGUAGE, Backend, Refiner
from minutary_engine.subsegment import AttributedSubsegments, collect_words
from minutary_engine.transcript import Segment, SpeakerId, Word, group_words_into_segments


@dataclass(frozen=True, slots=True)
class AssemblyConfig:
    # If Whisper is unavailable, this much of a meeting's speech may be marked as missed. More is an error.
    max_untranscribed_fraction: float = 0.2


ASSEMBLY_CONFIG = AssemblyConfig()


def merge_speaker_names(
    identified_names: Mapping[SpeakerId, str], track_names: Mapping[SpeakerId, str]
) -> dict[SpeakerId, str]:
    """Return both sets of names. A name that a track gives overrides identification, and goes to nobody else."""
    names = {speaker_id: name for speaker_id, name in identified_names.items() if name not in track_names.values()}
    return {**names, **track_names}


def build_segments(
    attributed_words: Sequence[tuple[SpeakerId, Word]], speaker_names: Mapping[SpeakerId, str]
) -> tuple[Segment, ...]:
    """Group the words into segments, with the speakers renumbered in order of first appearance."""
    new_ids: dict[SpeakerId, SpeakerId] = {}
    for speaker_id, _ in sorted(attributed_words, key=lambda pair: pair[1].start):
        new_ids.setdefault(speaker_id, len(new_ids))
    names = {new_ids[speaker_id]: name for speaker_id, name in speaker_names.items() if speaker_id in new_ids}
    return group_words_into_segments(((new_ids[speaker_id], word) for speaker_id, word in attributed_words), names)


def collect_model_names(
    models: CascadeModels, config: EngineConfig, backends: Sequence[Backend], refiner: Refiner[FeatureStore] | None
) -> dict[str, str]:
    """Return the name of the model in each role that was used."""
    names = models.names
    whisper_name = models.whisper_loader.model_name
    whisper_languages = _sum_whisper_seconds(backends).keys() - {UNKNOWN_LANGUAGE}
    if whisper_languages and whisper_name and config.recognizer != "whisper":
        names["other languages"] = whisper_name
    if config.rttm_path:
        names["diarization"] = Path(config.rttm_path).name
    if refiner:
        names["speech-LLM"] = refiner.model_name
    return names


def determine_language(
    attributed_subsegments: AttributedSubsegments, backends: Sequence[Backend], hints: Hints, models: CascadeModels
) -> str | None:
    """Return the meeting's main language, if known. Raise `ModelError` if much of it needed Whisper, which failed."""
    subsegments = [subsegment for _, subsegment in attributed_subsegments]
    speech_seconds = sum(subsegment.speech_seconds for subsegment in subsegments)
    whisper_seconds = _sum_whisper_seconds(backends)
    untranscribed_seconds = whisper_seconds[UNKNOWN_LANGUAGE]
    tolerated_seconds = ASSEMBLY_CONFIG.max_untranscribed_fraction * (speech_seconds + untranscribed_seconds)
    whisper_error = models.whisper_loader.error
    if whisper_error and untranscribed_seconds > tolerated_seconds:
        raise ModelError(f"The recording's language needs Whisper, but {whisper_error}") from whisper_error
    if hints.language:
        return hints.language
    if whisper_seconds.total() > speech_seconds / 2:
        [(language, _)] = whisper_seconds.most_common(1)
        return None if language == UNKNOWN_LANGUAGE else language
    return "en" if is_english(collect_words(subsegments)) else None


def _sum_whisper_seconds(backends: Sequence[Backend]) -> Counter[str]:
    seconds_by_language: Counter[str] = Counter()
    for backend in backends:
        seconds_by_language.update(backend.whisper_seconds)
    return seconds_by_language
