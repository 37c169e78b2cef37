import numpy as np
import pytest

from minutary_engine.asr.languages import UnsupportedLanguageDetector
from support.speech import MEETING_SCRIPT, synthesize_speech
from support.training import read_total_losses


@pytest.fixture(scope="module")
def work_directory(fit_small_model):
    """The result of training on five meetings, the last of which is in reversed English."""
    return fit_small_model("language", "--hours", 0.02, "--steps", 40)


def test_language_recipe_lowers_loss(work_directory):
    losses = read_total_losses(work_directory / "language.jsonl")
    assert np.mean(losses[-3:]) < 0.5 * np.mean(losses[:3])


def test_exported_language_head_flags_reversed_speech(work_directory, recognizer):
    detector = UnsupportedLanguageDetector(work_directory / "language.onnx")

    def compute_mean_probability(samples):
        hidden = recognizer.lower_encoder.run_lower_layers(samples).hidden
        return detector.compute_probabilities(hidden, recognizer.encode(hidden)).mean()

    samples = synthesize_speech(*MEETING_SCRIPT[1])
    assert compute_mean_probability(samples[::-1]) > compute_mean_probability(samples) + 0.3
