"""The speech-LLM back end. Only `feature_store` is part of the base install; the rest needs the `llm` extra."""

import logging
import os
import sys

# The `kernels` package downloads native code from the hub, with the user's token. transformers calls it for each model
# unless this variable is set. bitsandbytes, which peft imports, calls it during import on a CPU with AVX-512 BF16; a
# None entry makes that import fail, so that bitsandbytes uses its own kernel.
os.environ["USE_HUB_KERNELS"] = "NO"
sys.modules["kernels"] = None  # type: ignore[assignment]
logging.getLogger("bitsandbytes").setLevel(logging.ERROR)
