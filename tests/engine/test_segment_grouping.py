from hypothesis import given
from hypothesis import strategies as st

from minutary_engine.transcript import SEGMENT_CONFIG, Word, format_speaker_label, group_words_into_segments


@given(st.lists(st.tuples(st.integers(0, 2), st.floats(0, 2))))
def test_grouping_keeps_every_word_with_its_speaker(speakers_and_pauses):
    attributed_words = []
    time = 0
    for speaker_id, pause_seconds in speakers_and_pauses:
        word = Word("word", time + pause_seconds, time + pause_seconds + 0.3)
        attributed_words.append((speaker_id, word))
        time = word.end
    segments = group_words_into_segments(attributed_words)
    expected = [(format_speaker_label(speaker_id), word) for speaker_id, word in attributed_words]
    assert [(segment.speaker, word) for segment in segments for word in segment.words] == expected


def test_grouping_splits_monologue_at_sentence_ends():
    words = [Word("end." if index % 10 == 9 else "and", index, index + 1) for index in range(200)]
    segments = group_words_into_segments((0, word) for word in words)
    assert all(segment.text.endswith(".") for segment in segments)
    assert max(segment.end - segment.start for segment in segments) <= SEGMENT_CONFIG.max_seconds + 10
