"""The engine, and the stages of one meeting in order:

    decode -> isolate tracks -> back end -> join tracks -> identify -> speech-LLM refinement -> transcript

`Engine.transcribe` decodes, `TranscriptionSession.feed` runs the next two stages as audio arrives, and
`TranscriptionSession.build_transcript` runs the rest. Three steps look back at earlier results; they are marked there.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from minutary_assets import SPEECH_LLM_DIRECTORY
from minutary_engine.arrays import Floats
from minutary_engine.asr.parakeet import Parakeet
from minutary_engine.asr.written_form import apply_written_form
from minutary_engine.assembly import build_segments, collect_model_names, determine_language, merge_speaker_names
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.audio.decoding import validate_audio_path
from minutary_engine.backends.cascade.components import load_cascade_models, open_track_pipelines
from minutary_engine.backends.cascade.models import CascadeModels
from minutary_engine.backends.speech_llm.feature_store import FeatureStore
from minutary_engine.config import DEFAULT_CONFIG, Device, EngineConfig
from minutary_engine.errors import ArgumentError, MinutaryError, ModelError
from minutary_engine.hints import NO_HINTS, Hints
from minutary_engine.identification.enrollment import compute_voiceprint
from minutary_engine.identification.roster import Roster, identify_speakers
from minutary_engine.identification.voiceprint import Voiceprint
from minutary_engine.models.catalog import ModelCatalog
from minutary_engine.options import MeetingOptions
from minutary_engine.progress import Progress, ignore_progress
from minutary_engine.protocols import Backend, Refiner
from minutary_engine.subsegment import collect_attributed_words
from minutary_engine.tracks.isolation import TrackIsolator
from minutary_engine.tracks.joining import join_tracks
from minutary_engine.tracks.layout import MONO_LAYOUT, TrackLayout
from minutary_engine.tracks.similarity import TrackSimilarity
from minutary_engine.tracks.source import TrackSource
from minutary_engine.transcript import Seconds, Segment, SpeakerId, Transcript, Word, group_words_into_segments
from minutary_engine.validation import check_speaker_count, check_type, validate_track_samples
from minutary_engine.workers import WORKER_COUNT, ParallelStage, create_worker_pool

SPEECH_LLM_PACKAGES = ("bitsandbytes", "peft", "pydantic", "torch", "transformers")


class Engine:
    """Loads its models when they are first needed, and keeps them for the next meeting."""

    def __init__(self, catalog: ModelCatalog | None = None, config: EngineConfig = DEFAULT_CONFIG) -> None:
        check_type("catalog", catalog, ModelCatalog, allow_none=True)
        check_type("config", config, EngineConfig)
        self.catalog = catalog or ModelCatalog.from_environment()
        self.config = config
        self.refiner: Refiner[FeatureStore] | None = None
        self._models: CascadeModels | None = None
        self._joint_engines: dict[EngineConfig, Engine] = {}

    def transcribe(
        self,
        path: str | Path,
        *,
        speakers: int | None = None,
        roster: Roster | None = None,
        hints: Hints = NO_HINTS,
        progress: Progress = ignore_progress,
    ) -> Transcript:
        check_speaker_count(speakers)
        source = TrackSource([validate_audio_path(path)], speaker_count=speakers)
        layout = source.layout
        with self.start(speakers=speakers, roster=roster, hints=hints, layout=layout, progress=progress) as session:
            for block in source:  # Decode.
                session.feed(block)
                progress(f"Transcribing {source.name}", session.processed_seconds, source.duration)
            return session.finish()

    @contextmanager
    def start(
        self,
        *,
        speakers: int | None = None,
        roster: Roster | None = None,
        hints: Hints = NO_HINTS,
        layout: TrackLayout = MONO_LAYOUT,
        checkpoint_path: Path | None = None,
        feature_store: FeatureStore | None = None,
        progress: Progress = ignore_progress,
    ) -> Iterator[TranscriptionSession]:
        """Yield a session to feed one meeting to.

        `speakers` is the number of speakers, if known, and `roster` has the people who may be named. A session with the
        `checkpoint_path` of one that was killed skips its work. `feature_store` receives a single track's features.
        """
        options = MeetingOptions(speakers, roster, hints, layout, progress)
        models = self.load(progress)
        models.whisper_loader.reset()
        _check_roster_model(roster, models)
        with ExitStack() as resources:
            feature_stores = [feature_store] if feature_store else []
            if self.refiner and not feature_stores:
                # These files have no name, so nothing is left of them, however the process ends.
                directory = checkpoint_path.parent if checkpoint_path else None
                files = [resources.enter_context(TemporaryFile(dir=directory)) for _ in layout.names]
                feature_stores = [FeatureStore(file) for file in files]
            backends = resources.enter_context(
                open_track_pipelines(models, self.config, options, checkpoint_path, feature_stores)
            )
            yield TranscriptionSession(models, self.config, options, backends, self.refiner, feature_stores)

    @property
    def is_loaded(self) -> bool:
        return self._models is not None

    def load(self, progress: Progress = ignore_progress) -> CascadeModels:
        """Download, prepare and load the models now."""
        if self._models is None:
            self._models = load_cascade_models(self.catalog, self.config, progress)
        if self.config.speech_llm_directory and self.refiner is None:
            refiner = _load_speech_llm(Path(self.config.speech_llm_directory), self.config.device, progress)
            if refiner.embedder_path:
                self._models = self._models.with_embedding_head(refiner.embedder_path)
            self.refiner = refiner
        return self._models

    def load_parakeet(self) -> Parakeet:
        return self.load().require_encoder_models().parakeet

    def joint(self, folder: str | Path | None = None, progress: Progress = ignore_progress) -> Engine:
        """Return an engine that shares these models and ends with a speech-LLM: the built-in one, or `folder`'s."""
        if not isinstance(folder, str | Path | None):
            raise ArgumentError.for_parameter("folder", "a path or None", folder)
        _check_speech_llm_packages()
        config = replace(self.config, speech_llm_directory=Path(folder or SPEECH_LLM_DIRECTORY))
        if config not in self._joint_engines:
            self._joint_engines[config] = self._derive_engine(config, self.load(progress), progress)
        return self._joint_engines[config]

    def with_embedding_head(self, path: Path) -> Engine:
        """Return an engine that shares these models, with a tuned embedding head in place of the built-in one."""
        return self._derive_engine(self.config, self.load().with_embedding_head(path), ignore_progress)

    def compute_voiceprints(self, samples: Iterable[Floats]) -> list[Voiceprint]:
        """Return the voiceprint of each sample of one person's speech."""
        embedder = self.load().speaker_embedder
        embed_sample = partial(compute_voiceprint, model_name=embedder.model_name, embed_speech=embedder.embed_speech)
        with create_worker_pool() as pool:
            return list(ParallelStage(pool, embed_sample, WORKER_COUNT).finish(samples))

    def _derive_engine(self, config: EngineConfig, models: CascadeModels, progress: Progress) -> Engine:
        engine = Engine(self.catalog, config)
        engine._models = models
        engine.load(progress)
        return engine


