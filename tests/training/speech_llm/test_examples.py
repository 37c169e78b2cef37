import numpy as np
import pytest

from minutary_engine.backends.speech_llm.sequence import TokenKind
from minutary_training.speech_llm.examples import ExampleSampler
from support.speech_llm import TINY_STAGE, build_tiny_model


@pytest.mark.parametrize("cue_interval_frames", [0, 5])
def test_steps_rotate_through_registration_modes(tiny_models, cached_recordings, cue_interval_frames):
    vocabulary = build_tiny_model(tiny_models, cue_interval_frames=cue_interval_frames).vocabulary
    sampler = ExampleSampler(cached_recordings, vocabulary, TINY_STAGE.model_copy(update={"uses_registration": True}))

    def sample_speaker_indices(step):
        """Return the indices of the speakers in the targets of the step's first example, and of those in its prompt."""
        example, *_ = sampler.sample_batch(step, np.random.default_rng(1))
        parsed_targets = map(vocabulary.parse_token, example.target_tokens)
        target_indices = {index for kind, index in parsed_targets if kind == TokenKind.SPEAKER}
        return target_indices, {speaker.speaker_index for speaker in example.clip.enrolled_speakers}

    speaking, enrolled = sample_speaker_indices(0)
    assert len(speaking) > 0
    assert enrolled == set()
    speaking, enrolled = sample_speaker_indices(1)
    assert enrolled == speaking
    speaking, enrolled = sample_speaker_indices(2)
    assert enrolled > speaking
