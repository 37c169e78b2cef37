from dataclasses import replace

import numpy as np
import pytest
import torch

from minutary_engine.arrays import normalize_l2
from minutary_engine.diarization.embedders import EmbeddingHead, build_head_input
from minutary_training.speaker_embedding.head import export_embedding_head, import_embedding_head
from minutary_training.speaker_embedding.trainer import (
    EmbeddingTrainingConfig,
    load_embedding_dataset,
    train_embedding_head,
)
from support.speech import MEETING_SCRIPT, synthesize_speech
from support.training import read_total_losses

CONFIG = EmbeddingTrainingConfig(step_count=100, warmup_steps=30, batch_meetings=1, frames_per_meeting=80)


class InterruptingList(list):
    """Simulates Ctrl+C in the first training step after `checkpoint_path` has been written."""

    def __init__(self, items, checkpoint_path):
        super().__init__(items)
        self._checkpoint_path = checkpoint_path

    def __getitem__(self, index):
        if self._checkpoint_path.exists():
            raise KeyboardInterrupt
        return super().__getitem__(index)


@pytest.fixture(scope="module")
def work_directory(fit_small_model):
    return fit_small_model("voices", "--hours", 0.05, "--steps", 3)


@pytest.fixture(scope="module")
def dataset(work_directory):
    return load_embedding_dataset(sorted(work_directory.glob("features/*.npz")))


@pytest.fixture(scope="module")
def trained_head(dataset, work_directory):
    return train_embedding_head(dataset, CONFIG, work_directory / "longer.pt")


@pytest.fixture(scope="module")
def exported_path(trained_head, work_directory):
    export_embedding_head(trained_head, work_directory / "longer.onnx")
    return work_directory / "longer.onnx"


@pytest.fixture(scope="module")
def utterance_features(recognizer):
    """The head's input for two utterances of John and one of Lisa."""
    recordings = [synthesize_speech(*MEETING_SCRIPT[index]) for index in (1, 5, 0)]
    return [build_head_input(recognizer.lower_encoder.run_lower_layers(samples)) for samples in recordings]


def test_voices_recipe_exports_checkpointed_weights(work_directory):
    _, parameters, _ = torch.load(work_directory / "checkpoint.pt")
    exported_bias = import_embedding_head(work_directory / "voices.onnx").frame_head.output_projection.bias
    torch.testing.assert_close(exported_bias, parameters["0.trunk.exit.bias"], atol=0, rtol=0)


@pytest.mark.usefixtures("trained_head")
def test_embedding_training_lowers_loss(work_directory):
    losses = read_total_losses(work_directory / "longer.jsonl")
    assert np.mean(losses[-20:]) < 0.5 * np.mean(losses[:20])


def test_embedding_training_resumes_exactly(dataset, tmp_path):
    config = replace(CONFIG, step_count=6, warmup_steps=1, checkpoint_interval_steps=3)
    expected_head = train_embedding_head(dataset, config, tmp_path / "uninterrupted.pt")
    checkpoint_path = tmp_path / "interrupted.pt"
    interrupting_dataset = dataset._replace(meetings=InterruptingList(dataset.meetings, checkpoint_path))
    with pytest.raises(KeyboardInterrupt):
        train_embedding_head(interrupting_dataset, config, checkpoint_path)
    resumed_head = train_embedding_head(dataset, config, checkpoint_path)
    torch.testing.assert_close(resumed_head.state_dict(), expected_head.state_dict(), atol=1e-4, rtol=0)


def test_import_embedding_head_restores_exported_weights(trained_head, exported_path):
    imported_head = import_embedding_head(exported_path)
    torch.testing.assert_close(imported_head.state_dict(), trained_head.state_dict(), atol=2e-3, rtol=0)


def test_exported_head_computes_same_embeddings_as_trained_head(trained_head, exported_path, utterance_features):
    embeddings, _ = EmbeddingHead(exported_path).embed_frames(utterance_features[0])
    expected, _ = trained_head(torch.from_numpy(utterance_features[0]))
    similarities = (normalize_l2(embeddings) * normalize_l2(expected.detach().numpy())).sum(axis=1)
    assert similarities.mean() > 0.99


def test_exported_head_separates_speakers(exported_path, utterance_features):
    embeddings = []
    for features in utterance_features:
        frame_embeddings, _ = EmbeddingHead(exported_path).embed_frames(features)
        embeddings.append(normalize_l2(frame_embeddings.sum(axis=0)))
    john, john_again, lisa = embeddings
    assert john @ john_again > john @ lisa + 0.3
