import numpy as np

from minutary_engine.audio import SAMPLE_RATE
from minutary_training.corpora.utterances import Split
from minutary_training.scoring import score_cpwer
from minutary_training.simulation.acoustics import Channel
from minutary_training.simulation.simulator import MeetingSpec, Simulator
from minutary_training.simulation.turns import TurnStyle


def simulate_samples(data_directory, channel, seed=0):
    spec = MeetingSpec(2, 10, TurnStyle.TALK, channel)
    return Simulator(data_directory, Split.TRAIN).simulate_meeting(spec, np.random.default_rng(seed)).samples


def compute_power_fraction_above_4_khz(samples):
    power = np.abs(np.fft.rfft(samples)) ** 2
    return power[len(power) // 2 :].sum() / power.sum()


def test_turn_text_matches_turn_audio(data_directory, recognizer):
    spec = MeetingSpec(3, 40, TurnStyle.TALK, Channel.CLEAN)
    turns = Simulator(data_directory, Split.TRAIN, recognizer).simulate_turns(spec, np.random.default_rng(2))
    reference = []
    hypothesis = []
    for index, turn in enumerate(turns):
        recognized_text = " ".join(word.text for word in recognizer.transcribe(turn.samples))
        reference.append({"speaker": str(index), "start_time": 0, "words": turn.text})
        hypothesis.append({"speaker": str(index), "start_time": 0, "words": recognized_text})
    counts = score_cpwer(reference, hypothesis)
    assert counts.word_count > 50
    assert counts.error_percent < 8


def test_turn_word_times_follow_speed_perturbation(data_directory, recognizer):
    spec = MeetingSpec(2, 10, TurnStyle.TALK, Channel.CLEAN, speed_factors=(0.85,))
    turns = Simulator(data_directory, Split.TRAIN, recognizer).simulate_turns(spec, np.random.default_rng(0))
    turn = max(turns[1:], key=lambda turn: len(turn.samples))
    long_words = [word for word in recognizer.transcribe(turn.samples) if len(word.text) > 4]
    expected_times = {word.normalized_text: word.midpoint + turn.start_sample / SAMPLE_RATE for word in long_words}
    time_errors = [
        abs(word.midpoint - expected_times[word.normalized_text])
        for word in turn.recognized_words
        if word.normalized_text in expected_times
    ]
    assert len(time_errors) > 2
    assert max(time_errors) < 0.25


def test_only_telephone_channel_is_narrowband(data_directory):
    assert compute_power_fraction_above_4_khz(simulate_samples(data_directory, Channel.TELEPHONE)) < 1e-5
    assert compute_power_fraction_above_4_khz(simulate_samples(data_directory, Channel.HEADSETS)) > 1e-3


def test_seed_determines_audio(data_directory):
    samples = simulate_samples(data_directory, Channel.ROOM)
    np.testing.assert_array_equal(simulate_samples(data_directory, Channel.ROOM), samples)
    assert not np.array_equal(simulate_samples(data_directory, Channel.ROOM, seed=1), samples)
