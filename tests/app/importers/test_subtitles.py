import pytest

from minutary_app.importers.captions import read_captions
from minutary_app.jobs.transcript_import import import_transcript
from minutary_app.minutes.exports import render
from minutary_engine.errors import MinutaryError
from support.transcripts import make_transcript

FIRST_TIMING = "00:00:01,000 --> 00:00:03,000"
SECOND_TIMING = "00:00:05,000 --> 00:00:07,000"
LONG_NAME = "Dr. Maria Lopez (she/her) | Acme Legal"


def format_time(seconds):
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02},000"


def format_cues(payloads, interval_seconds=5):
    """Return SRT with a three-second cue for each payload."""
    blocks = []
    for index, payload in enumerate(payloads):
        start = index * interval_seconds
        blocks.append(f"{index + 1}\n{format_time(start)} --> {format_time(start + 3)}\n{payload}\n\n")
    return "".join(blocks)


@pytest.fixture
def read_segments(tmp_path):
    def read(content):
        (tmp_path / "captions").write_text(content, "utf-8")
        return read_captions(tmp_path / "captions").segments

    return read


@pytest.fixture
def read_lines(read_segments):
    def read(content):
        return [(segment.speaker, segment.text) for segment in read_segments(content)]

    return read


@pytest.mark.parametrize("name", [LONG_NAME, "ann's iPad", "+1 555 0100", "Ludwig van der Berg", "Conference room 2"])
def test_zoom_display_name_becomes_speaker(read_lines, name):
    content = format_cues(["Ann Lee: Who approves?", f"{name}: I refuse.", "Bo: Then we wait."])
    assert read_lines(content) == [("Ann Lee", "Who approves?"), (name, "I refuse."), ("Bo", "Then we wait.")]


@pytest.mark.parametrize("text", ["I refuse.", "Action item: Send it.", "The ratio is 3: 1 today."])
def test_unnamed_cue_among_named_cues_has_no_speaker(read_lines, text):
    content = format_cues(["Ann: Who approves?", text, "Bo: Then we wait.", "Ann: Fine."])
    assert read_lines(content)[:2] == [("Ann", "Who approves?"), ("Speaker 2", text)]


def test_unnamed_cues_have_no_speaker_if_file_repeats_names(read_lines):
    content = format_cues(["Ann: One.", "Ann: Two.", "Three.", "Four.", "Five."])
    assert [speaker for speaker, _text in read_lines(content)] == ["Ann"] * 2 + ["Speaker 2"] * 3


def test_unnamed_cue_that_completes_sentence_keeps_speaker(read_lines):
    content = format_cues(["Ann: We should talk", "about the payment.", "Bo: No.", "Ann: Fine."])
    assert read_lines(content)[1] == ("Ann", "about the payment.")


def test_name_given_once_applies_until_next_name(read_lines):
    content = format_cues(["Ann: We talk.", "Today.", "Bo: I refuse.", "Honestly: no.", "Never.", "Ann: Fine.", "Bye."])
    assert [speaker for speaker, _text in read_lines(content)] == ["Ann"] * 2 + ["Bo"] * 3 + ["Ann"] * 2


@pytest.mark.parametrize(
    "texts",
    [
        ["Action item: send the report.", "The ratio is 3: 1 today.", "That is all."],
        ["Decision: We buy it.", "Decision: We sell it."],
        ["Das Verhältnis ist 3: 1 heute.", "Wichtiger wäre: der Bericht.", "Das war alles."],
        ["我们今天的决定是\uff1a买", "下面要讨论的是\uff1a预算", "好"],
    ],
)
def test_text_before_ordinary_colon_is_not_speaker(read_lines, texts):
    assert read_lines(format_cues(texts)) == [("Speaker 1", text) for text in texts]


def test_cue_with_two_prefixes_has_two_speakers(read_lines):
    assert read_lines(format_cues(["- Ann: Agreed?\n- Bo: No."])) == [("Ann", "Agreed?"), ("Bo", "No.")]


