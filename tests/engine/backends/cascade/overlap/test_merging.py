from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.backends.cascade.overlap import merging
from minutary_engine.backends.cascade.overlap.merging import MERGE_CONFIG, are_distinct_speakers, merge_target_words
from minutary_engine.transcript import Word, group_words_into_segments
from support.speech import MEETING_SCRIPT, simulate_meeting, synthesize_speech
from support.transcription import transcribe_samples


def make_words(text, start, confidence=0.95):
    words = [Word(token, 0.3 * index, 0.3 * index + 0.25, confidence) for index, token in enumerate(text.split())]
    return [word.shift_times(start) for word in words]


@pytest.mark.parametrize("delay_seconds", [1, 1.5])
def test_overlap_pass_recovers_interrupting_speaker(full_engine, monkeypatch, delay_seconds):
    meeting = simulate_meeting(MEETING_SCRIPT[:3] + MEETING_SCRIPT[7:])
    remark = "That seems far too expensive."
    remark_samples = synthesize_speech("John", remark)
    start = meeting.reference[3]["start_time"] + delay_seconds
    first_sample = int(start * SAMPLE_RATE)
    meeting.samples[first_sample : first_sample + len(remark_samples)] += remark_samples
    meeting.reference.append({"speaker": "John", "start_time": start, "words": remark})

    transcript = transcribe_samples(full_engine, meeting.samples)
    two_pass_errors = meeting.score_transcript(transcript)
    monkeypatch.setattr(merging, "MERGE_CONFIG", replace(MERGE_CONFIG, min_overlap_frames=np.inf))
    one_pass_errors = meeting.score_transcript(transcribe_samples(full_engine, meeting.samples))

    assert two_pass_errors.deletion_count < one_pass_errors.deletion_count
    assert two_pass_errors.error_count < one_pass_errors.error_count / 2
    starts = [segment.start for segment in transcript.segments]
    assert starts == sorted(starts)


@given(st.lists(st.booleans(), min_size=6, max_size=6), st.floats(0, 1))
def test_merge_target_words_does_not_double_leaked_word(leak_mask, confidence):
    first_pass_words = make_words("we should take the smaller building", 1)
    leaked_words = [
        replace(word, start=word.start + 0.05, confidence=confidence)
        for word, is_leaked in zip(first_pass_words, leak_mask, strict=True)
        if is_leaked
    ]
    words, overlapped_words = merge_target_words(first_pass_words, leaked_words)
    assert sorted(word.text for word in words + overlapped_words) == sorted(word.text for word in first_pass_words)


def test_merge_target_words_drops_low_confidence_words():
    first_pass_words = make_words("we should take it", 1)
    assert merge_target_words(first_pass_words, make_words("perhaps not", 1.2, 0.3)) == (first_pass_words, [])


def test_merge_target_words_keeps_confident_words_as_overlapped():
    first_pass_words = make_words("we should take it", 1)
    target_words = make_words("perhaps not", 1.2, 0.99)
    assert merge_target_words(first_pass_words, target_words) == (first_pass_words, target_words)


@pytest.mark.parametrize(
    ("secondary_words", "expected"),
    [
        pytest.param(make_words("perhaps not", 1.2), True, id="confident and different"),
        pytest.param([], False, id="empty"),
        pytest.param(make_words("perhaps not", 1.2, 0.4), False, id="low confidence"),
        pytest.param(make_words("should take", 1.3), False, id="same words"),
    ],
)
def test_are_distinct_speakers(secondary_words, expected):
    assert are_distinct_speakers(make_words("we should take it", 1), secondary_words) == expected


def test_overlapped_word_does_not_split_primary_segment():
    primary_words = [(0, word) for word in make_words("we should take the smaller building", 1)]
    overlapped_words = [(1, word) for word in make_words("Yes.", 1.65)]
    segments = group_words_into_segments(primary_words + overlapped_words)
    assert [segment.text for segment in segments] == ["we should take the smaller building", "Yes."]
