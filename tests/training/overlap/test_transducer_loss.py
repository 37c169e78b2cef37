import torch

from minutary_training.overlap.transducer_loss import TransducerLoss
from support.speech import synthesize_speech


def test_transducer_loss_is_lowest_for_spoken_text(recognizer, parakeet_weights_path):
    texts = ["That seems far too expensive", "That seems too expensive", "That seems far too expansive", ""]
    states = recognizer.lower_encoder.run_lower_layers(synthesize_speech("John", texts[0]))
    hidden = torch.from_numpy(states.hidden).expand(len(texts), -1, -1)
    spoken_loss, *other_losses = TransducerLoss(parakeet_weights_path, recognizer).compute_clip_losses(hidden, texts)
    assert 0 < spoken_loss < 3
    assert min(other_losses) > 3