def test_meet_cues_keep_every_speaker(read_lines):
    content = format_cues(["(Ann)\nAgreed?\n-\n \n(Bo)\nNo, I refuse.", "(Ann)\nWe wait.\n-\n \n(Bo)\nI resign."])
    assert read_lines(content) == [
        ("Ann", "Agreed?"),
        ("Bo", "No, I refuse."),
        ("Ann", "We wait."),
        ("Bo", "I resign."),
    ]


def test_sound_description_is_not_speaker(read_lines):
    assert read_lines(format_cues(["(laughs)\nNo.", "Yes.", "Fine."]))[0] == ("Speaker 1", "(laughs) No.")


def test_webex_identifier_names_speaker(read_lines):
    content = f'WEBVTT\n\n1 "Ann Lee" (123)\n{FIRST_TIMING}\nAgreed?\n\n2 "Bo Chen" (456)\n{SECOND_TIMING}\nNo.'
    assert read_lines(content) == [("Ann Lee", "Agreed?"), ("Bo Chen", "No.")]


def test_spellings_of_one_name_are_one_speaker(read_lines):
    content = format_cues(["<v Ann Lee>One.", "<v ann  lee>Two.", "<v Jose\u0301>Three.", "<v Jos\u00e9>Four."])
    assert [speaker for speaker, _text in read_lines(content)] == ["Ann Lee"] * 2 + ["Jos\u00e9"] * 2


def test_stored_meeting_keeps_labels_of_file(library, tmp_path):
    content = format_cues(["<v Ann>Hello.", "Unknown.", "<v Speaker 2>I am two.", "<v Speaker 1>I am one."])
    (tmp_path / "a.vtt").write_text(content, "utf-8")
    meeting = import_transcript(tmp_path / "a.vtt", library)
    library.people.name_speaker(meeting.id, "Speaker 1", "Bo")
    assert library.transcript(meeting.id).speakers == ["Ann", "Speaker 3", "Speaker 2", "Bo"]


def test_old_teams_fractions_are_milliseconds_after_ten_minutes(read_segments):
    content = "WEBVTT\n\n0:10:5.90 --> 0:10:5.780\n<v Ann>Yes.</v>\n\n0:10:17.40 --> 0:10:19.120\n<v Bo>Good.</v>"
    assert [segment.start for segment in read_segments(content)] == [605.09, 617.04]


@pytest.mark.parametrize("arrow", ["->", "\u2014>", "\u2013>", "\u2192", "-- >", "--->", "-"])
def test_autocorrected_arrow_starts_cue(read_lines, arrow):
    content = f"1\n{FIRST_TIMING}\nAnn: First.\n\n2\n{SECOND_TIMING.replace('-->', arrow)}\nBo: I object."
    assert read_lines(content) == [("Ann", "First."), ("Bo", "I object.")]


@pytest.mark.parametrize(
    ("payload", "expected_text"),
    [
        ("if a <b and c> d then stop", "if a <b and c> d then stop"),
        ("if u <v and w> 3", "if u <v and w> 3"),
        ("use the <b> tag", "use the <b> tag"),
        ("R&D; and &notes; cost &copy; 5", "R&D; and &notes; cost © 5"),
        ('a <b>bold</b>,<br><font color="red">red</font> <c.loud>word</c>', "a bold, red word"),
        ("First paragraph.\n\nSecond paragraph.", "First paragraph. Second paragraph."),
        ("The slot is\n10:00 -> 11:00", "The slot is 10:00 -> 11:00"),
        ("The answer is\n\n42", "The answer is 42"),
    ],
)
def test_cue_keeps_all_its_words(read_lines, payload, expected_text):
    assert read_lines(format_cues([f"Ann: {payload}", "Bo: Fine."])) == [("Ann", expected_text), ("Bo", "Fine.")]


