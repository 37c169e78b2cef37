"""Checks each numeric step that the engine reimplements against transformers."""

import numpy as np
import pytest
import torch
from rapidfuzz.distance import Levenshtein
from safetensors.torch import load_file
from transformers import AutoProcessor, ParakeetForTDT

from minutary_assets import PRUNED_NEURONS_PATH
from minutary_engine.arrays import normalize_l2
from minutary_engine.asr import parakeet as parakeet_module
from minutary_engine.asr.encoder import compute_padded_log_mel
from minutary_engine.asr.parakeet import BLANK_TOKEN, DecodedToken, Parakeet, merge_tokens_into_words, select_token
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.audio.features import compute_log_mel
from minutary_engine.audio.loudness import normalize_loudness
from minutary_engine.models import runtime
from minutary_engine.models.sources import PARAKEET
from minutary_engine.transcript import Word, normalize_word_text
from support.speech import MEETING_SCRIPT, simulate_meeting, simulate_spanish_meeting, synthesize_speech

SPEAKER, SENTENCE = MEETING_SCRIPT[2]
MODULE_NAMES_BY_PROJECTION = {
    "narrow1": "feed_forward1.linear2",
    "narrow2": "feed_forward2.linear2",
    "convolved": "conv.pointwise_conv2",
}


@pytest.fixture(scope="module")
def parakeet(parakeet_directory):
    return Parakeet(parakeet_directory, "cpu")


@pytest.fixture(scope="module")
def reference_model():
    return ParakeetForTDT.from_pretrained(PARAKEET.repository, revision=PARAKEET.revision).eval().requires_grad_(False)


@pytest.fixture
def pruned_reference_model(reference_model):
    """The reference model, with the pruned neurons held at their constant activations."""

    def make_pruning_hook(constants):
        return lambda _, inputs: torch.where(constants.isnan(), inputs[0], constants)

    hooks = []
    for key, constants in load_file(PRUNED_NEURONS_PATH).items():
        layer_name, _, projection = key.rpartition(".")
        if projection == "convolved":
            constants = constants[:, None]  # A convolution's input has its channels first.
        module = reference_model.get_submodule(f"{layer_name}.{MODULE_NAMES_BY_PROJECTION[projection]}")
        hooks.append(module.register_forward_pre_hook(make_pruning_hook(constants)))
    yield reference_model
    for hook in hooks:
        hook.remove()


def normalize_features(log_mel):
    return (log_mel - log_mel.mean(axis=0)) / (log_mel.std(axis=0, ddof=1) + 1e-5)


def encode_with_reference(reference_model, samples):
    features = normalize_features(compute_padded_log_mel(normalize_loudness(samples)))
    hidden = reference_model.encoder(torch.from_numpy(features)[None]).last_hidden_state
    return reference_model.encoder_projector(hidden)[0].numpy()


def encode_with_graphs(parakeet, samples):
    return parakeet.encode(parakeet.lower_encoder.run_lower_layers(samples).hidden)


def transcribe_sentence(parakeet):
    return " ".join(word.text for word in parakeet.transcribe(synthesize_speech(SPEAKER, SENTENCE)))


def test_log_mel_matches_reference(simulated_meeting):
    samples = simulated_meeting.samples[: 5 * SAMPLE_RATE + 77]
    extractor = AutoProcessor.from_pretrained(PARAKEET.repository, revision=PARAKEET.revision).feature_extractor
    expected = extractor(samples, sampling_rate=SAMPLE_RATE, return_tensors="np").input_features[0, :-1]
    np.testing.assert_allclose(normalize_features(compute_log_mel(samples)), expected, atol=2e-3)


@pytest.mark.parametrize("seconds", [0.7, 6.03, 22])
def test_encoder_matches_pruned_reference(parakeet, pruned_reference_model, simulated_meeting, seconds):
    samples = simulated_meeting.samples[: int(seconds * SAMPLE_RATE)]
    actual = encode_with_graphs(parakeet, samples)
    expected = encode_with_reference(pruned_reference_model, samples)
    assert actual.shape == expected.shape
    similarities = (normalize_l2(actual) * normalize_l2(expected)).sum(axis=1)
    assert np.median(similarities) > 0.99
    assert similarities.mean() > 0.975  # Where a token falls one frame earlier or later, those frames differ widely.


