from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from minutary_assets import TARGET_SPEAKER_ADAPTER_PATH
from minutary_engine.models.runtime import load_session
from minutary_training.frame_features import LabelledFrames
from minutary_training.overlap import detector, trainer
from minutary_training.overlap.detector import train_overlap_detector
from support.training import read_loss_log, read_total_losses


@pytest.fixture(scope="module", autouse=True)
def small_batches():
    adapter_config = replace(trainer.ADAPTER_TRAINING_CONFIG, examples_per_shard=1, statistics_batch_count=1)
    detector_config = replace(detector.DETECTOR_TRAINING_CONFIG, batch_excerpts=8)
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(trainer, "ADAPTER_TRAINING_CONFIG", adapter_config)
        monkeypatch.setattr(detector, "DETECTOR_TRAINING_CONFIG", detector_config)
        yield


@pytest.fixture(scope="module")
def work_directory(fit_small_model):
    return fit_small_model("overlap", "--hours", 0.013, "--steps", 2)


@pytest.fixture(scope="module")
def feature_paths(work_directory):
    return sorted(work_directory.glob("features/*.npz"))


def get_tensor_shapes(tensors):
    return {name: tensor.shape for name, tensor in tensors.items()}


def test_overlap_recipe_adapter_has_tensors_of_shipped_adapter(work_directory):
    adapter = load_file(work_directory / "adapter.safetensors")
    assert get_tensor_shapes(adapter) == get_tensor_shapes(load_file(TARGET_SPEAKER_ADAPTER_PATH))


def test_overlap_recipe_updates_every_adapter_tensor_in_both_stages(work_directory):
    _, first_parameters, _ = torch.load(work_directory / "states.pt")
    _, final_parameters, _ = torch.load(work_directory / "words.pt")
    for name, parameter in first_parameters.items():
        assert parameter.any(), name  # most are initialized to zero
        assert not torch.equal(parameter, final_parameters[name]), name


def test_overlap_recipe_exports_final_lora_matrices(work_directory):
    _, parameters, _ = torch.load(work_directory / "words.pt")
    for name, array in load_file(work_directory / "adapter.safetensors").items():
        if not name.endswith("shift"):  # test_encoder covers the scaling of the shifts
            np.testing.assert_array_equal(array, parameters[f"0.{name}"].detach().half().numpy())


def test_overlap_recipe_adds_transducer_loss_in_second_stage(work_directory):
    assert "words" not in read_loss_log(work_directory / "states.jsonl")[-1]
    assert 0 < read_loss_log(work_directory / "words.jsonl")[-1]["words"] < np.inf


def test_overlap_recipe_exports_embedding_head_for_encoder_states(work_directory):
    features = np.random.default_rng(0).standard_normal((10, 4096), np.float32)
    [embeddings] = load_session(work_directory / "sides.onnx").run(["outputs"], {"features": features})
    assert embeddings.shape == (10, 128)


def test_overlap_recipe_exports_trained_detector(work_directory, feature_paths):
    head = train_overlap_detector(feature_paths, 2, work_directory / "detector.pt")  # only restores the checkpoint
    features = LabelledFrames.load(feature_paths[0]).features.astype(np.float32)
    [logits] = load_session(work_directory / "overlap.onnx").run(["outputs"], {"features": features})
    np.testing.assert_allclose(logits, head(torch.from_numpy(features)).detach().numpy(), atol=0.1)


def test_detector_training_lowers_loss(feature_paths, tmp_path):
    train_overlap_detector(feature_paths, 15, tmp_path / "detector.pt")
    losses = read_total_losses(tmp_path / "detector.jsonl")
    assert np.mean(losses[-3:]) < 0.7 * np.mean(losses[:3])
