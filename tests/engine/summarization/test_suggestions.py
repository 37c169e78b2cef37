import pytest

from minutary_engine.summarization.items import ItemKind, SummaryItem, TimeSpan
from minutary_engine.summarization.suggestions import quote_marks, quote_utterance
from support.transcripts import make_transcript

SEGMENTS = make_transcript(
    ("Speaker 2", "I'm going to work on the design for the next meeting."),
    ("Speaker 1", "Cori, could you work on the evaluation until tomorrow?"),
    ("Speaker 3", "Sure."),
    ("Speaker 1", "And you should work on the prototype."),
    ("Speaker 2", "Okay."),
    ("Speaker 1", "The invoice must be paid by Friday."),
    interval_seconds=7,
).segments


@pytest.mark.parametrize(
    ("segment_index", "names_by_label", "expected_owner", "expected_due"),
    [
        (0, {}, "Speaker 2", "next meeting"),
        (1, {}, "Speaker 3", "tomorrow"),
        (1, {"Speaker 2": "Cori Adams"}, "Speaker 2", "tomorrow"),
        (3, {}, "", ""),
        (5, {}, "", "Friday"),
    ],
)
def test_quote_utterance_finds_owner_and_deadline(segment_index, names_by_label, expected_owner, expected_due):
    action = quote_utterance(SEGMENTS[segment_index], ItemKind.ACTION, SEGMENTS, names_by_label)
    assert (action.owner, action.due) == (expected_owner, expected_due)


def test_quote_marks_quotes_sentence_before_mark():
    transcript = make_transcript(("Speaker 1", "Wir nehmen das kleine Haus."), ("Speaker 2", "Gut."), language="de")
    expected = SummaryItem(ItemKind.POINT, "Wir nehmen das kleine Haus.", (TimeSpan(0, 6),))
    assert quote_marks(transcript.segments, [7]) == [expected]
