"""The speech-LLM: encoders, projectors, and any causal LLM with LoRA."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoTokenizer, Cache

from minutary_engine.backends.speech_llm.clips import Clip
from minutary_engine.backends.speech_llm.config import CASCADE_ENCODER, ModelConfig
from minutary_engine.backends.speech_llm.cues import BOUNDARY_CUE_SIZE, FRAME_CUE_SIZE, compute_frame_cues
from minutary_engine.backends.speech_llm.encoders import AudioEncoder, AuxiliaryEncoder, Projector
from minutary_engine.backends.speech_llm.feature_store import ENCODER_FRAME_SIZE
from minutary_engine.backends.speech_llm.llm import load_llm_with_lora
from minutary_engine.backends.speech_llm.pretrained import load_pretrained
from minutary_engine.backends.speech_llm.sequence import NO_INDEX, SequencePosition, TokenKind, Vocabulary

type ParameterGroup = Literal["encoder", "projectors", "lora"]

CUE_STATE_SIZE = 64
POINTER_INPUT_SCALE = 0.1


class DecoderStates(NamedTuple):
    """The model's states at some positions."""

    hidden_states: Tensor  # [positions, hidden size]
    cue_states: Tensor  # [positions, speakers, CUE_STATE_SIZE]; zeros at positions without boundary cues

    def select_positions(self, selection: slice | Tensor) -> DecoderStates:
        return DecoderStates(self.hidden_states[selection], self.cue_states[selection])


def concatenate_states(states: Sequence[DecoderStates]) -> DecoderStates:
    """Pad the cue states by repeating the last speaker's, which leaves their maximum over speakers unchanged."""
    hidden_states, cue_states = zip(*states, strict=True)
    speaker_indices = torch.arange(max(cues.shape[1] for cues in cue_states), device=cue_states[0].device)
    padded_cue_states = [cues[:, speaker_indices.clamp(max=cues.shape[1] - 1)] for cues in cue_states]
    return DecoderStates(torch.cat(hidden_states), torch.cat(padded_cue_states))