class TranscriptionSession:
    """One meeting in progress. The result does not depend on how the audio is divided among calls to `feed`."""

    def __init__(
        self,
        models: CascadeModels,
        config: EngineConfig,
        options: MeetingOptions,
        backends: Sequence[Backend],
        refiner: Refiner[FeatureStore] | None,
        feature_stores: Sequence[FeatureStore],
    ) -> None:
        self.backends = backends  # One for each track.
        self.latest_isolated_tracks: Floats = np.zeros((len(backends), 0), np.float32)
        self._models = models
        self._config = config
        self._options = options
        self._refiner = refiner
        self._feature_stores = feature_stores
        self._isolator = TrackIsolator(options.layout)
        self._similarity = TrackSimilarity(len(backends))
        self._provisional_speaker_ids: dict[tuple[int, SpeakerId], SpeakerId] = {}  # By track index and its own id.
        self._sample_count = 0
        self._is_flushed = False

    @property
    def processed_seconds(self) -> Seconds:
        return max(backend.processed_seconds for backend in self.backends)

    def feed(self, samples: Floats) -> tuple[Segment, ...]:
        """Take more 16 kHz audio, [samples] or [tracks, samples]. Return new segments, with provisional speakers."""
        if self._is_flushed:
            raise MinutaryError("`feed` cannot be called after `finish`; start a new session.")
        tracks = validate_track_samples(samples, len(self.backends))
        self._sample_count += tracks.shape[1]
        isolated_tracks = self._isolator.feed(tracks)  # Isolate tracks.
        return self._feed_backends(isolated_tracks)  # Back end.

    def finish(self) -> Transcript:
        """Return the whole transcript, with its speakers corrected and named."""
        self.flush()
        return self.build_transcript(self._options.roster)

    def flush(self) -> None:
        """Recognize the audio that is still buffered. No more can be fed afterwards."""
        if self._is_flushed:
            return
        self._is_flushed = True
        self._feed_backends(self._isolator.finish())
        self._similarity.finish()
        for backend in self.backends:
            backend.finish()

    def build_transcript(self, roster: Roster | None) -> Transcript:
        """Run the stages after the back end. After `flush`, this can be repeated cheaply with another roster."""
        options = self._options

        # Join tracks. Look-back 1: a track is clustered again if the tracks have too many speakers in all.
        # Look-back 2: the roster biases that clustering, although nobody is named until the next stage.
        tracks, track_speaker_names = join_tracks(
            self.backends, options.layout, self._similarity, options.speaker_count, roster
        )
        attributed_subsegments = [pair for track in tracks for pair in track]

        # Identify.
        identified_names = identify_speakers(attributed_subsegments, roster) if roster else {}
        speaker_names = merge_speaker_names(identified_names, track_speaker_names)

        # Refine. Look-back 3: the speech-LLM transcribes each track again, with these names in its prompt.
        if self._refiner:
            words: list[tuple[SpeakerId, Word]] = []
            for track, features in zip(tracks, self._feature_stores, strict=True):
                words += self._refiner.transcribe(track, features, speaker_names, roster, options.progress)
        else:
            words = collect_attributed_words(attributed_subsegments)

        # Transcript, with numbers and acronyms in their written form.
        language = determine_language(attributed_subsegments, self.backends, options.hints, self._models)
        return Transcript(
            segments=apply_written_form(build_segments(words, speaker_names), language),
            duration=self._sample_count / SAMPLE_RATE,
            models=collect_model_names(self._models, self._config, self.backends, self._refiner),
            missed=tuple(sorted(span for backend in self.backends for span in backend.missed_spans)),
            language=language,
        )

    def _feed_backends(self, tracks: Floats) -> tuple[Segment, ...]:
        self.latest_isolated_tracks = tracks
        self._similarity.feed(tracks)
        speaker_ids = self._provisional_speaker_ids
        attributed_subsegments = []
        for track_index, (backend, samples) in enumerate(zip(self.backends, tracks, strict=True)):
            for track_speaker_id, subsegment in backend.feed(samples):
                speaker_id = speaker_ids.setdefault((track_index, track_speaker_id), len(speaker_ids))
                attributed_subsegments.append((speaker_id, subsegment))
        return group_words_into_segments(collect_attributed_words(attributed_subsegments))


def _check_roster_model(roster: Roster | None, models: CascadeModels) -> None:
    model_name = models.speaker_embedder.model_name
    if roster and roster.model_name != model_name:
        raise ModelError(f"Voiceprints from {roster.model_name} cannot be compared with those of {model_name}.")


def _check_speech_llm_packages() -> None:
    if not all(map(find_spec, SPEECH_LLM_PACKAGES)):
        raise ModelError('The joint engine needs the llm extra: in a copy of the source, run pip install ".[llm]".')


def _load_speech_llm(model_directory: Path, device: Device, progress: Progress) -> Refiner[FeatureStore]:
    _check_speech_llm_packages()
    progress("Loading the speech-LLM", 0, None)
    from minutary_engine.backends.speech_llm.transcriber import SpeechLLMTranscriber  # Imports torch.

    return SpeechLLMTranscriber(model_directory, device=device)
