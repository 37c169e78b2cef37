import subprocess
import sys

import pytest

from minutary_app.library.meetings import Library
from minutary_app.library.search import find_matched_word_index
from minutary_app.library.search_text import build_index_text, split_tokens
from minutary_app.library.transcripts import deserialize_words
from minutary_engine.transcript import Segment, interpolate_word_times
from support.libraries import copy_released_library, execute_sql
from support.transcripts import PLANNING_TRANSCRIPT, make_transcript, store_meeting

# A query, and a text that it finds from its first word on.
MATCHING_FORMS = [
    ('"we should cancel"', "we should, um, cancel"),
    ('"we could um wait"', "we could, um, wait"),
    ('"then follow up"', "then, uh, follow-up"),
    ('"die Frist um drei"', "die Frist um drei"),
    ("下周开会", "下周\uff0c嗯\uff0c开会"),
    ("ΣΥΝΑΝΤΗΣΗ", "συνάντηση"),
    ("еще", "ещё"),
    ("STRASSE", "Straße"),
    ("Lodz", "Łódź"),
    ("Kobenhavn", "København"),
    ("ISTANBUL", "İstanbul"),
    ("كتب", "كَتَبَ"),
    ("किताब", "किताब"),
    ("email", "e-mail"),
    ("co-operate", "cooperate"),
    ("covid19", "COVID\u201119"),
    ("USA", "U.S.A."),
    ("1500", "$1,500"),
    ("2,450,000", "2450000"),
    ("7.300", "7 300"),
    ("fifteen", "15"),
    ("15", "Fifteen,"),
    ("fifteen percent", "15%"),
    ("15%", "fifteen per cent"),
    ("Twenty five", "25"),
    ("25", "twenty-five"),
    ('"one hundred and thirty five dollars"', "$135"),
    ("one hundred and thirty-five", "135"),
    ("$1,500", "fifteen hundred dollars"),
    ("two point five million", "€2.5 million"),
    ("2 million", "2,000,000"),
    ("third", "3rd"),
    ("预算", "預算"),
    ("問題", "问题"),
    ("예산", "프로젝트예산을"),
    ("C++", "C++,"),
    ("c#", "C#."),
]
NON_MATCHING_FORMS = [
    ("C++", "Plan C"),
    ("C++", "C#"),
    ("1015", "10-15"),
    ("35", "3.5"),
    ("fifteen", "150"),
    ("one hundred", "1000"),
    ("25", "twenty, five"),
    ("2", "to"),
    ('"5 and"', "5 mm and"),
    ('"stop go"', "go, um, stop"),
    ("мой", "мои"),
    ("किताब", "कताब"),
]


@pytest.fixture(scope="module")
def forms_library(tmp_path_factory):
    """A library with a segment for each text of `MATCHING_FORMS` and `NON_MATCHING_FORMS`."""
    library = Library(tmp_path_factory.mktemp("forms"))
    lines = [("Ann", text) for _query, text in MATCHING_FORMS + NON_MATCHING_FORMS]
    store_meeting(library, make_transcript(*lines))
    return library


@pytest.mark.parametrize(
    ("query", "person", "expected_starts"),
    [
        ("预算", None, [40]),
        ("Q3", None, [40]),
        ("BUDG", None, [0]),
        ('"the price"', None, [30]),
        ('"price the"', None, []),
        ("the", "bo", [10, 30]),
        ("", "Bo", [10, 30]),
        ("the", "Nobody", []),
        ('rent OR NOT ("', None, []),
    ],
)
def test_search_finds_segments_outside_trash(library, query, person, expected_starts):
    library.set_trashed(store_meeting(library, PLANNING_TRANSCRIPT).id, True)
    meeting = store_meeting(library, PLANNING_TRANSCRIPT)
    library.people.name_speaker(meeting.id, "Speaker 2", "Bo")
    hits = library.search(query, person)
    assert [(hit.meeting_id, hit.segment.start) for hit in hits] == [(meeting.id, start) for start in expected_starts]


def test_search_command_prints_chinese_match(run_minutary, library):
    store_meeting(library, PLANNING_TRANSCRIPT)
    assert "Q3预算" in run_minutary("search", "预算").stdout


@pytest.mark.parametrize(("query", "text"), MATCHING_FORMS)
def test_search_finds_other_written_form(forms_library, query, text):
    assert text in [hit.segment.text for hit in forms_library.search(query)]


@pytest.mark.parametrize(("query", "text"), NON_MATCHING_FORMS)
def test_search_distinguishes_different_text(forms_library, query, text):
    assert text not in [hit.segment.text for hit in forms_library.search(query)]


@pytest.mark.parametrize("query", ['a\x00"b', "\ud800x", "++", "\u00ad", '""', "x* AND ^y:"])
def test_search_accepts_any_query(forms_library, query):
    assert forms_library.search(query) == []


@pytest.mark.parametrize(("query", "text"), MATCHING_FORMS)
def test_matched_word_is_located_in_other_written_form(query, text):
    words = interpolate_word_times(f"Plan C is {text} and again {text}", 0, 10)
    assert find_matched_word_index(words, query) == 3


def test_migration_indexes_old_segments_again(tmp_path):
    home = copy_released_library("0002", tmp_path / "copy")
    execute_sql(home, "UPDATE segments SET searchable = 'We should, um, e-mail Łódź  預  算 ' WHERE start = 0")
    execute_sql(home, "INSERT INTO search (search) VALUES ('rebuild')")
    assert [hit.segment.start for hit in Library(home).search('"should email Lodz 预算"')] == [0]
    execute_sql(home, "INSERT INTO search (search, rank) VALUES ('integrity-check', 1)")  # Raises on a mismatch.


@pytest.mark.parametrize("name", ["0002-minutes", "0003"])
def test_released_library_is_indexed_with_current_normalization(name, tmp_path):
    library = Library(copy_released_library(name, tmp_path / "copy"))
    for searchable, words_json in execute_sql(library.home, "SELECT searchable, words FROM segments"):
        expected_text = build_index_text(Segment("", deserialize_words(words_json)).text)
        assert split_tokens(searchable.lower()) == split_tokens(expected_text)


def test_normalization_imports_opencc_only_for_chinese():
    script = (
        "import sys; from minutary_app.library.search_text import build_index_text; "
        "build_index_text('Stra\\xdfe \\uc608'); print('opencc' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
