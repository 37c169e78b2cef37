import numpy as np
import torch
from safetensors.torch import load_file

from minutary_assets import TARGET_SPEAKER_ADAPTER_PATH
from minutary_engine.models.parakeet_weights import HIDDEN_SIZE
from minutary_training.overlap.encoder import LABEL_CLASS_COUNT, TargetSpeakerEncoder
from minutary_training.overlap.trainer import ADAPTER_TRAINING_CONFIG
from support.speech import synthesize_speech


def test_torch_encoder_matches_engine_graph_with_shipped_adapter(recognizer, parakeet_weights_path):
    encoder = TargetSpeakerEncoder(parakeet_weights_path, ADAPTER_TRAINING_CONFIG.lora_rank).requires_grad_(False)
    encoder.load_state_dict(load_file(TARGET_SPEAKER_ADAPTER_PATH))
    for layer in encoder.layers:
        layer.shift /= layer.input_std
    unadapted = recognizer.lower_encoder.run_lower_layers(synthesize_speech("John", "That seems far too expensive"))
    label_classes = np.arange(len(unadapted.patches)) // 5 % LABEL_CLASS_COUNT
    labels = np.eye(LABEL_CLASS_COUNT, dtype=np.float32)[label_classes]
    adapter_inputs = {"labels": labels, **encoder.export_adapter()}
    layer_outputs, engine_hidden = recognizer.lower_encoder.run_layers(unadapted.patches, adapter_inputs)
    _, torch_hidden = encoder(torch.from_numpy(layer_outputs[None, :, :HIDDEN_SIZE]), torch.from_numpy(labels[None]))
    adapter_effect = np.linalg.norm(unadapted.hidden - engine_hidden)
    assert np.linalg.norm(torch_hidden[0].numpy() - engine_hidden) < 0.2 * adapter_effect
