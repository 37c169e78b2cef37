"""How to reach the user's own LLM server, and whether text that is sent there leaves this machine."""

import re
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import urlsplit

# Ollama forwards requests for "glm-4.6:cloud" or "gpt-oss:120b-cloud" to its own service, even from a loopback address.
_CLOUD_MODEL_PATTERN = re.compile(r"[:-]cloud\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class ServerConfig:
    """`address` is the base URL of an OpenAI-compatible API. `allow_remote` records the user's consent."""

    address: str
    model_name: str
    api_key: str = field(default="", repr=False)
    allow_remote: bool = False
    connect_timeout_seconds: float = 5
    read_timeout_seconds: float = 900
    max_reasoning_tokens: int = 4096  # Added to the token limit of each reply, once the model is seen to reason.
    min_reply_tokens: int = 8  # A server cannot restrict the first token, and may write "**Yes**".

    @property
    def has_remote_address(self) -> bool:
        """Whether `address` may refer to another machine."""
        try:
            host = urlsplit(self.address).hostname or ""
            return host != "localhost" and not ip_address(host).is_loopback
        except ValueError:
            return True

    @property
    def is_remote(self) -> bool:
        return self.has_remote_address or bool(_CLOUD_MODEL_PATTERN.search(self.model_name))
