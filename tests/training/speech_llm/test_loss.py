import numpy as np
import pytest

from minutary_training.speech_llm import loss
from minutary_training.speech_llm.loss import WeightedLoss
from support.speech_llm import build_tiny_model, make_cached_recording, sample_tiny_batch


def test_loss_weights_scale_each_token_kind(tiny_models, cached_recordings):
    model = build_tiny_model(tiny_models)
    batch = sample_tiny_batch(model, cached_recordings)
    unweighted = WeightedLoss(model, (1, 1, 1))(batch[:1])
    weighted = WeightedLoss(model, (1, 1.5, 2))(batch[:1])
    ratios = [(weighted[kind] / unweighted[kind]).item() for kind in ("text", "time", "speaker")]
    assert ratios == pytest.approx([1, 1.5, 2])


@pytest.mark.parametrize("uses_draft", [False, True])
def test_batch_loss_is_mean_over_targets_of_examples(tiny_models, cached_recordings, monkeypatch, uses_draft):
    model = build_tiny_model(tiny_models, uses_draft=uses_draft)
    two_speaker_recording = make_cached_recording("c", cached_recordings[0].feature_store_path, turn_count=2)
    batch = [sample_tiny_batch(model, [recording])[0] for recording in (two_speaker_recording, cached_recordings[0])]
    loss_module = WeightedLoss(model, (1, 1, 1))
    target_counts = [len(example.target_tokens) for example in batch]
    example_losses = [sum(loss_module([example]).values()).item() for example in batch]
    monkeypatch.setattr(loss, "LOGIT_CHUNK_ROWS", 3)
    assert sum(loss_module(batch).values()).item() == pytest.approx(np.average(example_losses, weights=target_counts))
