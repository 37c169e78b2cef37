"""The cascade's models in memory. Every meeting and every thread shares them."""

from dataclasses import dataclass, replace
from pathlib import Path

from minutary_engine.asr.languages import UnsupportedLanguageDetector
from minutary_engine.asr.parakeet import Parakeet
from minutary_engine.asr.whisper_loader import WhisperLoader
from minutary_engine.backends.cascade.overlap.detection import OverlapDetector
from minutary_engine.backends.cascade.overlap.target_speaker import TargetSpeakerRecognizer
from minutary_engine.diarization.embedders import BuiltInEmbedder, EmbeddingHead
from minutary_engine.errors import ModelError
from minutary_engine.protocols import SpeakerEmbedder, VoiceActivityDetector
from minutary_engine.subsegment import EmbeddingModel


@dataclass(frozen=True, slots=True)
class EncoderModels:
    """Parakeet, and the small models that take its encoder's states."""

    parakeet: Parakeet
    embedding_head: EmbeddingHead
    language_detector: UnsupportedLanguageDetector
    overlap_detector: OverlapDetector
    target_speaker_recognizer: TargetSpeakerRecognizer


@dataclass(frozen=True, slots=True)
class CascadeModels:
    """At least one of `downloaded_embedder` and `encoder_models` is present."""

    recognizer_name: str
    voice_activity_detector: VoiceActivityDetector
    downloaded_embedder: SpeakerEmbedder | None
    encoder_models: EncoderModels | None
    whisper_loader: WhisperLoader

    @property
    def speaker_embedder(self) -> SpeakerEmbedder:
        """The embedder that identifies people, which is the more accurate one."""
        if self.downloaded_embedder:
            return self.downloaded_embedder
        encoder_models = self.require_encoder_models()
        return BuiltInEmbedder(encoder_models.parakeet.lower_encoder, encoder_models.embedding_head)

    @property
    def primary_embedding_model(self) -> EmbeddingModel:
        """The model that embeds every subsegment, which is the cheaper one."""
        return EmbeddingModel.BUILT_IN if self.encoder_models else EmbeddingModel.DOWNLOADED

    @property
    def names(self) -> dict[str, str]:
        """The name of the model in each role, as `Transcript.models` records it."""
        names = {
            "words": self.recognizer_name,
            "segmentation": self.voice_activity_detector.model_name,
            "voiceprint": self.speaker_embedder.model_name,
        }
        if self.encoder_models:
            head_name = self.encoder_models.embedding_head.model_name
            if self.voice_activity_detector.accepts_noise:
                names["segmentation"] = head_name
            if self.downloaded_embedder:
                names["voiceprint"] += f" with {head_name}"
            names["overlap"] = self.encoder_models.target_speaker_recognizer.model_name
        return names

    def require_encoder_models(self) -> EncoderModels:
        if self.encoder_models is None:
            raise ModelError('This needs Parakeet, which `recognizer="whisper"` excludes.')
        return self.encoder_models

    def with_embedding_head(self, path: Path) -> CascadeModels:
        """Return the same models, with a tuned head in place of the built-in one."""
        encoder_models = replace(self.require_encoder_models(), embedding_head=EmbeddingHead(path))
        return replace(self, encoder_models=encoder_models)
