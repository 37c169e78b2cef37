import json

import numpy as np
import pytest

from minutary_engine.errors import ModelError
from minutary_engine.models.decoder import CACHE_TOKENS, Decoder
from minutary_engine.models.decoder_graph import write_decoder_graph
from minutary_engine.models.decoder_shape import MAX_CONTEXT_TOKENS, SUPPORTED_MODEL_TYPES, read_decoder_shape

TOKENS = np.random.default_rng(0).integers(3, 200, 300).tolist()


def convert_random_model(model_type, directory):
    """Return the graph's directory, and a function that gives the float model's logits after some tokens."""
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    torch.manual_seed(0)
    sizes = {"vocab_size": 200, "hidden_size": 128, "intermediate_size": 192, "num_hidden_layers": 4, "head_dim": 32}
    config = AutoConfig.for_model(
        model_type, **sizes, num_attention_heads=4, num_key_value_heads=2, pad_token_id=0, initializer_range=0.1
    )
    model = AutoModelForCausalLM.from_config(config).eval().requires_grad_(False)
    for parameter in model.parameters():
        if parameter.ndim == 1:  # Biases and norms start as constants, which would hide their omission.
            parameter += 0.3 * torch.randn_like(parameter)
    model.to(torch.bfloat16).save_pretrained(directory, max_shard_size="500KB")
    (directory / "tokenizer.json").touch()
    output_directory = directory / "graph"
    output_directory.mkdir()
    write_decoder_graph(directory, output_directory, lambda fraction: None)
    return output_directory, lambda tokens: model.float()(torch.tensor([tokens])).logits[0, -1].numpy()


@pytest.fixture(scope="module")
def graph_directory(tmp_path_factory):
    return convert_random_model("smollm3", tmp_path_factory.mktemp("decoder"))[0]


@pytest.mark.parametrize("model_type", SUPPORTED_MODEL_TYPES)
def test_logits_match_the_float_model(model_type, tmp_path):
    directory, compute_expected_logits = convert_random_model(model_type, tmp_path)
    expected = compute_expected_logits(TOKENS)
    error = Decoder(directory).fill_slot(0, TOKENS) - expected
    assert error.std() < 0.1 * expected.std()


def test_reused_prefixes_and_batched_steps_give_the_logits_of_a_fresh_run(graph_directory):
    decoder = Decoder(graph_directory)
    decoder.fill_slot(0, TOKENS[:50])
    decoder.fill_slot(1, TOKENS[100:120])
    decoder.fill_slot(3, [*TOKENS[:30], 7])
    assert decoder.count_cached_tokens(3, TOKENS) == 30
    logits_by_slot = decoder.advance_slots({0: 8, 3: 9})
    logits_by_slot |= decoder.advance_slots({1: 10})
    for slot, tokens in {0: [*TOKENS[:50], 8], 1: [*TOKENS[100:120], 10], 3: [*TOKENS[:30], 7, 9]}.items():
        expected = Decoder(graph_directory).fill_slot(0, tokens)
        assert (logits_by_slot[slot] - expected).std() < 0.05 * expected.std()


def test_long_sequences_get_fewer_slots_and_overlong_ones_are_refused(graph_directory):
    decoder = Decoder(graph_directory)
    decoder.reserve_tokens(CACHE_TOKENS // 2)
    assert decoder.slot_count == 2
    with pytest.raises(ModelError, match=f"the limit is {MAX_CONTEXT_TOKENS}"):
        decoder.reserve_tokens(MAX_CONTEXT_TOKENS + 1)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"model_type": "gpt2"}, "model_type 'gpt2'"),
        ({"model_type": "llama", "rope_scaling": {"rope_type": "llama3"}}, "rotary"),
        ({"model_type": "llama", "quantization_config": {}}, "already quantized"),
    ],
)
def test_unsupported_checkpoint_is_refused_with_the_cause(config, message, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(ModelError, match=message):
        read_decoder_shape(tmp_path)
