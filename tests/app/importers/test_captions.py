import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from minutary_app.importers.captions import read_captions
from minutary_app.jobs.enqueue import store_transcripts
from minutary_app.minutes.exports import render
from minutary_engine.errors import MinutaryError
from support.transcripts import make_transcript

CONTENT_BY_FILE_NAME = {
    "teams.vtt": "WEBVTT\n\nNOTE made by Teams\n\n4a1f/12-0\n00:00:01.500 --> 00:00:03.000\n"
    "<v Hölla, Ann>Good\nmorning.</v>\n\n"
    "4a1f/13-0\n0:0:5.20 --> 0:0:6.0\n<v 张伟>Note: R&amp;D is late.</v>\n",
    "zoom.vtt": "WEBVTT\n\n1\n00:00:01.500 --> 00:00:03.000\nHölla, Ann: Good morning.\n\n"
    "2\n00:00:05.020 --> 00:00:06.000\n张伟: Note: R&D is late.\n",
    "plain.srt": "1\n00:00:01,500 --> 00:00:03,000\nHölla, Ann: <i>Good morning.</i>\n"
    "2\n00:00:05,020 --> 00:00:06,000 X1:0\n张伟: Note: R&D is late.",
    "scorer.json": '[{"speaker": "张伟", "start_time": "5.02", "end_time": 6, "words": "Note: R&D is late."},\n'
    '{"speaker": "Hölla, Ann", "start_time": 1.5, "end_time": 3, "words": "Good morning."}]',
}
WORD_LIST_STRATEGY = st.lists(st.sampled_from(["so", "<b>", "a&amp;b", "3", "-->", "end."]), min_size=1, max_size=30)


@pytest.mark.parametrize("file_name", CONTENT_BY_FILE_NAME)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]
)
def test_read_captions_accepts_encoding_and_line_ending(tmp_path, file_name, encoding, newline):
    (tmp_path / file_name).write_text(CONTENT_BY_FILE_NAME[file_name], encoding, newline=newline)
    segments = read_captions(tmp_path / file_name).segments
    assert [(segment.speaker, segment.start, segment.text) for segment in segments] == [
        ("Hölla, Ann", 1.5, "Good morning."),
        ("张伟", 5.02, "Note: R&D is late."),
    ]


@pytest.mark.parametrize("file_name", CONTENT_BY_FILE_NAME)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_read_captions_unwraps_markdown_code_fence(tmp_path, file_name, newline):
    content = CONTENT_BY_FILE_NAME[file_name]
    (tmp_path / "plain").write_text(content, "utf-8")
    (tmp_path / "fenced").write_text(f"\n```json\n{content}\n```\n", "utf-8", newline=newline)
    assert read_captions(tmp_path / "fenced") == read_captions(tmp_path / "plain")


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        (b"", "holds no"),
        (b"Here it is:\n```json\n[]\n```", "outside its Markdown code fence"),
        (b'```json\n[\n{"speaker": "A"}]\n```', "Line 3"),
        ("1\n00:00:01,000 --> 00:00:02,000\nHölla".encode("latin-1"), "UTF-8"),
        (b"1\n00:00:xx --> 00:00:02,000\nHi", "Line 2"),
        (b"1\n00:00:09,000 --> 00:00:02,000\nHi", "out of order"),
        (b'[{"speaker": "A"}]', "start_time is missing"),
        (b'[{"speaker": "A", "start_time": 0, "end_time": null, "words": "Hi"}]', "end_time must be .* not null"),
        (b'[{"speaker": "A", "start_time": 0, "end_time": NaN, "words": "Hi"}]', "out of order"),
    ],
)
def test_read_captions_reports_cause_of_invalid_file(tmp_path, content, expected_message):
    (tmp_path / "a.srt").write_bytes(content)
    with pytest.raises(MinutaryError, match=expected_message):
        read_captions(tmp_path / "a.srt")


def test_read_captions_reports_line_of_comment_in_json(tmp_path):
    (tmp_path / "a.json").write_text("// Exported today\n[]")
    with pytest.raises(MinutaryError, match=r"is not SegLST.*line 1"):
        read_captions(tmp_path / "a.json")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(["vtt", "srt", "json"]), st.lists(WORD_LIST_STRATEGY, min_size=1, max_size=4))
def test_read_captions_round_trips_exports(tmp_path, export_format, word_lists):
    lines = []
    for index, words in enumerate(word_lists):
        text = " ".join(["Well", *words])
        if export_format == "srt":  # SRT cannot escape an entity.
            text = text.replace("&amp;", "&")
        lines.append(("Bo" if index % 2 else "Ann Lee", text))
    (tmp_path / "a").write_bytes(render(export_format, "", make_transcript(*lines)))
    assert [(segment.speaker, segment.text) for segment in read_captions(tmp_path / "a").segments] == lines


def test_store_transcripts_pairs_captions_with_recording_of_same_name(library, simulated_meeting, tmp_path):
    captions_path = tmp_path / "call.transcript.vtt"
    captions_path.write_text(CONTENT_BY_FILE_NAME["zoom.vtt"], "utf-8")
    paths = [
        simulated_meeting.save(tmp_path / "call.wav"),
        captions_path,
        simulated_meeting.save(tmp_path / "other.wav"),
    ]
    assert store_transcripts(paths, library) == ([paths[2]], [])
    assert [(meeting.title, meeting.status, len(meeting.audio)) for meeting in library.meetings()] == [
        ("call", "done", 1),
    ]
