"""Audio encoders, and the projectors that map their frames to the LLM's embedding space."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoFeatureExtractor, AutoModel

from minutary_engine.arrays import Floats
from minutary_engine.audio import ENCODER_FRAME_SAMPLES, SAMPLE_RATE
from minutary_engine.backends.speech_llm.pretrained import load_pretrained

SUBFRAMES_PER_FRAME = 4  # Whisper and WavLM have frames of 20 ms; ours have 80 ms
WHISPER_WINDOW_SAMPLES = 30 * SAMPLE_RATE
MIN_PROJECTOR_SIZE = 256
PROJECTOR_TRANSFORMER_LAYERS = 2
PROJECTOR_ATTENTION_HEADS = 4


def pad_or_trim(frames: Tensor, frame_count: int) -> Tensor:
    """Return exactly `frame_count` frames, by truncating or by appending zeros."""
    return nn.functional.pad(frames[:frame_count], (0, 0, 0, max(frame_count - len(frames), 0)))


class AudioEncoder(nn.Module):
    """The trainable encoder of a Parakeet or a Whisper. Whisper's frames are stacked to 80 ms."""

    def __init__(self, name: str) -> None:
        super().__init__()
        model = load_pretrained(AutoModel, name, dtype=torch.float32)
        self._feature_extractor = load_pretrained(AutoFeatureExtractor, name)
        self._is_whisper = model.config.model_type == "whisper"
        self.pretrained_encoder = model.encoder
        self.output_size: int = model.encoder.config.hidden_size
        if self._is_whisper:
            self.output_size *= SUBFRAMES_PER_FRAME

    def forward(self, waveforms: Sequence[Floats]) -> list[Tensor]:
        """Return [frames, output_size] for each waveform. They run as one batch, and do not affect each other."""
        encode_batch = self._encode_with_whisper if self._is_whisper else self._encode_with_parakeet
        return [
            pad_or_trim(hidden_states.reshape(-1, self.output_size), len(samples) // ENCODER_FRAME_SAMPLES)
            for samples, hidden_states in zip(waveforms, encode_batch(waveforms), strict=True)
        ]

    def _encode_with_whisper(self, waveforms: Sequence[Floats]) -> Sequence[Tensor]:
        windows_by_waveform = [
            np.split(samples, range(WHISPER_WINDOW_SAMPLES, len(samples), WHISPER_WINDOW_SAMPLES))
            for samples in waveforms
        ]
        features = self._extract_features([window for windows in windows_by_waveform for window in windows])
        hidden_states = self.pretrained_encoder(features.input_features).last_hidden_state
        return hidden_states.split([len(windows) for windows in windows_by_waveform])

    def _encode_with_parakeet(self, waveforms: Sequence[Floats]) -> Sequence[Tensor]:
        features = self._extract_features(list(waveforms))
        # An unpadded waveform has one more feature frame than its mask covers, and exported models attend to it.
        attention_mask = nn.functional.pad(features.attention_mask[:, :-1], (1, 0), value=True)
        return self.pretrained_encoder(features.input_features, attention_mask).last_hidden_state.unbind()

    def _extract_features(self, waveforms: list[Floats]) -> Any:
        with torch.autocast("cpu", enabled=False):
            features = self._feature_extractor(waveforms, sampling_rate=SAMPLE_RATE, return_tensors="pt")
        return features.to(self.pretrained_encoder.device)


class Projector(nn.Module):
    """A strided convolution and an MLP. SpeakerLM's variant has Transformer layers between them."""

    def __init__(self, input_size: int, output_size: int, stride: int, *, use_transformer: bool = False) -> None:
        super().__init__()
        self._stride = stride
        inner_size = max(MIN_PROJECTOR_SIZE, output_size // 256 * 64)  # a quarter of a wide LLM's, in multiples of 64
        self.convolution = nn.Linear(input_size * stride, inner_size)  # its kernel size equals its stride
        layers: list[nn.Module] = []
        if use_transformer:
            layers += [
                nn.TransformerEncoderLayer(inner_size, PROJECTOR_ATTENTION_HEADS, 4 * inner_size, norm_first=True)
                for _ in range(PROJECTOR_TRANSFORMER_LAYERS)
            ]
        self.output_layers = nn.Sequential(
            *layers,
            nn.GELU(),
            nn.Linear(inner_size, inner_size),
            nn.GELU(),
            nn.Linear(inner_size, output_size),
            nn.LayerNorm(output_size),
        )

    def forward(self, frames: Tensor) -> Tensor:
        """Map [frames, input_size] to [ceil(frames / stride), output_size]."""
        output_count = ceil(len(frames) / self._stride)
        stacked_frames = pad_or_trim(frames, output_count * self._stride).reshape(output_count, -1)
        return self.output_layers(self.convolution(stacked_frames))


class AuxiliaryEncoder(nn.Module):
    """SDR-LLM's speaker encoder: a learned weighted sum of all the layers of a frozen WavLM, and a projector."""

    def __init__(self, name: str, output_size: int, stride: int) -> None:
        super().__init__()
        self.frozen_encoder = load_pretrained(AutoModel, name, dtype=torch.float32)
        self.layer_logits = nn.Parameter(torch.zeros(self.frozen_encoder.config.num_hidden_layers + 1))
        self.projector = Projector(self.frozen_encoder.config.hidden_size, output_size, SUBFRAMES_PER_FRAME * stride)

    def forward(self, samples: Floats, frame_count: int) -> Tensor:
        """Return [ceil(frame_count / stride), output_size]."""
        waveform = torch.as_tensor(samples / (samples.std() + 1e-5), device=self.layer_logits.device)
        with torch.no_grad():
            outputs = self.frozen_encoder.eval()(waveform[None], output_hidden_states=True)
            layer_outputs = torch.cat(outputs.hidden_states)  # [layers, subframes, size]
        weighted_sum = (layer_outputs * self.layer_logits.softmax(0)[:, None, None]).sum(dim=0)
        return self.projector(pad_or_trim(weighted_sum, SUBFRAMES_PER_FRAME * frame_count))
