from dataclasses import replace

from hypothesis import given

from minutary_engine.summarization.passages import (
    PASSAGE_CONFIG,
    extract_sentences,
    format_passage,
    split_into_passages,
)
from support.transcripts import TRANSCRIPT_STRATEGY, make_transcript


def test_tidying_keeps_answers_and_numbers_and_joins_an_interrupted_sentence():
    transcript = make_transcript(
        ("Ann", "Um, we we need the the code five five 7 7"),
        ("Bo", "Mm-hmm."),
        ("Ann", "by noon. Is that fine?"),
        ("Bo", "Yes."),
        interval_seconds=4.4,
    )
    answer = transcript.segments[-1]
    answer = replace(answer, words=tuple(word.shift_times(2) for word in answer.words))
    transcript = replace(transcript, segments=(*transcript.segments[:-1], answer))
    expected = "Ann: We need the code five five 7 7 by noon. Is that fine?\nBo: Yes."
    assert format_passage(extract_sentences(transcript, "en")).casefold() == expected.casefold()


def test_passage_ends_where_the_subject_changes():
    roof_lines = [("Ann", f"The roof has {index} broken tiles beside the gutter.") for index in range(85)]
    fair_lines = [("Ann", f"The summer fair needs {index} tents and a tombola.") for index in range(85)]
    sentences = extract_sentences(make_transcript(*roof_lines, *fair_lines), "en")
    assert split_into_passages(sentences) == [range(85), range(85, 170)]


@given(TRANSCRIPT_STRATEGY)
def test_passages_partition_the_sentences(transcript):
    sentences = extract_sentences(transcript, "en") * 100
    passages = split_into_passages(sentences)
    assert [index for passage in passages for index in passage] == list(range(len(sentences)))
    for passage in passages:
        assert sum(len(sentences[index].text.encode()) for index in passage) <= PASSAGE_CONFIG.max_bytes
