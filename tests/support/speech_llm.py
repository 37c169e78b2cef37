"""Tiny random models and synthetic cascade results, with which the speech-LLM is tested without any download."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from minutary_engine.backends.speech_llm.clips import Clip, TimeSpan
from minutary_engine.backends.speech_llm.config import ModelConfig
from minutary_engine.backends.speech_llm.feature_store import FeatureStore
from minutary_engine.backends.speech_llm.model import SpeechLLM
from minutary_engine.backends.speech_llm.speakers import TrackSpeakers
from minutary_engine.transcript import Word
from minutary_training.speech_llm.examples import ExampleSampler
from minutary_training.speech_llm.recipe import StageConfig
from minutary_training.speech_llm.recording_cache import CachedRecording
from support.shared_directories import get_shared_directory
from support.subsegments import generate_subsegments

SPEAKER_COUNT = 6
TEXT_TOKEN_COUNT = 260
TINY_TRANSFORMER = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
TINY_STAGE = StageConfig(
    name="only",
    corpora=["real"],
    trainable_groups=["projectors", "lora"],
    step_count=6,
    learning_rate=3e-3,
    tokens_per_step=500,
)

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture(scope="session")
def tiny_models(tmp_path_factory):
    """A directory with the random models `llm`, `whisper`, `parakeet` and `wavlm`."""
    return get_shared_directory(tmp_path_factory, "tiny-models", save_tiny_models)


@pytest.fixture(scope="session")
def cached_recordings(tmp_path_factory):
    """Two recordings with all-zero features, in which the cascade misattributes every fourth subsegment."""
    feature_store_path = tmp_path_factory.mktemp("cache") / "empty"
    feature_store_path.touch()
    return [make_cached_recording(name_prefix, feature_store_path) for name_prefix in "ab"]


def save_tiny_models(output_directory):
    torch.manual_seed(0)
    byte_vocabulary = {byte: index for index, byte in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}
    tokenizer = Tokenizer(models.BPE(byte_vocabulary, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    llm_config = transformers.Qwen2Config(vocab_size=TEXT_TOKEN_COUNT, num_key_value_heads=1, **TINY_TRANSFORMER)
    whisper_config = transformers.WhisperConfig(
        d_model=16, encoder_attention_heads=2, decoder_attention_heads=2, encoder_layers=1, decoder_layers=1
    )
    parakeet_config = transformers.ParakeetCTCConfig(
        encoder_config={**TINY_TRANSFORMER, "num_mel_bins": 80, "subsampling_conv_channels": 8}
    )
    wavlm_config = transformers.WavLMConfig(conv_dim=[8] * 7, **TINY_TRANSFORMER)
    llm = transformers.Qwen2ForCausalLM(llm_config)
    torch.nn.init.normal_(llm.lm_head.weight, std=0.3)  # it stays frozen, and the default allows no confident logits
    components_by_name = {
        "llm": [
            llm,
            transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer),
        ],
        "whisper": [transformers.WhisperModel(whisper_config), transformers.WhisperFeatureExtractor()],
        "parakeet": [transformers.ParakeetForCTC(parakeet_config), transformers.ParakeetFeatureExtractor()],
        "wavlm": [transformers.WavLMModel(wavlm_config)],
    }
    for name, components in components_by_name.items():
        for component in components:
            component.save_pretrained(output_directory / name)


def make_cached_recording(name_prefix, feature_store_path, turn_count=24):
    """Return turns of two words, one every two seconds. Each speaker's first turn is attributed correctly."""
    true_ids = [index % SPEAKER_COUNT for index in range(turn_count)]
    reference = []
    attributed_subsegments = []
    for index, (true_id, subsegment) in enumerate(zip(true_ids, generate_subsegments(true_ids), strict=True)):
        start = 2 * index
        words = (Word("so", start, start + 0.5), Word("on.", start + 0.5, start + 1))
        is_misattributed = index % 4 == 3 and index > SPEAKER_COUNT
        cascade_id = (true_id + 1) % SPEAKER_COUNT if is_misattributed else true_id
        attributed_subsegments.append((cascade_id, replace(subsegment, words=words)))
        name = f"{name_prefix}{true_id}"
        reference.append({"speaker": name, "start_time": start, "end_time": start + 1, "words": "so on."})
    word_speakers = [[segment["speaker"]] * 2 for segment in reference]
    speaker_ids_by_name = {f"{name_prefix}{speaker_id}": speaker_id for speaker_id in set(true_ids)}
    return CachedRecording(feature_store_path, reference, attributed_subsegments, word_speakers, speaker_ids_by_name)


def make_tiny_config(tiny_models, **overrides):
    fields = {"clip_seconds": 8, "speaker_token_count": 12, "lora_rank": 2, "cue_interval_frames": 5, **overrides}
    return ModelConfig(llm=str(tiny_models / "llm"), **fields)


def build_tiny_model(tiny_models, **overrides):
    """Return a model whose head is random. A new model's head is zero, so its output would ignore its input."""
    torch.manual_seed(0)
    model = SpeechLLM(make_tiny_config(tiny_models, **overrides), torch.device("cpu"), torch.float32, quantized=False)
    torch.nn.init.normal_(model.head.weight)
    return model.eval()


def sample_tiny_batch(model, recordings):
    return ExampleSampler(recordings, model.vocabulary, TINY_STAGE).sample_batch(0, np.random.default_rng(0))


def read_first_clip(recording):
    """Return the clip of the recording's first three subsegments."""
    subsegments = recording.attributed_subsegments
    speaker_ids = list(range(SPEAKER_COUNT))
    with recording.feature_store_path.open("rb") as file:
        return Clip.read_from_store(
            FeatureStore(file), TimeSpan(0, 5), 100, subsegments[:3], TrackSpeakers(subsegments), speaker_ids
        )
