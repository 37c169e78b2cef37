"""The lower layers of Parakeet's encoder, whose output serves the recognizer and all the heads."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from minutary_engine.arrays import Floats
from minutary_engine.audio import ENCODER_FRAME_SAMPLES, MEL_FRAMES_PER_ENCODER_FRAME
from minutary_engine.audio.features import compute_log_mel
from minutary_engine.audio.loudness import normalize_loudness
from minutary_engine.models.runtime import load_session
from minutary_engine.protocols import EncoderStates

# Parakeet, at any precision, often returns nothing for very clean audio or for speech that touches an edge. So each
# window gets dither, and this many encoder frames of padding on both sides.
MARGIN_FRAMES = 3
NO_ADAPTER_INPUTS = {"labels": np.zeros((1, 0), np.float32)}


@dataclass(frozen=True, slots=True)
class EncoderConfig:
    dither: float = 0.001  # The standard deviation of the added noise: 34 dB below the speech.
    subsampling_block_mel_frames: int = 24 * MEL_FRAMES_PER_ENCODER_FRAME  # A whole window at once takes 300 MB.


ENCODER_CONFIG = EncoderConfig()


class LowerEncoder:
    def __init__(self, model_directory: Path) -> None:
        self._subsampler = load_session(model_directory / "subsampler.onnx")
        self._layers = load_session(model_directory / "lower.onnx")

    def run_lower_layers(self, samples: Floats, dither: float = ENCODER_CONFIG.dither) -> EncoderStates:
        log_mel = compute_padded_log_mel(normalize_loudness(samples), dither)
        patches = self.compute_patches(log_mel, log_mel)
        layer_outputs, hidden = self.run_layers(patches)
        margin_mel_frames = MARGIN_FRAMES * MEL_FRAMES_PER_ENCODER_FRAME
        unpadded_log_mel = log_mel[margin_mel_frames:-margin_mel_frames]
        return EncoderStates(unpadded_log_mel, remove_margins(layer_outputs), hidden, patches)

    def compute_patches(self, log_mel: Floats, reference_log_mel: Floats) -> Floats:
        """Subsample `log_mel` to the first layer's input, normalized by the statistics of `reference_log_mel`."""
        features = (log_mel - reference_log_mel.mean(axis=0)) / (reference_log_mel.std(axis=0, ddof=1) + 1e-5)
        block_starts = range(0, len(features), ENCODER_CONFIG.subsampling_block_mel_frames)
        return np.concatenate([self._subsample_block(features, start) for start in block_starts])

    def run_layers(self, patches: Floats, adapter_inputs: Mapping[str, Floats] = NO_ADAPTER_INPUTS) -> list[Floats]:
        """Return the layer outputs and the hidden state. `adapter_inputs` has `labels` and an adapter's tensors."""
        return self._layers.run(["layer_outputs", "hidden"], {"patches": patches, **adapter_inputs})

    def _subsample_block(self, features: Floats, start: int) -> Floats:
        context_patches = min(start, 1)  # A patch's receptive field includes the mel frames of the previous patch.
        first_frame = start - context_patches * MEL_FRAMES_PER_ENCODER_FRAME
        block = features[first_frame : start + ENCODER_CONFIG.subsampling_block_mel_frames]
        return self._subsampler.run(None, {"features": block})[0][context_patches:]


def compute_padded_log_mel(samples: Floats, dither: float = ENCODER_CONFIG.dither) -> Floats:
    """Return the log-mel spectrogram of `samples` with the margins and deterministic dither."""
    padded = np.pad(samples, MARGIN_FRAMES * ENCODER_FRAME_SAMPLES)
    noise = np.random.default_rng(0).standard_normal(len(padded), np.float32)
    return compute_log_mel(padded + dither * noise)


def remove_margins(encoder_frames: Floats) -> Floats:
    return encoder_frames[MARGIN_FRAMES:-MARGIN_FRAMES]
