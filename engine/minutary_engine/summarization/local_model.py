"""The language model that runs in this process."""

from collections.abc import Sequence
from functools import cached_property
from itertools import batched

import numpy as np
from scipy.special import expit, logsumexp
from tokenizers import Tokenizer

from minutary_engine.errors import ModelError
from minutary_engine.models.catalog import InstalledModel, ModelCatalog
from minutary_engine.models.decoder import CACHE_TOKENS, MIN_SLOT_TOKENS, Decoder
from minutary_engine.progress import Progress, ignore_progress
from minutary_engine.summarization.language_model import Prompt, Reply

TURN_START = "<|im_start|>"
TURN_END = "<|im_end|>"
EMPTY_REASONING = "<think>\n\n</think>\n"  # Makes a model that can reason answer at once.


class LocalLanguageModel:
    """A `LanguageModel` for checkpoints with the ChatML format. The weights are loaded at the first prompt."""

    batch_size = CACHE_TOKENS // MIN_SLOT_TOKENS

    def __init__(self, model: InstalledModel) -> None:
        self.model_name = model.path.name
        self._directory = model.path
        try:
            self._tokenizer = Tokenizer.from_file(str(model.path / "tokenizer.json"))
        except Exception as error:  # The library's errors have no narrower base class.
            raise ModelError(f"{model.path / 'tokenizer.json'} is damaged; replace or delete the model.") from error
        self._tokenizer.encode_special_tokens = True  # A control token in a transcript is only text.
        self._start_token = self._get_control_token(TURN_START)
        self._end_token = self._get_control_token(TURN_END)
        self._reasoning_text = EMPTY_REASONING if self._tokenizer.token_to_id("<think>") else ""

    def generate_replies(self, prompts: Sequence[Prompt]) -> list[Reply]:
        token_lists = [self._encode_prompt(prompt) for prompt in prompts]
        requests = list(zip(prompts, token_lists, strict=True))
        for prompt, tokens in requests:
            self._decoder.reserve_tokens(len(tokens) + prompt.max_reply_tokens)
        batches = batched(requests, self._decoder.slot_count, strict=False)
        return [reply for batch in batches for reply in self._generate_batch(batch)]

    def estimate_yes_probabilities(self, prompts: Sequence[Prompt]) -> list[float]:
        yes_tokens, no_tokens = ([self._encode_text(text)[0] for text in (word, f" {word}")] for word in ("Yes", "No"))
        probabilities = []
        for tokens in map(self._encode_prompt, prompts):
            self._decoder.reserve_tokens(len(tokens))
            logits = self._decoder.fill_slot(self._decoder.find_best_slot(tokens), tokens)
            probabilities.append(float(expit(logsumexp(logits[yes_tokens]) - logsumexp(logits[no_tokens]))))
        return probabilities

    @cached_property
    def _decoder(self) -> Decoder:
        return Decoder(self._directory)

    def _get_control_token(self, text: str) -> int:
        token = self._tokenizer.token_to_id(text)
        if token is None:
            raise ModelError(f"The minutes model must use the ChatML format, but its tokenizer lacks {text}.")
        return token

    def _generate_batch(self, requests: Sequence[tuple[Prompt, list[int]]]) -> list[Reply]:
        prompts_by_slot: dict[int, Prompt] = {}
        tokens_by_slot: dict[int, list[int]] = {}
        for prompt, prompt_tokens in requests:
            free_slots = [slot for slot in range(self._decoder.slot_count) if slot not in prompts_by_slot]
            slot = max(free_slots, key=lambda slot: self._decoder.count_cached_tokens(slot, prompt_tokens))
            prompts_by_slot[slot] = prompt
            tokens_by_slot[slot] = [int(self._decoder.fill_slot(slot, prompt_tokens).argmax())]
        while active_slots := [
            slot
            for slot, tokens in tokens_by_slot.items()
            if tokens[-1] != self._end_token and len(tokens) < prompts_by_slot[slot].max_reply_tokens
        ]:
            last_tokens = {slot: tokens_by_slot[slot][-1] for slot in active_slots}
            for slot, logits in self._decoder.advance_slots(last_tokens).items():
                tokens_by_slot[slot].append(int(np.argmax(logits)))
        return [self._decode_reply(prompt, tokens_by_slot[slot]) for slot, prompt in prompts_by_slot.items()]

    def _decode_reply(self, prompt: Prompt, tokens: list[int]) -> Reply:
        return Reply(prompt.reply_prefix + self._tokenizer.decode(tokens), is_truncated=tokens[-1] != self._end_token)

    def _encode_prompt(self, prompt: Prompt) -> list[int]:
        tokens = []
        for role, text in (("system", prompt.system_text), ("user", prompt.user_text)):
            tokens += [self._start_token, *self._encode_text(f"{role}\n{text}"), self._end_token]
            tokens += self._encode_text("\n")
        reply_start = f"assistant\n{self._reasoning_text}{prompt.reply_prefix}"
        return [*tokens, self._start_token, *self._encode_text(reply_start)]

    def _encode_text(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False).ids


def load_local_model(catalog: ModelCatalog, progress: Progress = ignore_progress) -> LocalLanguageModel:
    """Return the user's minutes model, or else the default one, downloading and quantizing it if necessary."""
    return LocalLanguageModel(catalog.prepare_writer(progress))