@pytest.mark.parametrize("language", ["en", "es"])
def test_int8_encoder_is_as_accurate_as_float_on_long_window(parakeet, reference_model, language):
    meeting = simulate_meeting(MEETING_SCRIPT[:5]) if language == "en" else simulate_spanish_meeting()
    expected = [normalize_word_text(text) for turn in meeting.reference for text in turn["words"].split()]

    def count_errors(words):
        return Levenshtein.distance(expected, [word.normalized_text for word in words])

    float_error_count = count_errors(parakeet.decode(encode_with_reference(reference_model, meeting.samples)))
    assert float_error_count + 1 < len(expected) / 4
    assert count_errors(parakeet.transcribe(meeting.samples)) <= float_error_count + 1


def test_float_upper_graph_transcribes_on_cpu(parakeet_directory, monkeypatch):
    def load_float_graph(path, device):
        return runtime.load_session(path.with_suffix(".float.onnx"))

    monkeypatch.setattr(parakeet_module, "load_session_on_device", load_float_graph)
    assert transcribe_sentence(Parakeet(parakeet_directory)) == SENTENCE


@pytest.mark.skipif(not runtime.has_cuda_provider(), reason="needs ONNX Runtime's CUDA provider")
def test_float_upper_graph_transcribes_on_cuda(parakeet_directory):
    parakeet = Parakeet(parakeet_directory, "cuda")
    assert parakeet._upper_encoder.get_providers()[0] == runtime.CUDA_PROVIDER
    assert transcribe_sentence(parakeet) == SENTENCE


def test_unsigned_weights_for_processors_without_vnni_transcribe(parakeet_directory, monkeypatch):
    monkeypatch.setattr(runtime, "has_int8_saturation", lambda: True)
    assert transcribe_sentence(Parakeet(parakeet_directory, "cpu")) == SENTENCE


def test_predictor_and_joint_match_reference(parakeet, reference_model):
    tokens = [300, 4000, 7877]
    prediction = parakeet.compute_predictions(tokens)[-1:]
    decoder = reference_model.decoder
    lstm_outputs, _ = decoder.lstm(decoder.embedding(torch.tensor([[BLANK_TOKEN, *tokens]])))
    expected_prediction = decoder.decoder_projector(lstm_outputs[:, -1])
    assert np.corrcoef(prediction[0], expected_prediction[0])[0, 1] > 0.995

    frame = encode_with_graphs(parakeet, synthesize_speech(*MEETING_SCRIPT[0]))[10:11]
    logits = parakeet._run_joint(frame, prediction)
    expected_logits = reference_model.joint.head((torch.from_numpy(frame) + expected_prediction).relu())
    assert np.corrcoef(logits[0], expected_logits[0])[0, 1] > 0.995


def test_transcribe_gives_case_punctuation_times_and_confidence(parakeet):
    samples = synthesize_speech(SPEAKER, SENTENCE)
    words = parakeet.transcribe(np.pad(samples, (2 * SAMPLE_RATE, SAMPLE_RATE)))
    assert " ".join(word.text for word in words) == SENTENCE
    assert words[0].start == pytest.approx(2, abs=0.4)
    assert words[-1].end == pytest.approx(2 + len(samples) / SAMPLE_RATE, abs=0.4)
    assert all(word.start < word.end for word in words)
    assert all(0.3 < word.confidence <= 1 for word in words)


def test_select_token_overrules_blank_only_for_clear_token():
    logits = np.full(BLANK_TOKEN + 1, -20.0)
    logits[BLANK_TOKEN] = 0.5
    logits[7] = 0
    assert select_token(logits, blank_penalty=0)[0] == BLANK_TOKEN
    assert select_token(logits, blank_penalty=1) == (7, pytest.approx(1 / (1 + np.exp(0.5)), abs=1e-3))
    logits[8:12] = -0.1
    assert select_token(logits, blank_penalty=1)[0] == BLANK_TOKEN


def test_merge_tokens_ignores_punctuation_and_control_tokens():
    tokens = [
        DecodedToken(".", 0, 1, 1),
        DecodedToken("▁He", 1, 2, 0.9),
        DecodedToken("<unk>", 2, 3, 0.1),
        DecodedToken("y", 2, 4, 0.8),
        DecodedToken("!", 9, 10, 0.2),
    ]
    assert merge_tokens_into_words(tokens) == [Word("Hey!", 0.08, 0.32, 0.8)]
