"""G-STAR's weighted loss: cross-entropy over the tokens that the grammar allows, with a weight for each token kind."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from minutary_engine.backends.speech_llm.model import DecoderStates, SpeechLLM, concatenate_states
from minutary_engine.backends.speech_llm.sequence import SequencePosition, TokenKind
from minutary_training.speech_llm.examples import TrainingExample
from minutary_training.training_loop import Losses

LOGIT_CHUNK_ROWS = 512  # bounds the temporary logits, which have a column for each token of the LLM's vocabulary


class WeightedLoss(nn.Module):
    """A module around the model, so that DistributedDataParallel sees the whole forward pass."""

    def __init__(self, model: SpeechLLM, weights: tuple[float, float, float], *, cues_only: bool = False) -> None:
        """`weights` are those of text, time and speaker tokens. The end token has the weight of text."""
        super().__init__()
        self.model = model
        text_weight, time_weight, speaker_weight = weights
        self._weights = {
            TokenKind.TEXT: text_weight,
            TokenKind.TIME: time_weight,
            TokenKind.SPEAKER: speaker_weight,
            TokenKind.END: text_weight,
        }
        self._cues_only = cues_only

    def forward(self, examples: Sequence[TrainingExample]) -> Losses:
        """Return each token kind's contribution to the mean loss per target token."""
        positions = [position for example in examples for position in _get_predicting_positions(example)]
        targets = [token for example in examples for token in example.target_tokens]
        kind_totals = self._sum_losses_by_kind(self._compute_predicting_states(examples), positions, targets)
        return {kind.name.lower(): self._weights[kind] * kind_totals[kind] / len(targets) for kind in TokenKind}

    def _compute_predicting_states(self, examples: Sequence[TrainingExample]) -> DecoderStates:
        """Return a state for each target token of the batch."""
        model = self.model
        if self._cues_only:
            return concatenate_states(
                [model.compute_cue_only_states(_get_predicting_positions(example)) for example in examples]
            )
        prompt_vectors = model.compute_prompt_vectors([example.clip for example in examples])
        sequences = list(zip(prompt_vectors, [example.positions for example in examples], strict=True))
        return concatenate_states(
            [
                states.select_positions(slice(-len(example.target_tokens), None))
                for example, states in zip(examples, model(sequences), strict=True)
            ]
        )

    def _sum_losses_by_kind(
        self, states: DecoderStates, positions: Sequence[SequencePosition], targets: Sequence[int]
    ) -> dict[TokenKind, Tensor]:
        """Return the summed negative log probability of the targets of each kind."""
        model = self.model
        target_kinds, target_indices = np.transpose([model.vocabulary.parse_token(token) for token in targets])
        starts, stops = self._build_allowed_ranges(positions)
        kind_logits = model.compute_kind_logits(states)
        totals = {}
        for kind in TokenKind:
            # A reference can violate the grammar, as by repeating a word five times. Such targets are ignored.
            is_allowed = (starts[:, kind] <= target_indices) & (target_indices < stops[:, kind])
            rows = np.flatnonzero(is_allowed & (target_kinds == kind))
            allowed_kinds = self._copy_to_device(stops[rows] > starts[rows])
            totals[kind] = compute_cross_entropy(
                kind_logits[self._copy_to_device(rows)], allowed_kinds, self._copy_to_device(target_kinds[rows])
            ).sum()
            choice_rows = rows[stops[rows, kind] - starts[rows, kind] > 1]
            for offset in range(0, len(choice_rows), LOGIT_CHUNK_ROWS):
                chunk = choice_rows[offset : offset + LOGIT_CHUNK_ROWS]
                logits = model.compute_token_logits(states.select_positions(self._copy_to_device(chunk)), kind)
                columns = torch.arange(logits.shape[1], device=model.device)
                chunk_starts = self._copy_to_device(starts[chunk, kind, None])
                chunk_stops = self._copy_to_device(stops[chunk, kind, None])
                allowed_mask = (chunk_starts <= columns) & (columns < chunk_stops)
                token_losses = compute_cross_entropy(logits, allowed_mask, self._copy_to_device(target_indices[chunk]))
                totals[kind] = totals[kind] + token_losses.sum()
        return totals

    def _build_allowed_ranges(self, positions: Sequence[SequencePosition]) -> tuple[np.ndarray, np.ndarray]:
        """Return the starts and the stops [positions, token kinds] of the allowed indices within each kind."""
        bounds = np.zeros((2, len(positions), len(TokenKind)), np.int64)
        for row, position in enumerate(positions):
            for kind, token_range in position.allowed_tokens.items():
                bounds[:, row, kind] = token_range.start, token_range.stop
        starts, stops = bounds - [token_range.start for token_range in self.model.vocabulary.token_ranges]
        return starts, stops

    def _copy_to_device(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.model.device)


def compute_cross_entropy(logits: Tensor, allowed_mask: Tensor, targets: Tensor) -> Tensor:
    """Return the loss of each row, with the softmax taken over the allowed classes only."""
    return nn.functional.cross_entropy(logits.masked_fill(~allowed_mask, -torch.inf), targets, reduction="none")


def _get_predicting_positions(example: TrainingExample) -> list[SequencePosition]:
    return example.positions[-len(example.target_tokens) :]
