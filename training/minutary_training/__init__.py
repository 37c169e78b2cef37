"""Corpora, meeting simulation, training recipes and scoring."""

# Installs the guard against downloaded native code, before any recipe can import peft or bitsandbytes.
import minutary_engine.backends.speech_llm  # noqa: F401
