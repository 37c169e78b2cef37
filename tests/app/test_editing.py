from hypothesis import given
from hypothesis import strategies as st

from minutary_app import editing
from minutary_engine.summarization.fillers import remove_filler_words
from minutary_engine.transcript import Segment, interpolate_word_times
from support.transcripts import PLANNING_TRANSCRIPT

PHRASE_STRATEGY = st.lists(st.sampled_from(["we", "agree", "on", "it.", "um", "Q3"]), max_size=8).map(" ".join)
BUDGET_SEGMENT = PLANNING_TRANSCRIPT.segments[0]
RENT_SEGMENT = PLANNING_TRANSCRIPT.segments[1]


@given(PHRASE_STRATEGY.filter(bool), PHRASE_STRATEGY)
def test_retype_gives_text_within_segment_time_and_is_invertible(old_text, new_text):
    segment = Segment("Speaker 1", tuple(interpolate_word_times(old_text, 10, 14)))
    edit = editing.retype_segment(segment, new_text)
    edited_segments = edit.apply_to([segment])
    assert " ".join(edited.text for edited in edited_segments) == new_text
    words = [word for edited in edited_segments for word in edited.words]
    times = [time for word in words for time in (word.start, word.end)]
    assert times == sorted(times)
    assert all(10 <= time <= 14 for time in times)
    assert edit.inverse.apply_to(edited_segments) == (segment,)


def test_retype_keeps_times_of_unchanged_words_and_hidden_fillers():
    visible_words = remove_filler_words(RENT_SEGMENT.words, "en")
    [segment] = editing.retype_segment(RENT_SEGMENT, "The lease is, much higher than we expected.", visible_words).added
    assert [word.start for word in segment.words] == [word.start for word in RENT_SEGMENT.words]
    assert segment.text == RENT_SEGMENT.text.replace("rent", "lease")


@given(st.lists(st.integers(0, 12), min_size=2, max_size=2).map(sorted))
def test_reassign_keeps_every_word(indices):
    parts = editing.reassign_words(BUDGET_SEGMENT, "Speaker 3", *indices).added
    assert tuple(word for part in parts for word in part.words) == BUDGET_SEGMENT.words


@given(st.integers(1, 10))
def test_merge_reverses_split(word_index):
    halves = editing.split_segment(BUDGET_SEGMENT, word_index).added
    assert editing.merge_segments(*halves).added == (BUDGET_SEGMENT,)


def test_replace_text_ignores_case_and_inserts_text_literally():
    [segment] = editing.replace_text(PLANNING_TRANSCRIPT.segments, "RENT", r"\1 fee").added
    assert segment.text.startswith(r"The \1 fee is")


def test_replace_text_matches_only_whole_words():
    assert not editing.replace_text(PLANNING_TRANSCRIPT.segments, "ren", "x")


def test_find_corrections_returns_replacing_phrase():
    edit = editing.retype_segment(RENT_SEGMENT, RENT_SEGMENT.text.replace("rent", "Zentryx"))
    assert editing.find_corrections(edit) == ["Zentryx"]
