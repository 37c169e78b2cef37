from hypothesis import given
from hypothesis import strategies as st

from minutary_engine.subsegment import Subsegment, collect_words, slice_subsegments
from minutary_engine.transcript import Word


@given(st.lists(st.integers(1, 4), max_size=6), st.integers(0, 25))
def test_slice_subsegments_slices_concatenated_words(word_counts, split_index):
    subsegments = []
    for subsegment_index, word_count in enumerate(word_counts):
        words = tuple(Word(f"{subsegment_index}-{word_index}", 0, 1) for word_index in range(word_count))
        subsegments.append(Subsegment(words, 1, {}, {}))
    for word_slice in (slice(split_index), slice(split_index, None)):
        assert collect_words(slice_subsegments(subsegments, word_slice)) == collect_words(subsegments)[word_slice]