@pytest.mark.parametrize(
    "content",
    [
        f"1\n\n{FIRST_TIMING}\n\nOne.\n\n\n\n2\n\n{SECOND_TIMING}\n\nTwo.",
        f"{FIRST_TIMING}\n\x1b[32mOne.\x1b[0m\x00\n\n\ufeff{SECOND_TIMING}\nTwo.",
        f"{FIRST_TIMING} One.\n{SECOND_TIMING} align:start Two.",
        f"{FIRST_TIMING}\n\nOne.\n{SECOND_TIMING}\n\nTwo.",
        f"WEBVTT\nKind: captions\n\nSTYLE\n::cue {{}}\n\n{FIRST_TIMING}\nOne.\n\nNOTE a\n\nid\n{SECOND_TIMING}\nTwo.",
    ],
)
def test_layout_does_not_change_text(read_lines, content):
    assert [text for _speaker, text in read_lines(content)] == ["One.", "Two."]


@pytest.mark.parametrize(
    ("content", "line_number"),
    [
        (f"\n\n1\n{FIRST_TIMING}\nOne.\n\n2\n00:00:05,000 => 00:00:07,000\nTwo.", 8),
        (f"1\n{FIRST_TIMING}\nOne.\n\n2\nO0:00:05,000 --> 00:00:07,000\nTwo.", 6),
        (f"1\n{FIRST_TIMING}\nOne.\n\n2\nTwo.", 5),
        (f"1\n{FIRST_TIMING}\nOne.\n\n2\n00:00:09,000 --> 00:00:07,000\nTwo.", 6),
        (f"WEBVTT\n\nOne.\n\n{SECOND_TIMING}\nTwo.", 3),
        ('[\n{"speaker": "A", "start_time": 0, "end_time": 1, "words": "One."},\n\n{"speaker": "A"}]', 4),
    ],
)
def test_unreadable_content_is_reported_with_line_number(read_lines, content, line_number):
    with pytest.raises(MinutaryError, match=f"^Line {line_number} of"):
        read_lines(content)


@pytest.mark.parametrize(
    "payloads",
    [
        ["we should talk", "we should talk\nabout the payment", "about the payment", "about the payment\ntoday"],
        ["we should", "we should talk about", "we should talk about the payment today"],
        ["we should talk about", "should talk about the payment", "about the payment today"],
        ["Ann: we should talk", "Ann: we should talk\nabout the payment", "Ann: about the payment\ntoday"],
    ],
)
def test_rolling_captions_are_not_doubled(read_segments, payloads):
    segments = read_segments(format_cues(payloads, interval_seconds=3))
    assert " ".join(segment.text for segment in segments) == "we should talk about the payment today"


@pytest.mark.parametrize(
    "payloads",
    [["Thank you all."] * 4, ["I think we should", "I think we should wait.", "It is late.", "Very late.", "Bye."]],
)
def test_spoken_repetition_is_kept(read_segments, payloads):
    segments = read_segments(format_cues(payloads, interval_seconds=3))
    assert " ".join(segment.text for segment in segments) == " ".join(payloads)


def test_captions_without_punctuation_are_split_between_cues(read_segments):
    payloads = [f"number {index} follows" for index in range(200)]
    segments = read_segments(format_cues(payloads, interval_seconds=3))
    assert max(segment.end - segment.start for segment in segments) < 65
    assert {segment.words[0].text for segment in segments} == {"number"}
    assert " ".join(segment.text for segment in segments) == " ".join(payloads)


def test_cue_text_after_blank_line_is_not_comment(read_lines):
    assert read_lines(f"WEBVTT\n\n{FIRST_TIMING}\n \nNOTE THE DATE") == [("Speaker 1", "NOTE THE DATE")]


def test_seglst_null_speaker_gets_label(read_lines):
    assert read_lines('[{"speaker": null, "start_time": 0, "end_time": 1, "words": "Hi."}]') == [("Speaker 1", "Hi.")]


@pytest.mark.parametrize("export_format", ["srt", "vtt", "json"])
def test_exports_read_back_with_labels_and_colons(read_lines, export_format):
    lines = [("Speaker 2", "Action item: send it."), (LONG_NAME, "(laughs) Bo: no."), ("bo", "3"), ("Speaker 1", "好")]
    assert read_lines(render(export_format, "", make_transcript(*lines)).decode()) == lines
