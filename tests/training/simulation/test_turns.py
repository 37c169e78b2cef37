from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from minutary_training.simulation.phrases import Phrase
from minutary_training.simulation.turns import TurnStyle, sample_turns


def generate_phrases(speaker, rng):
    """Return five utterances of three silent phrases, each with a unique word as its text."""
    return [
        Phrase(np.zeros(rng.integers(4000, 40000)), f"{speaker}-{index}", ends_utterance=index % 3 == 2)
        for index in range(15)
    ]


@given(
    speaker_count=st.integers(1, 10),
    style=st.sampled_from([TurnStyle.READING, TurnStyle.TALK, TurnStyle.TIMING, TurnStyle.INTERLEAVED]),
    seed=st.integers(0, 10**6),
)
def test_sample_turns_uses_every_speaker_without_reuse_or_self_overlap(speaker_count, style, seed):
    rng = np.random.default_rng(seed)
    speakers = [f"speaker{index}" for index in range(speaker_count)]
    turns = sample_turns({speaker: generate_phrases(speaker, rng) for speaker in speakers}, style, 60, rng)
    assert {turn.speaker for turn in turns} == set(speakers)
    phrase_texts = [text for turn in turns for text in turn.text.split()]
    assert len(phrase_texts) == len(set(phrase_texts))
    for earlier, later in combinations(turns, 2):
        if earlier.speaker == later.speaker or style == TurnStyle.READING:
            assert earlier.end_sample <= later.start_sample
