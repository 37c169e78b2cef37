"""Runs a decoder's graph, with a key-value cache that holds several sequences and reuses their prefixes."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from operator import eq
from pathlib import Path

import numpy as np

from minutary_engine.arrays import Floats
from minutary_engine.errors import ModelError
from minutary_engine.models.decoder_shape import GRAPH_NAME, MAX_CONTEXT_TOKENS, read_decoder_shape
from minutary_engine.models.runtime import load_session
from minutary_engine.workers import CORE_COUNT

CACHE_TOKENS = 6144  # Over all slots. This is 0.9 GB for the default model.
MIN_SLOT_TOKENS = 1536
PREFILL_CHUNK_TOKENS = 256  # Bounds the memory of the activations.
MAX_THREAD_COUNT = 16  # Decoding is bound by memory bandwidth.


class Decoder:
    """Each slot of the cache holds one sequence. One step reads all weights once, for however many slots it serves."""

    def __init__(self, directory: Path) -> None:
        self._shape = read_decoder_shape(directory)
        self._session = load_session(directory / GRAPH_NAME, min(CORE_COUNT, MAX_THREAD_COUNT))
        self._cache_names = [value.name for value in self._session.get_inputs() if "capacity" in value.shape]
        self._allocate_cache(MIN_SLOT_TOKENS)

    @property
    def slot_count(self) -> int:
        return len(self._tokens_by_slot)

    def reserve_tokens(self, token_count: int) -> None:
        """Give each slot room for `token_count` tokens. Long sequences leave room for fewer slots."""
        if token_count > MAX_CONTEXT_TOKENS:
            raise ModelError(f"The prompt needs {token_count} tokens; the limit is {MAX_CONTEXT_TOKENS}.")
        if token_count > self._cache.shape[-2]:
            self._allocate_cache(token_count)

    def count_cached_tokens(self, slot: int, tokens: Sequence[int]) -> int:
        """Return the length of the prefix of `tokens` that `slot` holds."""
        return sum(takewhile(bool, map(eq, self._tokens_by_slot[slot], tokens, strict=False)))

    def find_best_slot(self, tokens: Sequence[int]) -> int:
        return max(range(self.slot_count), key=lambda slot: self.count_cached_tokens(slot, tokens))

    def fill_slot(self, slot: int, tokens: Sequence[int]) -> Floats:
        """Make `slot` hold `tokens`, and return the logits of the next token."""
        reusable_tokens = tokens[:-1]
        source_slot = self.find_best_slot(reusable_tokens)
        reused_count = self.count_cached_tokens(source_slot, reusable_tokens)
        copied = slice(self.count_cached_tokens(slot, reusable_tokens), reused_count)
        for layer_cache in self._cache:
            layer_cache[slot, :, copied] = layer_cache[source_slot, :, copied]
        self._tokens_by_slot[slot] = list(tokens[:reused_count])
        for start in range(reused_count, len(tokens), PREFILL_CHUNK_TOKENS):
            [logits] = self._append_tokens(slot, [tokens[start : start + PREFILL_CHUNK_TOKENS]])
        return logits

    def advance_slots(self, tokens_by_slot: Mapping[int, int]) -> dict[int, Floats]:
        """Append one token to each of the slots in one step, and return their next logits."""
        slots = range(min(tokens_by_slot), max(tokens_by_slot) + 1)
        rows = []
        for slot in slots:  # A batch is a contiguous range, so an idle slot within it repeats its last token.
            cached_tokens = self._tokens_by_slot[slot]
            if slot in tokens_by_slot:
                rows.append([tokens_by_slot[slot]])
            else:
                rows.append([cached_tokens.pop() if cached_tokens else 0])
        logits = self._append_tokens(slots.start, rows)
        return {slot: logits[slot - slots.start] for slot in tokens_by_slot}

    def _append_tokens(self, first_slot: int, token_rows: Sequence[Sequence[int]]) -> Floats:
        """Append each row to a slot, from `first_slot` on, and return each slot's next logits.

        There must be only one row, or only one token in each row.
        """
        slots = slice(first_slot, first_slot + len(token_rows))
        lengths = [len(tokens) + len(token_rows[0]) for tokens in self._tokens_by_slot[slots]]
        binding = self._session.io_binding()
        inputs = {
            "tokens": np.array(token_rows, np.int64),
            "last_positions": np.array(lengths, np.int32) - 1,
            "max_length": np.array(max(lengths), np.int32),
        }
        for name, array in inputs.items():
            binding.bind_cpu_input(name, array)
        binding.bind_output("logits")
        for name, buffer in zip(self._cache_names, self._cache[:, slots], strict=True):
            binding.bind_input(name, "cpu", 0, np.float32, buffer.shape, buffer.ctypes.data)
            binding.bind_output(f"updated_{name}", "cpu", 0, np.float32, buffer.shape, buffer.ctypes.data)
        self._session.run_with_iobinding(binding)
        for tokens, row in zip(self._tokens_by_slot[slots], token_rows, strict=True):
            tokens.extend(row)
        return binding.get_outputs()[0].numpy()[:, 0].copy()

    def _allocate_cache(self, min_slot_tokens: int) -> None:
        slot_count = max(CACHE_TOKENS // min_slot_tokens, 1)
        slot_tokens = max(CACHE_TOKENS // slot_count, min_slot_tokens)
        slot_shape = (self._shape.key_value_head_count, slot_tokens, self._shape.head_size)
        self._cache = np.zeros((len(self._cache_names), slot_count, *slot_shape), np.float32)
        self._tokens_by_slot: list[list[int]] = [[] for _ in range(slot_count)]
