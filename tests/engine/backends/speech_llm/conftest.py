from support.speech_llm import cached_recordings, tiny_models  # noqa: F401
