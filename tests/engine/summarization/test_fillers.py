import pytest

from minutary_engine.summarization.fillers import remove_filler_words, remove_transcript_fillers
from minutary_engine.transcript import Segment
from support.transcripts import PLANNING_TRANSCRIPT, make_transcript

BUDGET_SEGMENT = PLANNING_TRANSCRIPT.segments[0]
ENGLISH_TEXT = "I think that we have to talk about the budget."


def get_visible_texts(*texts, language="en"):
    transcript = make_transcript(*[("Ann", text) for text in texts], language=language)
    return [segment.text for segment in remove_transcript_fillers(transcript).segments]


def test_remove_filler_words_moves_capital_to_next_word():
    assert Segment("", remove_filler_words(BUDGET_SEGMENT.words, "en")).text.startswith("We need")


def test_remove_filler_words_leaves_other_languages():
    assert remove_filler_words(BUDGET_SEGMENT.words, "de") == BUDGET_SEGMENT.words


@pytest.mark.parametrize(
    "text",
    [
        "The gap is 5 mm and not 5 cm.",
        "We use cm, mm, and inches.",
        "The layer is 5 um thick.",
        "We should err on the side of caution.",
        "The office is in Umm Al Quwain.",
        "Ask Professor Um about it.",
        'He said "um" twice.',
        "Mm.",
        "Hmm?",
        "Uh huh, that is right.",
        "Mm hmm, that is right.",
        "Er kommt um 10 Uhr. Der Preis steigt um 5 Prozent, sagt er.",
        "Temos um problema e falta um milhão.",
        "Det er vigtigt at have to tilbud her, for prisen er for høj.",
        "I think that this is what they said. Preise steigen um Millionen.",
        "Um Viertel.",
        "嗯。",
        "他一直打呃。",
    ],
)
def test_real_words_are_kept_in_english_meeting(text):
    assert get_visible_texts(ENGLISH_TEXT, text) == [ENGLISH_TEXT, text]


@pytest.mark.parametrize(
    ("text", "expected_text"),
    [
        ("We should, um, cancel the order.", "We should, cancel the order."),
        ("We should um cancel uh the order, um.", "We should cancel the order."),
        ("Um I think so.", "I think so."),
        ("Um, okay.", "Okay."),
        ("Er, we need, erm, hmm, a plan.", "We need, a plan."),
        ("呃\uff0c我们下周讨论。", "我们下周讨论。"),
    ],
)
def test_fillers_are_removed_in_english_meeting(text, expected_text):
    assert get_visible_texts(text) == [expected_text]


@pytest.mark.parametrize("language", ["de", None])
def test_fillers_are_removed_from_english_segment_of_other_meeting(language):
    texts = get_visible_texts("Wir kommen um zehn.", "We should, um, cancel the order.", language=language)
    assert texts == ["Wir kommen um zehn.", "We should, cancel the order."]


def test_neighbors_decide_language_of_single_word():
    assert get_visible_texts(ENGLISH_TEXT, "Um.") == [ENGLISH_TEXT]
    assert get_visible_texts("Quantos temos?", "Um.") == ["Quantos temos?", "Um."]


def test_chinese_answer_is_kept_and_filler_is_removed():
    assert get_visible_texts("嗯。", "嗯\uff0c我们呃下周讨论。", language="zh") == ["嗯。", "我们下周讨论。"]