class SpeechLLM(nn.Module):
    """Predicts a token in two steps, its kind and then its index, which leaves the LLM's vocabulary unchanged."""

    def __init__(self, config: ModelConfig, device: torch.device, dtype: torch.dtype, *, quantized: bool) -> None:
        super().__init__()
        self.config = config
        self.device = device
        self.llm = load_llm_with_lora(config, device, dtype, quantized=quantized)
        text_embeddings = self.llm.get_input_embeddings().weight
        text_token_count, hidden_size = text_embeddings.shape
        self.vocabulary = Vocabulary(load_pretrained(AutoTokenizer, config.llm), text_token_count, config)
        self._input_scale = float(text_embeddings.detach().float().std())  # brings our vectors to the text's scale

        self.encoder = None if config.encoder == CASCADE_ENCODER else AudioEncoder(config.encoder)
        encoder_size = self.encoder.output_size if self.encoder else ENCODER_FRAME_SIZE
        self.audio_projector = Projector(
            encoder_size + ENCODER_FRAME_SIZE,  # each frame, and the target-speaker encoder's frame
            hidden_size,
            config.audio_stride_frames,
            use_transformer=config.projector == "transformer",
        )
        self.auxiliary_encoder = None
        if config.auxiliary_encoder:
            self.auxiliary_encoder = AuxiliaryEncoder(config.auxiliary_encoder, hidden_size, config.audio_stride_frames)
        self.speaker_embedding_projection = nn.Linear(config.embedding_size, hidden_size)
        self.frame_cue_projector = None
        if config.uses_cues:
            cue_size = config.max_cued_speakers * FRAME_CUE_SIZE
            self.frame_cue_projector = Projector(cue_size, hidden_size, config.cue_interval_frames)

        # All speakers share this network, so that training with four speakers generalizes to thirty.
        self.boundary_cue_encoder = nn.Sequential(
            nn.Linear(BOUNDARY_CUE_SIZE, 2 * CUE_STATE_SIZE), nn.GELU(), nn.Linear(2 * CUE_STATE_SIZE, CUE_STATE_SIZE)
        )
        # Its outputs are a bias for the logit of each token kind, followed by a term for the LLM's input.
        self.pooled_cue_projection = nn.Linear(CUE_STATE_SIZE, len(TokenKind) + hidden_size)
        self.pointer_query = nn.Linear(hidden_size, CUE_STATE_SIZE)
        self.special_token_embeddings = nn.Embedding(self.vocabulary.special_token_count, hidden_size)
        self.norm = nn.LayerNorm(hidden_size)
        # Its outputs are the logits of the token kinds, followed by those of the special tokens.
        self.head = nn.Linear(hidden_size, len(TokenKind) + self.vocabulary.special_token_count)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)
        nn.init.zeros_(self.pointer_query.weight)
        nn.init.constant_(self.pointer_query.bias, 0.5)
        for module in self.children():
            if module is not self.llm:
                module.to(device)

    def get_parameter_groups(self) -> dict[ParameterGroup, dict[str, nn.Parameter]]:
        """Return the named parameters that a stage can train, under the group names that recipes use."""
        groups: dict[ParameterGroup, dict[str, nn.Parameter]] = {"encoder": {}, "projectors": {}, "lora": {}}
        for name, parameter in self.named_parameters():
            if "lora_" in name:
                groups["lora"][name] = parameter
            elif name.startswith("encoder."):
                groups["encoder"][name] = parameter
            elif not name.startswith(("llm.", "auxiliary_encoder.frozen_encoder.")):
                groups["projectors"][name] = parameter
        return groups

    def compute_prompt_vectors(self, clips: Sequence[Clip]) -> list[Tensor]:
        """Return each clip's [vectors, hidden size]: speaker embeddings, audio, frame cues and auxiliary frames."""
        if self.encoder:
            encoder_frames = self.encoder([clip.samples for clip in clips])
        else:
            encoder_frames = [self._convert_to_tensor(clip.records["encoder_frame"]) for clip in clips]
        return list(map(self._project_clip, clips, encoder_frames, strict=True))

    def forward(
        self, sequences: Sequence[tuple[Tensor, Sequence[SequencePosition]]], kv_cache: Cache | None = None
    ) -> list[DecoderStates]:
        """Run the LLM on `sequences`, each a clip's prompt vectors and positions, packed into one batch row.

        Position ids restart with each sequence, from which transformers derives a block-diagonal attention mask.
        """
        cached_length = 0 if kv_cache is None else kv_cache.get_seq_length()
        input_embeddings = []
        cue_states = []
        position_ids = []
        for prompt_vectors, positions in sequences:
            cue_states.append(self._encode_boundary_cues(positions))
            input_embeddings.append(self._embed_positions(prompt_vectors, positions, cue_states[-1]))
            position_ids.append(cached_length + torch.arange(len(positions), device=self.device))
        outputs = self.llm.base_model(
            inputs_embeds=torch.cat(input_embeddings)[None].to(self.llm.dtype),
            position_ids=torch.cat(position_ids)[None],
            cache=kv_cache,
            use_cache=kv_cache is not None,
        )
        hidden_states = outputs.last_hidden_state[0].split([len(positions) for _, positions in sequences])
        return list(map(DecoderStates, hidden_states, cue_states, strict=True))

    def compute_cue_only_states(self, positions: Sequence[SequencePosition]) -> DecoderStates:
        """Skip the LLM and use zero hidden states, which trains the layers that read cues 100 times as fast."""
        hidden_states = torch.zeros(len(positions), self.special_token_embeddings.embedding_dim, device=self.device)
        return DecoderStates(hidden_states, self._encode_boundary_cues(positions))

    def compute_kind_logits(self, states: DecoderStates) -> Tensor:
        """Return [positions, token kinds]."""
        cue_logits = self.pooled_cue_projection(states.cue_states.amax(dim=1))[:, : len(TokenKind)]
        llm_logits = self.head(self.norm(states.hidden_states.float()))[:, : len(TokenKind)]
        return (llm_logits + cue_logits).float()

    def compute_token_logits(self, states: DecoderStates, kind: TokenKind) -> Tensor:
        """Return [positions, tokens of `kind`]."""
        if kind == TokenKind.TEXT:
            return self.llm.get_output_embeddings()(states.hidden_states.to(self.llm.dtype)).float()
        token_range = self.vocabulary.token_ranges[kind]
        hidden_states = self.norm(states.hidden_states.float())
        if kind == TokenKind.SPEAKER and self.config.uses_draft and self.config.uses_cues:
            # A pointer network: a speaker's logit is the dot product of a query and that speaker's cue state.
            queries = self.pointer_query(POINTER_INPUT_SCALE * hidden_states)
            pointer_logits = (states.cue_states * queries[:, None]).sum(dim=2).float()
            return nn.functional.pad(pointer_logits, (0, len(token_range) - pointer_logits.shape[1]))
        first_column = len(TokenKind) + token_range.start - self.vocabulary.text_token_count
        return self.head(hidden_states).float().narrow(1, first_column, len(token_range))

    def _project_clip(self, clip: Clip, encoder_frames: Tensor) -> Tensor:
        parts = [self._project_enrolled_speakers(clip), self._project_audio(clip, encoder_frames)]
        if self.frame_cue_projector:
            unused_speaker_count = self.config.max_cued_speakers - len(clip.speaker_ids)
            frame_cues = np.pad(compute_frame_cues(clip), ((0, 0), (0, unused_speaker_count), (0, 0)))
            parts.append(self.frame_cue_projector(self._convert_to_tensor(frame_cues).flatten(1)))
        if self.auxiliary_encoder:
            parts.append(self.auxiliary_encoder(clip.samples, clip.frame_count))
        return torch.cat([part.float() for part in parts])

    def _project_enrolled_speakers(self, clip: Clip) -> Tensor:
        size = self.config.embedding_size
        embeddings = np.reshape([speaker.embedding for speaker in clip.enrolled_speakers], (-1, size))
        return self.speaker_embedding_projection(self._convert_to_tensor(embeddings) * size**0.5)  # unit variance

    def _project_audio(self, clip: Clip, encoder_frames: Tensor) -> Tensor:
        overlap_frames = self._convert_to_tensor(clip.records["overlap_encoder_frame"])
        normalized = [nn.functional.layer_norm(frames, frames.shape[1:]) for frames in (encoder_frames, overlap_frames)]
        return self.audio_projector(torch.cat(normalized, dim=1))

    def _embed_positions(
        self, prompt_vectors: Tensor, positions: Sequence[SequencePosition], cue_states: Tensor
    ) -> Tensor:
        """Return the LLM's inputs [positions, hidden size]."""
        tokens = torch.tensor([position.token for position in positions], device=self.device)
        vector_indices = torch.tensor([position.vector_index for position in positions], device=self.device)
        text_token_count = self.vocabulary.text_token_count
        is_token = vector_indices == NO_INDEX
        is_text = (tokens >= 0) & (tokens < text_token_count)
        text_embeddings = self.llm.get_input_embeddings()(tokens.clamp(0, text_token_count - 1)).float()
        special_embeddings = self.special_token_embeddings((tokens - text_token_count).clamp(0))
        non_text_embeddings = torch.where(is_token[:, None], special_embeddings, prompt_vectors[vector_indices])
        embeddings = torch.where(is_text[:, None], text_embeddings, self._input_scale * non_text_embeddings)
        pooled_cues = self.pooled_cue_projection(cue_states.amax(dim=1))[:, len(TokenKind) :].float()
        has_cues = cue_states.flatten(1).any(dim=1, keepdim=True)
        return embeddings + torch.where(has_cues, self._input_scale * pooled_cues, 0)

    def _encode_boundary_cues(self, positions: Sequence[SequencePosition]) -> Tensor:
        """Return [positions, speakers, CUE_STATE_SIZE]."""
        cues_by_index = {
            index: position.boundary_cues
            for index, position in enumerate(positions)
            if position.boundary_cues is not None
        }
        if not cues_by_index:
            return torch.zeros(len(positions), 1, CUE_STATE_SIZE, device=self.device)
        states = self.boundary_cue_encoder(self._convert_to_tensor(np.stack(list(cues_by_index.values())))).float()
        indices = torch.tensor(list(cues_by_index), device=self.device)
        return states.new_zeros(len(positions), *states.shape[1:]).index_add(0, indices, states)

    def _convert_to_tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array.astype(np.float32)).to(self.device)
