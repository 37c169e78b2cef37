"""The interface through which the minutes are written, and a cache of its results."""

import hashlib
import json
from collections.abc import Callable, MutableMapping, Sequence
from dataclasses import asdict, astuple, dataclass
from typing import Any, Protocol


@dataclass(frozen=True, slots=True)
class Prompt:
    """One system message and one user message.

    A model that can be made to continue `reply_prefix` does so, and includes it in its reply. Others ignore it.
    """

    system_text: str
    user_text: str
    max_reply_tokens: int = 1
    reply_prefix: str = ""


@dataclass(frozen=True, slots=True)
class Reply:
    """`text` has no reasoning block. `is_truncated` means that it ends at the token limit, perhaps in mid-sentence."""

    text: str
    is_truncated: bool = False


class LanguageModel(Protocol):
    @property
    def model_name(self) -> str:
        """Identifies the weights."""

    @property
    def batch_size(self) -> int:
        """The number of prompts that are best sent in one call. A later call reuses their common prefixes."""

    def generate_replies(self, prompts: Sequence[Prompt]) -> list[Reply]:
        """Decode greedily."""

    def estimate_yes_probabilities(self, prompts: Sequence[Prompt]) -> list[float]:
        """Return the probability that each reply is "Yes" and not "No"."""


class CachedLanguageModel:
    """Keeps each result in `store`, so that a draft that is resumed or rewritten sends only the prompts that changed.

    `used_keys` has the keys that were read or written. After a whole draft, all other entries are obsolete.
    """

    def __init__(self, model: LanguageModel, store: MutableMapping[str, str]) -> None:
        self._model = model
        self._store = store
        self.model_name = model.model_name
        self.batch_size = model.batch_size
        self.used_keys: set[str] = set()

    def generate_replies(self, prompts: Sequence[Prompt]) -> list[Reply]:
        results = self._get_results("reply", prompts, self._generate_reply_records)
        return [Reply(**result) for result in results]

    def estimate_yes_probabilities(self, prompts: Sequence[Prompt]) -> list[float]:
        return self._get_results("probability", prompts, self._model.estimate_yes_probabilities)

    def _generate_reply_records(self, prompts: Sequence[Prompt]) -> list[dict[str, Any]]:
        return [asdict(reply) for reply in self._model.generate_replies(prompts)]

    def _get_results(
        self, result_type: str, prompts: Sequence[Prompt], compute_results: Callable[[Sequence[Prompt]], list[Any]]
    ) -> list[Any]:
        keys = [self._compute_key(result_type, prompt) for prompt in prompts]
        self.used_keys.update(keys)
        missing_prompts = {key: prompt for key, prompt in zip(keys, prompts, strict=True) if key not in self._store}
        if missing_prompts:
            for key, result in zip(missing_prompts, compute_results(list(missing_prompts.values())), strict=True):
                self._store[key] = json.dumps(result, ensure_ascii=False)
        return [json.loads(self._store[key]) for key in keys]

    def _compute_key(self, result_type: str, prompt: Prompt) -> str:
        return hashlib.sha256(json.dumps([self.model_name, result_type, *astuple(prompt)]).encode()).hexdigest()
