"""Greedy, grammar-constrained decoding. Speculative decoding uses the cascade's transcript as its proposal."""

from dataclasses import dataclass

import torch
from transformers import DynamicCache

from minutary_engine.backends.speech_llm.clips import Clip
from minutary_engine.backends.speech_llm.grammar import GrammarState, start_sequence
from minutary_engine.backends.speech_llm.model import DecoderStates, SpeechLLM
from minutary_engine.backends.speech_llm.sequence import SequencePosition, TokenKind, Utterance


@dataclass(frozen=True, slots=True)
class SpeculationConfig:
    """How many proposed tokens one forward pass verifies."""

    lookahead_tokens: int = 128
    """In the first pass, and in every pass of a model with a draft, whose proposals are nearly always accepted."""
    lookahead_growth: int = 2
    """Without a draft, a later pass proposes this multiple of the tokens last accepted, plus the minimum."""
    min_lookahead_tokens: int = 4


SPECULATION = SpeculationConfig()


@torch.inference_mode()
def decode_clip(model: SpeechLLM, clip: Clip, *, speculative: bool = True) -> tuple[Utterance, ...]:
    """Return the clip's utterances. `speculative` changes only the speed."""
    pending_positions, state = start_sequence(model.vocabulary, clip)  # those that are not yet in the KV cache
    [prompt_vectors] = model.compute_prompt_vectors([clip])
    kv_cache = DynamicCache()
    end_token = model.vocabulary.get_token(TokenKind.END)
    lookahead = SPECULATION.lookahead_tokens
    while True:
        proposals = _propose_positions(state, pending_positions[-1], lookahead) if speculative else []
        positions = pending_positions + proposals
        [decoder_states] = model([(prompt_vectors, positions)], kv_cache)
        accepted_count = 0
        for index in range(len(pending_positions) - 1, len(positions)):
            token = _select_token(model, decoder_states.select_positions(slice(index, index + 1)), positions[index])
            if token == end_token:
                return state.utterances
            state = state.consume_token(token)
            if accepted_count == len(proposals) or token != proposals[accepted_count].token:
                break
            accepted_count += 1
        if rejected_count := len(proposals) - accepted_count:
            kv_cache.crop(-rejected_count)
        pending_positions = [state.build_position(token)]
        if not model.config.uses_draft:
            lookahead = SPECULATION.lookahead_growth * accepted_count + SPECULATION.min_lookahead_tokens


def _propose_positions(state: GrammarState, position: SequencePosition, max_count: int) -> list[SequencePosition]:
    """Follow the cascade's transcript from `position`, until it ends or leaves the grammar."""
    proposals: list[SequencePosition] = []
    while len(proposals) < max_count:
        token = state.propose_token()
        kind, _ = state.vocabulary.parse_token(token)
        if kind == TokenKind.END or token not in position.allowed_tokens.get(kind, ()):
            break
        state = state.consume_token(token)
        position = state.build_position(token)
        proposals.append(position)
    return proposals


def _select_token(model: SpeechLLM, decoder_states: DecoderStates, position: SequencePosition) -> int:
    """Choose the most probable allowed kind, then its most probable allowed token. A forced choice needs no logits."""
    allowed_kinds = list(position.allowed_tokens)
    kind = allowed_kinds[0]
    if len(allowed_kinds) > 1:
        kind_logits = model.compute_kind_logits(decoder_states)[0, allowed_kinds]
        kind = allowed_kinds[int(kind_logits.argmax())]
    allowed_tokens = position.allowed_tokens[kind]
    if len(allowed_tokens) == 1:
        return allowed_tokens[0]
    first_index = allowed_tokens.start - model.vocabulary.token_ranges[kind].start
    token_logits = model.compute_token_logits(decoder_states, kind)[0, first_index : first_index + len(allowed_tokens)]
    return allowed_tokens[int(token_logits.argmax())]
