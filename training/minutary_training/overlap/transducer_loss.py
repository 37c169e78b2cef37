"""The transducer loss of the lower encoder's states, through the rest of Parakeet, which is frozen."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers.loss.loss_tdt import tdt_loss

from minutary_engine.asr.parakeet import BLANK_TOKEN, Parakeet
from minutary_engine.models.parakeet_weights import LAYER_COUNT, LOWER_LAYER_COUNT, CheckpointWeights
from minutary_training.networks.conformer import ConformerLayer
from minutary_training.networks.int8_linear import FrozenInt8Linear

# The loss needs only three classes of token: 0 is the next token of the text, 1 the blank, and 2 all others.
COLLAPSED_CLASS_COUNT = 3
COLLAPSED_BLANK = 1
DURATIONS_FRAMES = [0, 1, 2, 3, 4]
MASKED_LOGIT = -1e4


class TransducerLoss:
    def __init__(self, parakeet_weights_path: Path, recognizer: Parakeet) -> None:
        weights = CheckpointWeights(parakeet_weights_path)
        self._recognizer = recognizer
        self._upper_layers = [
            ConformerLayer(weights.select_module(f"encoder.layers.{index}"))
            for index in range(LOWER_LAYER_COUNT, LAYER_COUNT)
        ]
        self._projector_parameters = list(map(torch.from_numpy, weights.read_weight_and_bias("encoder_projector")))
        joint_weight, joint_bias = weights.read_weight_and_bias("joint.head")
        self._joint_projection = FrozenInt8Linear(joint_weight)
        self._joint_bias = torch.from_numpy(joint_bias)
        # A clip is cut at any point, so punctuation that its text lacks counts as the blank.
        punctuation_tokens = [recognizer.tokenize_text(f"so{mark}")[-1] for mark in ".,?"]
        self._blank_like_tokens = torch.tensor([BLANK_TOKEN, *punctuation_tokens])

    def compute_clip_losses(self, hidden: Tensor, texts: Sequence[str]) -> Tensor:
        """Return the negative log likelihood of each clip's text, given `hidden` [clips, frames, HIDDEN_SIZE]."""
        for layer in self._upper_layers:
            hidden = layer(hidden)
        encoder_frames = torch.nn.functional.linear(hidden, *self._projector_parameters)
        token_lists = [self._recognizer.tokenize_text(text) for text in texts]
        lattices = list(map(self._compute_lattice, encoder_frames, token_lists, strict=True))
        logits = pad_sequence(lattices, batch_first=True).transpose(1, 2)  # [clips, frames, tokens + 1, classes]
        clip_count, frame_count, state_count, _ = logits.shape
        targets = torch.zeros(clip_count, state_count - 1, dtype=torch.long)
        frame_counts = torch.full([clip_count], frame_count)
        token_counts = torch.tensor([len(tokens) for tokens in token_lists])
        return tdt_loss(
            logits[..., :COLLAPSED_CLASS_COUNT],
            logits[..., COLLAPSED_CLASS_COUNT:],
            targets,
            frame_counts,
            token_counts,
            COLLAPSED_BLANK,
            DURATIONS_FRAMES,
            reduction="none",
        )

    def _compute_lattice(self, encoder_frames: Tensor, tokens: list[int]) -> Tensor:
        """Return [tokens + 1, frames, classes]: the logits of the collapsed classes, then those of the durations."""
        predictions = torch.from_numpy(self._recognizer.compute_predictions(tokens))
        logits = self._joint_projection((encoder_frames + predictions[:, None]).relu()) + self._joint_bias
        next_tokens = torch.tensor([*tokens, 0])[:, None, None].expand(-1, len(encoder_frames), 1)
        remaining_logits = logits[..., : BLANK_TOKEN + 1].scatter(2, next_tokens, MASKED_LOGIT)
        blank_logits = remaining_logits[..., self._blank_like_tokens]
        other_logits = remaining_logits.index_fill(2, self._blank_like_tokens, MASKED_LOGIT)
        collapsed_logits = [group.logsumexp(dim=2, keepdim=True) for group in (blank_logits, other_logits)]
        return torch.cat([logits.gather(2, next_tokens), *collapsed_logits, logits[..., BLANK_TOKEN + 1 :]], dim=2)
