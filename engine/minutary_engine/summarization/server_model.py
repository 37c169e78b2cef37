"""The `LanguageModel` that runs on the user's own OpenAI-compatible server."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import exp
from typing import Any
from urllib.parse import urlsplit

import openai
from openai.types.chat.chat_completion import Choice

from minutary_engine.errors import MinutaryError
from minutary_engine.summarization.language_model import Prompt, Reply
from minutary_engine.summarization.server_config import ServerConfig

MAX_ERROR_TEXT_LENGTH = 200
TOP_LOGPROB_COUNT = 5
# The groups tell the answers apart. A model may answer in the language of the transcript.
_ANSWER_PATTERN = re.compile(r"\W*(?:(?P<yes>(?:yes|ja)\b|是)|(?P<no>(?:no|nein)\b|否|不))", re.IGNORECASE)
# A block that is never closed lasts to the end. If the chat template opens the block, the reply only closes it.
_REASONING_PATTERN = re.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*\Z", re.DOTALL | re.IGNORECASE)
_REASONING_FIELD_NAMES = ("reasoning", "reasoning_content")


@dataclass(frozen=True, slots=True)
class _Completion:
    reply: Reply
    has_reasoning: bool
    yes_probability: float | None  # None unless the server gave the log probabilities of an answer.


class ServerLanguageModel:
    """Requests use no proxy and follow no redirect, so they reach only `config.address`."""

    batch_size = 1  # Each reply is then cached as soon as it arrives.

    def __init__(self, config: ServerConfig) -> None:
        if config.is_remote and not config.allow_remote:
            raise MinutaryError(f"Nothing was sent to {config.address}, because it would leave this machine.")
        self.model_name = f"{config.model_name} at {config.address}"
        self._config = config
        self._client = _create_client(config)
        self._reasoning_tokens = 0
        self._rejected_parameters: set[str] = set()

    def generate_replies(self, prompts: Sequence[Prompt]) -> list[Reply]:
        return [self._complete_prompt(prompt, with_logprobs=False).reply for prompt in prompts]

    def estimate_yes_probabilities(self, prompts: Sequence[Prompt]) -> list[float]:
        """Without log probabilities, return 1 for a reply that begins with "Yes", and 0 for any other."""
        probabilities = []
        for prompt in prompts:
            completion = self._complete_prompt(prompt, with_logprobs=True)
            if completion.yes_probability is None:
                probabilities.append(float(_parse_answer(completion.reply.text) == "yes"))
            else:
                probabilities.append(completion.yes_probability)
        return probabilities

    def _complete_prompt(self, prompt: Prompt, *, with_logprobs: bool) -> _Completion:
        """Repeat the request with a higher token limit if reasoning has used up the first."""
        completion = self._request_completion(prompt, with_logprobs=with_logprobs)
        reply = completion.reply
        may_be_reasoning = completion.has_reasoning or not reply.text  # Some servers hide the reasoning.
        if reply.is_truncated and may_be_reasoning and not self._reasoning_tokens:
            self._reasoning_tokens = self._config.max_reasoning_tokens
            return self._complete_prompt(prompt, with_logprobs=with_logprobs)
        if not reply.text and (reply.is_truncated or completion.has_reasoning):
            raise MinutaryError(
                f"The model {self._config.model_name} gave no answer after its reasoning; turn reasoning off on the "
                "server, or choose another model."
            )
        return completion

    def _request_completion(self, prompt: Prompt, *, with_logprobs: bool) -> _Completion:
        address = self._config.address
        try:
            return _parse_choice(self._send_request(prompt, with_logprobs=with_logprobs))
        except openai.APITimeoutError as error:
            raise MinutaryError(f"The language model's server at {address} did not answer in time.") from error
        except openai.APIConnectionError as error:
            raise MinutaryError(f"The language model's server at {address} cannot be reached.") from error
        except openai.AuthenticationError as error:  # Its body may repeat the key.
            raise MinutaryError(f"The language model's server at {address} needs a valid API key.") from error
        except openai.APIStatusError as error:
            body = error.response.text[:MAX_ERROR_TEXT_LENGTH]
            raise MinutaryError(f"The language model's server answered {error.status_code}: {body}") from error
        except (openai.OpenAIError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise MinutaryError(f"The server at {address} does not answer as an OpenAI-compatible one does.") from error

    def _send_request(self, prompt: Prompt, *, with_logprobs: bool) -> Choice:
        """Send the request, and again with each adaptation that the server's errors call for."""
        while True:
            parameters = self._build_parameters(prompt, with_logprobs=with_logprobs)
            try:
                choice: Choice = self._client.chat.completions.create(**parameters).choices[0]
                return choice
            except openai.NotFoundError:
                if urlsplit(str(self._client.base_url)).path.strip("/"):
                    raise
                self._client.base_url = self._client.base_url.join("v1")  # The user gave only the host.
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                rejected_name = _find_rejected_parameter(parameters, error.response.text)
                if rejected_name is None:
                    raise
                self._rejected_parameters.add(rejected_name)

    def _build_parameters(self, prompt: Prompt, *, with_logprobs: bool) -> dict[str, Any]:
        config = self._config
        limit_name = "max_completion_tokens" if "max_tokens" in self._rejected_parameters else "max_tokens"
        parameters: dict[str, Any] = {
            "model": config.model_name,
            "messages": [
                {"role": "system", "content": prompt.system_text},
                {"role": "user", "content": prompt.user_text},
            ],
            limit_name: max(prompt.max_reply_tokens, config.min_reply_tokens) + self._reasoning_tokens,
            # The library would otherwise fill these from the OPENAI_* variables, which belong to another service.
            "extra_headers": {
                "Authorization": f"Bearer {config.api_key}" if config.api_key else openai.omit,
                "OpenAI-Organization": openai.omit,
                "OpenAI-Project": openai.omit,
            },
        }
        if "temperature" not in self._rejected_parameters:
            parameters["temperature"] = 0
        if with_logprobs and "logprobs" not in self._rejected_parameters:
            parameters |= {"logprobs": True, "top_logprobs": TOP_LOGPROB_COUNT}
        return parameters


