from itertools import accumulate

from hypothesis import given
from hypothesis import strategies as st

from minutary_engine.backends.speech_llm.clips import TimeSpan, group_spans_into_clips

CLIP_SECONDS = 16


@given(st.lists(st.tuples(st.floats(0, 9), st.floats(0.1, 5)), max_size=30))
def test_group_spans_partitions_spans_into_clips_that_fit(intervals_and_durations):
    starts = accumulate(interval for interval, _ in intervals_and_durations)
    spans = [
        TimeSpan(start, start + duration) for start, (_, duration) in zip(starts, intervals_and_durations, strict=True)
    ]
    groups = [spans[group] for group in group_spans_into_clips(spans, CLIP_SECONDS)]
    assert [span for group in groups for span in group] == spans
    for group in groups:
        assert max(span.end for span in group) - group[0].start < CLIP_SECONDS


def test_group_spans_cuts_at_longest_pause_of_second_half():
    spans = [TimeSpan(0, 3), TimeSpan(4.5, 9), TimeSpan(10, 12), TimeSpan(12.2, 14), TimeSpan(14.1, 18)]
    assert list(group_spans_into_clips(spans, CLIP_SECONDS)) == [slice(0, 2), slice(2, 5)]
