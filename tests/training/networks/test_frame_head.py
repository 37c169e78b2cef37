import numpy as np
import torch

from minutary_engine.models.runtime import load_session
from minutary_training.networks.frame_head import FrameHead


def test_onnx_export_computes_same_outputs_as_torch(tmp_path):
    torch.manual_seed(0)
    features = 3 + 5 * torch.randn(50, 40)
    head = FrameHead(features, 8, dilations=(1, 3, 6), hidden_size=32).eval()
    (tmp_path / "head.onnx").write_bytes(head.serialize_to_onnx())
    [outputs] = load_session(tmp_path / "head.onnx").run(["outputs"], {"features": features.numpy()})
    expected = head(features).detach().numpy()
    assert np.linalg.norm(outputs - expected) < 0.05 * np.linalg.norm(expected)
