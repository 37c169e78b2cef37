import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minutary_engine.asr.encoder import MARGIN_FRAMES
from minutary_engine.audio import MEL_FRAME_SAMPLES, MEL_FRAME_SECONDS, MEL_FRAMES_PER_ENCODER_FRAME
from minutary_engine.audio.chunk import LOCAL_SPEAKER_COUNT, AudioChunk
from minutary_engine.audio.windows import WINDOW_CONFIG, Window, WindowSegmenter, align_window_boundary
from minutary_engine.models.parakeet_weights import MAX_ENCODER_FRAMES
from minutary_engine.transcript import Word

MAX_PARAKEET_MEL_FRAMES = (MAX_ENCODER_FRAMES - 2 * MARGIN_FRAMES) * MEL_FRAMES_PER_ENCODER_FRAME
MAX_WHISPER_MEL_FRAMES = 30 / MEL_FRAME_SECONDS


def make_noise_chunk(vad_probabilities):
    """Return noise that is loud where `vad_probabilities` are 1."""
    frame_count = len(vad_probabilities)
    noise = np.random.default_rng(0).standard_normal((frame_count, MEL_FRAME_SAMPLES), np.float32)
    frame_samples = noise * (vad_probabilities[:, None] + 0.01)
    local_probabilities = np.zeros((frame_count, LOCAL_SPEAKER_COUNT), np.float32)
    return AudioChunk(np.arange(frame_count), frame_samples, vad_probabilities, local_probabilities)


def cut_into_windows(vad_probabilities, chunk_frames=500, use_long_windows=False):
    audio = make_noise_chunk(vad_probabilities)
    segmenter = WindowSegmenter(use_long_windows=use_long_windows)
    windows = []
    for start in range(0, len(audio), chunk_frames):
        windows += segmenter.feed(audio[start : start + chunk_frames])
    return [*windows, *segmenter.finish()]


@pytest.mark.parametrize("use_long_windows", [False, True])
@given(st.lists(st.tuples(st.integers(12, 3000), st.integers(0, 700)), min_size=1, max_size=8), st.integers(20, 500))
def test_segmenter_puts_all_speech_in_one_window_that_fits(use_long_windows, speech_and_pause_lengths, chunk_frames):
    vad_probabilities = np.concatenate([np.repeat(np.float32([1, 0]), pair) for pair in speech_and_pause_lengths])
    owner_counts = np.zeros(len(vad_probabilities), int)
    for window in cut_into_windows(vad_probabilities, chunk_frames, use_long_windows):
        assert len(window.audio) <= min(MAX_PARAKEET_MEL_FRAMES, MAX_WHISPER_MEL_FRAMES)
        times = window.audio.frame_indices * MEL_FRAME_SECONDS
        owner_counts[window.audio.frame_indices[(window.start <= times) & (times < window.end)]] += 1
    assert (owner_counts[vad_probabilities > 0] == 1).all()


def test_segmenter_cuts_in_pause_and_drops_long_silence():
    first, second = cut_into_windows(np.repeat(np.float32([1, 0, 1, 0, 1]), [1500, 40, 700, 6000, 600]))
    assert 15 < first.end < 15.4
    assert len(first.audio) + len(second.audio) == 2840 + 2 * WINDOW_CONFIG.speech_margin_mel_frames


def test_map_to_recording_time_does_not_span_dropped_silence():
    audio = make_noise_chunk(np.ones(1000, np.float32))[np.r_[0:100, 900:1000]]
    assert Window(audio, 0, 10).map_to_recording_time(Word("late", 0.96, 1.3)) == Word("late", 9, 9.3)


@given(st.lists(st.sampled_from(["a", "the", "the", "cat"]), min_size=20, max_size=20), st.data())
def test_align_window_boundary_tolerates_jittered_times(texts, data):
    def draw_jittered_words():
        jitters = data.draw(st.lists(st.floats(-0.05, 0.05), min_size=20, max_size=20))
        words = [Word(text, 0.3 * index, 0.3 * index + 0.28) for index, text in enumerate(texts)]
        return [word.shift_times(jitter) for word, jitter in zip(words, jitters, strict=True)]

    earlier_words = draw_jittered_words()[:13]
    later_words = draw_jittered_words()[7:]
    keep_count, skip_count = align_window_boundary(earlier_words, later_words, data.draw(st.floats(2.7, 3.3)))
    assert [word.text for word in earlier_words[:keep_count] + later_words[skip_count:]] == texts


def test_align_window_boundary_keeps_words_of_only_one_window():
    assert align_window_boundary([Word("one", 8, 8.4), Word("two", 9.2, 9.6)], [], 9) == (2, 0)
    assert align_window_boundary([], [Word("two", 9.2, 9.6), Word("six", 11, 11.4)], 10) == (0, 0)
