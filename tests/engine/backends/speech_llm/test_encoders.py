import numpy as np
import pytest
import torch
from transformers import AutoFeatureExtractor

from minutary_engine.audio import ENCODER_FRAME_SAMPLES, SAMPLE_RATE
from minutary_engine.backends.speech_llm.encoders import AudioEncoder


@pytest.mark.parametrize("encoder_name", ["parakeet", "whisper"])
@torch.inference_mode()
def test_batched_waveforms_are_encoded_as_each_is_alone(tiny_models, encoder_name):
    encoder = AudioEncoder(str(tiny_models / encoder_name))
    feature_extractor = AutoFeatureExtractor.from_pretrained(tiny_models / encoder_name)
    rng = np.random.default_rng(0)
    frame_counts = [7, 20]
    waveforms = [rng.normal(0, 0.1, count * ENCODER_FRAME_SAMPLES).astype(np.float32) for count in frame_counts]
    for samples, frame_count, frames in zip(waveforms, frame_counts, encoder(waveforms), strict=True):
        features = feature_extractor(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features
        expected = encoder.pretrained_encoder(features).last_hidden_state.reshape(-1, encoder.output_size)
        torch.testing.assert_close(frames, expected[:frame_count], atol=1e-4, rtol=0)
