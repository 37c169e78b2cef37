"""Chooses and creates the implementation of each protocol, as an `EngineConfig` asks."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from minutary_engine.asr.languages import UnsupportedLanguageDetector
from minutary_engine.asr.parakeet import Parakeet
from minutary_engine.asr.recognizers import ParakeetRecognizer, RecognizerRouter, WhisperRecognizer
from minutary_engine.asr.whisper_loader import WhisperLoader
from minutary_engine.audio.vad import EnergyVad, PyannoteVad
from minutary_engine.backends.cascade.checkpoint import cache_window_results
from minutary_engine.backends.cascade.models import CascadeModels, EncoderModels
from minutary_engine.backends.cascade.overlap.detection import OverlapDetector
from minutary_engine.backends.cascade.overlap.target_speaker import TargetSpeakerRecognizer
from minutary_engine.backends.cascade.track import TrackPipeline
from minutary_engine.backends.cascade.whisper_only import process_window_without_encoder
from minutary_engine.backends.cascade.window import ProcessWindow, WindowOptions, WindowProcessor
from minutary_engine.backends.speech_llm.feature_store import FeatureStore
from minutary_engine.config import Device, EngineConfig
from minutary_engine.diarization.diarizer import ClusteringDiarizer
from minutary_engine.diarization.embedders import DownloadedEmbedder, EmbeddingHead
from minutary_engine.diarization.rttm import RttmDiarizer
from minutary_engine.models.catalog import ModelCatalog
from minutary_engine.models.runtime import check_device_support
from minutary_engine.models.sources import ModelRole
from minutary_engine.options import MeetingOptions
from minutary_engine.progress import Progress
from minutary_engine.protocols import Backend, Diarizer, Recognizer, SpeakerEmbedder, VoiceActivityDetector
from minutary_engine.workers import create_worker_pool


def load_cascade_models(catalog: ModelCatalog, config: EngineConfig, progress: Progress) -> CascadeModels:
    """Download, prepare and load what `config` needs. Beside Parakeet, Whisper waits until a window needs it."""
    whisper_loader = WhisperLoader(catalog, config.device)
    if config.recognizer == "whisper":
        recognizer_model = catalog.install_model(ModelRole.WHISPER, progress)
        whisper_loader.load(progress)
        encoder_models = None
    else:
        check_device_support(config.device)  # Before a download of gigabytes.
        recognizer_model = catalog.install_model(ModelRole.RECOGNIZER, progress)
        encoder_models = _load_encoder_models(recognizer_model.path, config.device)
    return CascadeModels(
        recognizer_name=recognizer_model.name,
        voice_activity_detector=_load_voice_activity_detector(catalog, config, progress),
        downloaded_embedder=_load_downloaded_embedder(catalog, config, progress),
        encoder_models=encoder_models,
        whisper_loader=whisper_loader,
    )


@contextmanager
def open_track_pipelines(
    models: CascadeModels,
    config: EngineConfig,
    options: MeetingOptions,
    checkpoint_path: Path | None,
    feature_stores: Sequence[FeatureStore],
) -> Iterator[list[Backend]]:
    """Yield a back end for each track. They share one pool of workers. `feature_stores` is empty or has one each."""
    window_options = WindowOptions(
        options.hints, identifies_speakers=options.roster is not None, records_features=bool(feature_stores)
    )
    process_window = create_window_processor(models, window_options, options.progress)
    checkpoint_settings = (models.names, config.device, window_options)
    with (
        cache_window_results(process_window, checkpoint_path, checkpoint_settings) as cached_process_window,
        create_worker_pool() as pool,
    ):
        yield [
            TrackPipeline(
                models.voice_activity_detector,
                cached_process_window,
                _create_diarizer(models, config, max_speaker_count=1 if speaker_name else options.speaker_count),
                pool,
                feature_stores[track_index] if feature_stores else None,
                expects_whisper=config.recognizer == "whisper" or options.hints.requires_whisper,
            )
            for track_index, speaker_name in enumerate(options.layout.names)
        ]


def create_window_processor(models: CascadeModels, options: WindowOptions, progress: Progress) -> ProcessWindow:
    recognizer = _create_recognizer(models, options, progress)
    if models.encoder_models is None:
        return partial(process_window_without_encoder, recognizer, models.speaker_embedder)
    return WindowProcessor(models, recognizer, options).process_window


def _create_diarizer(models: CascadeModels, config: EngineConfig, max_speaker_count: int | None) -> Diarizer:
    if config.rttm_path:
        return RttmDiarizer(Path(config.rttm_path))
    return ClusteringDiarizer(max_speaker_count, models.primary_embedding_model)


def _create_recognizer(models: CascadeModels, options: WindowOptions, progress: Progress) -> Recognizer:
    load_whisper = partial(models.whisper_loader.load, progress)
    encoder_models = models.encoder_models
    if encoder_models is None or options.hints.requires_whisper:
        return WhisperRecognizer(load_whisper, options.hints)
    parakeet_recognizer = ParakeetRecognizer(
        encoder_models.parakeet, encoder_models.language_detector, options.hints, retry_gaps=not options.single_pass
    )
    return RecognizerRouter(parakeet_recognizer, load_whisper, options.hints)


def _load_encoder_models(parakeet_directory: Path, device: Device) -> EncoderModels:
    parakeet = Parakeet(parakeet_directory, device)
    return EncoderModels(
        parakeet, EmbeddingHead(), UnsupportedLanguageDetector(), OverlapDetector(), TargetSpeakerRecognizer(parakeet)
    )


def _load_voice_activity_detector(
    catalog: ModelCatalog, config: EngineConfig, progress: Progress
) -> VoiceActivityDetector:
    if config.voice_activity_detector == "energy":
        return EnergyVad()
    model = catalog.install_optional_model(ModelRole.SEGMENTATION, progress)
    return PyannoteVad(model.path, model.compute_tag()) if model else EnergyVad()


def _load_downloaded_embedder(
    catalog: ModelCatalog, config: EngineConfig, progress: Progress
) -> SpeakerEmbedder | None:
    if config.speaker_embedder == "built-in":
        return None
    # Without Parakeet there is no built-in embedder to fall back on.
    install_model = catalog.install_model if config.recognizer == "whisper" else catalog.install_optional_model
    model = install_model(ModelRole.EMBEDDER, progress)
    return DownloadedEmbedder(model.path, model.compute_tag()) if model else None
