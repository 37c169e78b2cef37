"""Random weights in the shapes of the papers' pretrained models, and random recordings to train them on."""

from pathlib import Path
from string import ascii_lowercase
from typing import Any

import numpy as np
import torch
import transformers
from tokenizers.pre_tokenizers import ByteLevel

from minutary_engine.arrays import normalize_l2
from minutary_engine.audio import ENCODER_FRAME_SECONDS
from minutary_engine.backends.speech_llm.config import ModelConfig
from minutary_engine.backends.speech_llm.feature_store import FRAME_EMBEDDING_SIZE, FRAME_RECORD
from minutary_engine.subsegment import EmbeddingModel, Subsegment
from minutary_engine.transcript import SegLSTEntry, interpolate_word_times
from minutary_training.speech_llm.recording_cache import CachedRecording

RECORDING_COUNT = 16
RECORDING_SECONDS = 300
SPEAKER_COUNT = 4
TURN_SECONDS_RANGE = (1.5, 8)
PAUSE_SECONDS = 0.3
WORDS_PER_SECOND = 1.75  # A word is a space and a letter, which gives the 3.5 tokens a second of English speech.

QWEN2_7B = {
    "vocab_size": 152064,
    "hidden_size": 3584,
    "intermediate_size": 18944,
    "num_hidden_layers": 28,
    "num_attention_heads": 28,
    "num_key_value_heads": 4,
}
LARGE_ENCODER = {"hidden_size": 1024, "intermediate_size": 4096, "num_hidden_layers": 24}
PARAKEET_0_6B = {**LARGE_ENCODER, "num_attention_heads": 8, "num_mel_bins": 128}
WAVLM_LARGE = {**LARGE_ENCODER, "num_attention_heads": 16, "feat_extract_norm": "layer", "do_stable_layer_norm": True}


def save_random_models(output_directory: Path, device: torch.device) -> None:
    """Write the models `llm`, `parakeet` and `wavlm`, which take 17 GB."""
    configs = {
        "llm": (transformers.AutoModelForCausalLM, transformers.Qwen2Config(**QWEN2_7B)),
        "parakeet": (transformers.AutoModel, transformers.ParakeetCTCConfig(encoder_config=PARAKEET_0_6B)),
        "wavlm": (transformers.AutoModel, transformers.WavLMConfig(**WAVLM_LARGE)),
    }
    for name, (auto_class, config) in configs.items():
        with device:
            auto_class.from_config(config, dtype=torch.bfloat16).save_pretrained(output_directory / name)
    byte_vocabulary = {byte: index for index, byte in enumerate(sorted(ByteLevel.alphabet()))}
    transformers.Qwen2Tokenizer(vocab=byte_vocabulary, merges=[]).save_pretrained(output_directory / "llm")
    transformers.ParakeetFeatureExtractor(PARAKEET_0_6B["num_mel_bins"]).save_pretrained(output_directory / "parakeet")


def generate_recordings(config: ModelConfig, feature_store_path: Path) -> list[CachedRecording]:
    """Return meetings of random turns, which share the random features that this writes to `feature_store_path`."""
    rng = np.random.default_rng(0)
    records: Any = np.zeros(round(RECORDING_SECONDS / ENCODER_FRAME_SECONDS), FRAME_RECORD)
    for field, scale in {"encoder_frame": 1, "embedding": 1, "samples": 3000}.items():
        records[field] = rng.normal(0, scale, records[field].shape)
    records["speech_probability"] = 1
    records.tofile(feature_store_path)
    embedding_sizes = {EmbeddingModel.BUILT_IN: FRAME_EMBEDDING_SIZE, config.embedding_model: config.embedding_size}
    return [_generate_recording(index, embedding_sizes, feature_store_path) for index in range(RECORDING_COUNT)]


def _generate_recording(seed: int, embedding_sizes: dict[EmbeddingModel, int], feature_path: Path) -> CachedRecording:
    rng = np.random.default_rng(seed)
    names = [f"{seed}-{speaker_id}" for speaker_id in range(SPEAKER_COUNT)]
    embeddings = [
        {model: normalize_l2(rng.normal(size=size)) for model, size in embedding_sizes.items()} for _ in names
    ]
    reference: list[SegLSTEntry] = []
    subsegments = []
    word_speakers: list[list[str | None]] = []
    start = 0.0
    while (end := start + rng.uniform(*TURN_SECONDS_RANGE)) < RECORDING_SECONDS:
        speaker_id = int(rng.integers(SPEAKER_COUNT))
        name = names[speaker_id]
        text = " ".join(rng.choice(list(ascii_lowercase), round((end - start) * WORDS_PER_SECOND)))
        words = tuple(interpolate_word_times(text, start, end))
        reference.append(
            {"session_id": str(seed), "speaker": name, "start_time": start, "end_time": end, "words": text}
        )
        subsegments.append((speaker_id, Subsegment(words, end - start, embeddings[speaker_id], {})))
        word_speakers.append([name] * len(words))
        start = end + PAUSE_SECONDS
    speaker_ids_by_name = {name: speaker_id for speaker_id, name in enumerate(names)}
    return CachedRecording(feature_path, reference, subsegments, word_speakers, speaker_ids_by_name)
