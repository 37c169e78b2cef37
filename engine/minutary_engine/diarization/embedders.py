"""The implementations of `SpeakerEmbedder`: a small head on Parakeet's lower layers, and a 3D-Speaker model."""

from pathlib import Path

import numpy as np

from minutary_assets import EMBEDDING_HEAD_PATH
from minutary_engine.arrays import Floats, normalize_l2
from minutary_engine.asr.encoder import LowerEncoder
from minutary_engine.audio import MEL_FRAMES_PER_ENCODER_FRAME, SAMPLE_RATE
from minutary_engine.audio.features import KALDI_BIN_COUNT, compute_kaldi_filterbanks
from minutary_engine.audio.loudness import normalize_loudness
from minutary_engine.models.runtime import load_checked_session, load_session
from minutary_engine.models.sources import BUILT_IN_MODEL_PREFIX
from minutary_engine.models.versions import format_versioned_name
from minutary_engine.protocols import EncoderStates
from minutary_engine.subsegment import EmbeddingModel

MIN_DOWNLOADED_INPUT_SAMPLES = SAMPLE_RATE // 4  # The model's statistics pooling needs several frames.


def build_head_input(states: EncoderStates) -> Floats:
    """Return [encoder frames, 3328]: the layer outputs, and the log-mel, which keeps the timbre that they discard."""
    frame_count = len(states.layer_outputs)
    half_frame = MEL_FRAMES_PER_ENCODER_FRAME // 2
    padded_log_mel = np.pad(states.log_mel, ((half_frame, MEL_FRAMES_PER_ENCODER_FRAME), (0, 0)), "edge")
    centered_log_mel = padded_log_mel[: frame_count * MEL_FRAMES_PER_ENCODER_FRAME]
    half_frame_means = centered_log_mel.reshape(frame_count, 2, half_frame, -1).mean(axis=2)
    return np.concatenate([states.layer_outputs, half_frame_means.reshape(frame_count, -1)], axis=1)


class EmbeddingHead:
    """The built-in voice model."""

    def __init__(self, path: Path = EMBEDDING_HEAD_PATH) -> None:
        self._session = load_session(path)
        name = BUILT_IN_MODEL_PREFIX if path == EMBEDDING_HEAD_PATH else f"{BUILT_IN_MODEL_PREFIX}, tuned"
        self.model_name = format_versioned_name(name, path)

    def embed_frames(self, features: Floats) -> tuple[Floats, Floats]:
        """Return frame embeddings [frames, 128], whose sum is a speaker embedding, and the probabilities of speech."""
        frame_embeddings, speech_probabilities = self._session.run(["voices", "speech"], {"features": features})
        return frame_embeddings, speech_probabilities


class BuiltInEmbedder:
    """Embeds audio by itself, for enrollment. In a meeting, the cascade applies the head to states that it has."""

    model = EmbeddingModel.BUILT_IN

    def __init__(self, lower_encoder: LowerEncoder, head: EmbeddingHead) -> None:
        self._lower_encoder = lower_encoder
        self._head = head
        self.model_name = head.model_name

    def embed_speech(self, samples: Floats) -> Floats:
        features = build_head_input(self._lower_encoder.run_lower_layers(samples))
        frame_embeddings, speech_probabilities = self._head.embed_frames(features)
        return normalize_l2(speech_probabilities @ frame_embeddings)


class DownloadedEmbedder:
    """A model from the 3D-Speaker toolkit, such as CAM++."""

    model = EmbeddingModel.DOWNLOADED

    def __init__(self, path: Path, model_name: str) -> None:
        self._session = load_checked_session(path, input_shape=(1, 120, KALDI_BIN_COUNT), output_rank=2)
        self.model_name = model_name

    def embed_speech(self, samples: Floats) -> Floats:
        if len(samples) < MIN_DOWNLOADED_INPUT_SAMPLES:
            samples = np.resize(samples, MIN_DOWNLOADED_INPUT_SAMPLES)  # Repeats the audio.
        features = compute_kaldi_filterbanks(normalize_loudness(samples))
        mean_normalized = features - features.mean(axis=0)
        return normalize_l2(self._session.run(None, {"x": mean_normalized[None]})[0][0])
