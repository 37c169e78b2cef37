import torch

from minutary_engine.backends.speech_llm.grammar import start_sequence
from support.speech_llm import build_tiny_model, read_first_clip


def test_packed_sequences_do_not_attend_to_each_other(tiny_models, cached_recordings):
    model = build_tiny_model(tiny_models)
    clip = read_first_clip(cached_recordings[0])
    prompt, _ = start_sequence(model.vocabulary, clip)
    [prompt_vectors] = model.compute_prompt_vectors([clip])
    first_sequence = (-prompt_vectors, prompt[:-5])
    second_sequence = (prompt_vectors, prompt)
    [expected] = model([second_sequence])
    _, packed = model([first_sequence, second_sequence])
    torch.testing.assert_close(packed.hidden_states, expected.hidden_states, atol=1e-4, rtol=0)
