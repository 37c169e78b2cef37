import pytest
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

from minutary_engine.backends.speech_llm.grammar import start_sequence
from minutary_engine.backends.speech_llm.sequence import TokenKind, Vocabulary
from support.speech_llm import SPEAKER_COUNT, TEXT_TOKEN_COUNT, make_tiny_config, read_first_clip


@pytest.fixture(scope="module")
def tokenizer(tiny_models):
    return transformers.AutoTokenizer.from_pretrained(tiny_models / "llm")


def generate_random_output(vocabulary, clip, random):
    """Choose allowed tokens at random. Return them, with the end token, and the utterances that the grammar parsed."""
    prompt, state = start_sequence(vocabulary, clip)
    position = prompt[-1]
    tokens = []
    while True:
        kind = random.choice(list(position.allowed_tokens))
        tokens.append(random.choice(position.allowed_tokens[kind]))
        if kind == TokenKind.END:
            return tokens, state.utterances
        state = state.consume_token(tokens[-1])
        position = state.build_position(tokens[-1])


@settings(max_examples=15)
@given(uses_draft=st.booleans(), random=st.randoms(use_true_random=True))
def test_grammar_allows_only_well_formed_output(tiny_models, tokenizer, cached_recordings, uses_draft, random):
    vocabulary = Vocabulary(tokenizer, TEXT_TOKEN_COUNT, make_tiny_config(tiny_models, uses_draft=uses_draft))
    clip = read_first_clip(cached_recordings[0])
    tokens, utterances = generate_random_output(vocabulary, clip, random)
    assert vocabulary.serialize_utterances(utterances) == tokens
    for utterance in utterances:
        assert utterance.start_frame <= utterance.end_frame
        assert utterance.speaker_index < SPEAKER_COUNT
    start_frames = [utterance.start_frame for utterance in utterances]
    assert start_frames == sorted(start_frames)
    if uses_draft:
        text_tokens = tuple(token for utterance in utterances for token in utterance.text_tokens)
        assert text_tokens == vocabulary.encode_words(clip.draft_words)


def test_grammar_forbids_text_after_fourth_repetition(tiny_models, tokenizer, cached_recordings):
    vocabulary = Vocabulary(tokenizer, TEXT_TOKEN_COUNT, make_tiny_config(tiny_models))
    _, state = start_sequence(vocabulary, read_first_clip(cached_recordings[0]))
    positions = state.build_continuation([vocabulary.get_token(TokenKind.TIME), *[5, 6, 7] * 4])
    assert TokenKind.TEXT in positions[-2].allowed_tokens
    assert TokenKind.TEXT not in positions[-1].allowed_tokens
