import csv
import io
import json
from itertools import accumulate, pairwise

import pytest
import webvtt
from hypothesis import given
from hypothesis import strategies as st

from minutary_app.minutes.exports import render
from minutary_engine.transcript import Segment, Transcript, Word
from support.documents import extract_text
from support.transcripts import GREETING_TRANSCRIPT, TEXT_STRATEGY, TRANSCRIPT_STRATEGY, make_transcript

MARKUP_TRANSCRIPT = make_transcript(
    ("@Ann <i>& Co", '=1+1 <b>&amp; *stars* --> [a](b) # | 预算 "quoted"'),
    ("Bo", "- not a list"),
)
TIMED_TEXT_STRATEGY = st.tuples(st.sampled_from(["a", "word", "considerable", "预", "end."]), st.floats(0.1, 1))


def render_text(export_format, transcript, title=""):
    return render(export_format, title, transcript).decode()


def remove_whitespace(text):
    return "".join(text.split())


def test_txt_lists_segments_and_missed_speech():
    assert render_text("txt", GREETING_TRANSCRIPT, "Weekly").splitlines() == [
        "Weekly",
        "",
        "[00:00:00] Speaker 1: Hello, 张伟.",
        "[00:00:10] (speech until 00:00:14 could not be made out)",
        "[01:01:01] Speaker 2: Hi.",
    ]


@pytest.mark.parametrize(("export_format", "reader_name"), [("json", "SegLST"), ("rttm", "RTTM")])
def test_meeteval_reads_scoring_format(export_format, reader_name):
    meeteval = pytest.importorskip("meeteval", reason="needs the training extra")
    reader = getattr(meeteval.io, reader_name)
    rows = meeteval.io.asseglst(reader.parse(render_text(export_format, GREETING_TRANSCRIPT, "Weekly call")))
    assert [(float(row["start_time"]), float(row["end_time"])) for row in rows] == [(0.5, 1.5), (3661, 3661.25)]
    assert len({row["speaker"] for row in rows}) == 2


@given(TEXT_STRATEGY, TRANSCRIPT_STRATEGY)
def test_seglst_rttm_and_txt_keep_structure_with_any_text(title, transcript):
    segment_count = len(transcript.segments)
    assert json.loads(render_text("json", transcript, title)) == transcript.to_seglst(title)
    rttm_lines = render_text("rttm", transcript, title).splitlines()
    assert [len(line.split()) for line in rttm_lines] == [10] * segment_count
    text = render_text("txt", transcript, title)
    assert len(text.splitlines()) == 2 + segment_count + len(transcript.missed)
    assert "\x1b" not in text


@pytest.mark.parametrize("export_format", ["md", "html", "docx", "pdf", "srt", "vtt", "csv"])
def test_render_escapes_markup_in_names_and_words(export_format, qapp):
    text = remove_whitespace(extract_text(export_format, render(export_format, "T<1>", MARKUP_TRANSCRIPT)))
    for expected in ("@Ann <i>& Co", "=1+1 <b>&amp; *stars*", '# | 预算 "quoted"', "- not a list"):
        assert remove_whitespace(expected) in text


def test_csv_escapes_formulas():
    _header, first_row, second_row = csv.reader(io.StringIO(render_text("csv", MARKUP_TRANSCRIPT)))
    assert [cell[:2] for cell in first_row[2:] + second_row[3:]] == ["'@", "'=", "'-"]


@given(st.lists(TIMED_TEXT_STRATEGY, min_size=1))
def test_vtt_cues_keep_every_word_within_limits(timed_texts):
    texts = [text for text, _ in timed_texts]
    times = list(accumulate((seconds for _, seconds in timed_texts), initial=0))
    words = tuple(Word(text, start, end) for text, (start, end) in zip(texts, pairwise(times), strict=True))
    cues = list(webvtt.from_string(render_text("vtt", Transcript((Segment("Ann", words),), times[-1]))))
    assert remove_whitespace("".join(cue.text for cue in cues)) == "".join(texts)
    assert max(len(cue.lines) for cue in cues) <= 2
    assert max(len(line) for cue in cues for line in cue.text.splitlines()) <= 42
    assert max(cue.end_in_seconds - cue.start_in_seconds for cue in cues) <= 8
