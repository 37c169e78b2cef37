import pytest

from minutary_engine.backends.speech_llm.decoding import decode_clip
from minutary_engine.backends.speech_llm.sequence import TokenKind
from support.speech_llm import build_tiny_model, read_first_clip


@pytest.mark.parametrize("uses_draft", [False, True])
def test_speculative_decoding_equals_token_by_token_decoding(tiny_models, cached_recordings, uses_draft):
    model = build_tiny_model(tiny_models, uses_draft=uses_draft)
    model.head.bias.data[TokenKind.END] = -100
    clip = read_first_clip(cached_recordings[0])
    expected = decode_clip(model, clip, speculative=False)
    assert len(expected) > 0
    assert decode_clip(model, clip) == expected