def _create_client(config: ServerConfig) -> openai.OpenAI:
    message = "The language model needs an address such as http://localhost:11434/v1."
    if not config.address.lower().startswith(("http://", "https://")):
        raise MinutaryError(message)
    if not (config.api_key.isascii() and config.api_key.isprintable()):
        raise MinutaryError("The API key has a character that is not printable ASCII.")
    try:
        return openai.OpenAI(
            base_url=config.address,
            api_key="unused",  # Required, but each request has its own Authorization header.
            timeout=openai.Timeout(config.read_timeout_seconds, connect=config.connect_timeout_seconds),
            http_client=openai.DefaultHttpx2Client(trust_env=False, follow_redirects=False),
        )
    except Exception as error:  # The HTTP library's InvalidURL has no more specific base class.
        raise MinutaryError(message) from error


def _find_rejected_parameter(parameters: dict[str, Any], error_text: str) -> str | None:
    """Return the optional parameter that the error names. Failing that, "logprobs" is the likeliest cause."""
    optional_names = [name for name in ("logprobs", "temperature", "max_tokens") if name in parameters]
    for name in optional_names:
        if name in error_text:
            return name
    return "logprobs" if "logprobs" in parameters else None


def _parse_choice(choice: Choice) -> _Completion:
    text, block_count = _REASONING_PATTERN.subn("", choice.message.content or "")
    has_reasoning = block_count > 0 or any(getattr(choice.message, name, None) for name in _REASONING_FIELD_NAMES)
    reply = Reply(text.strip(), is_truncated=choice.finish_reason == "length")
    # The log probabilities of a reply with reasoning cover that too, where "yes" is not the answer.
    return _Completion(reply, has_reasoning, None if has_reasoning else _compute_yes_probability(choice))


def _compute_yes_probability(choice: Choice) -> float | None:
    """Return P(yes) / (P(yes) + P(no)) at the first token that has a letter, if that token is an answer."""
    tokens = choice.logprobs.content if choice.logprobs else None
    first_token = next((token for token in tokens or () if any(map(str.isalpha, token.token))), None)
    if first_token is None or not _parse_answer(first_token.token):
        return None
    probabilities = {"yes": 0.0, "no": 0.0}
    for alternative in first_token.top_logprobs or ():
        if answer := _parse_answer(alternative.token):
            probabilities[answer] += exp(min(alternative.logprob, 0))
    total = sum(probabilities.values())
    return probabilities["yes"] / total if total else None


def _parse_answer(text: str) -> str | None:
    """Return "yes" or "no" if `text` begins with that answer."""
    match = _ANSWER_PATTERN.match(text)
    return match.lastgroup if match else None
