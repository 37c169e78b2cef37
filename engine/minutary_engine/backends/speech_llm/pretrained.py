"""Loads pretrained models, tokenizers and feature extractors through transformers."""

from typing import Any

from minutary_engine.errors import ModelError
from minutary_engine.models.download import download_model
from minutary_engine.models.sources import SMOLLM2
from minutary_engine.progress import ignore_progress


def load_pretrained(auto_class: Any, name: str, **options: Any) -> Any:
    """Call `auto_class.from_pretrained`. Once the files are in the hub's cache, this makes no network request."""
    if name == SMOLLM2.repository:  # the shipped model's LLM is pinned to a revision, and verified
        name = str(download_model(SMOLLM2, ignore_progress))
    try:
        try:
            return auto_class.from_pretrained(name, local_files_only=True, **options)
        except OSError, ValueError:
            return auto_class.from_pretrained(name, token=False, **options)
    except (OSError, ValueError) as error:
        reason = str(error).splitlines()[0]
        raise ModelError(f"{name} could not be downloaded or loaded: {reason}") from error
