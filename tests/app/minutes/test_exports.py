import io

import docx
import pytest
import soundfile

from minutary_app.minutes.document import ItemStatus
from minutary_app.minutes.exports import export, export_audio
from minutary_app.minutes.review import build_status_updates
from minutary_app.minutes.storage import apply_minutes_edit, load_minutes
from minutary_engine.errors import MinutaryError
from support.documents import extract_text
from support.minutes import OFFICE_TRANSCRIPT, update_item, write_scripted_draft
from support.transcripts import make_transcript, store_meeting


@pytest.fixture
def meeting(library):
    return store_meeting(library, OFFICE_TRANSCRIPT, "../Weekly")


def export_minutes_text(library):
    return export(1, "txt", library, minutes=True, transcript=False).decode()


def accept_all_items(library):
    apply_minutes_edit(library, 1, build_status_updates(load_minutes(library, 1).items, ItemStatus.ACCEPTED))


@pytest.mark.parametrize("export_format", ["docx", "pdf", "md", "html"])
def test_minutes_export_says_draft_until_every_item_is_reviewed(library, meeting, export_format, qapp):
    def export_text():
        content = export(meeting.id, export_format, library, minutes=True, transcript=False)
        return " ".join(extract_text(export_format, content).split())

    write_scripted_draft(library)
    assert "Draft: These minutes were written automatically" in export_text()
    assert "\u2020" not in export_text()
    accept_all_items(library)
    assert "Draft" not in export_text()
    update_item(library, "rent", status=ItemStatus.SUGGESTED)
    text = export_text()
    assert "Draft: Items marked \u2020" in text
    assert "900 a month. \u2020" in text
    assert text.count("\u2020") == 2


def test_minutes_export_has_sections_in_order_and_marks_apart(library, meeting):
    library.queue.add_mark(meeting.id, 15)
    write_scripted_draft(library)
    update_item(library, "Ten", status=ItemStatus.DISMISSED)
    assert export_minutes_text(library).partition("Speaker 3\n\n")[2].splitlines() == [
        "Summary",
        "The meeting took place.",
        "",
        "Discussion",
        "Speaker 1 said: First, the office. [00:00:00]",
        "- Speaker 2 said: The rent is 900 a month. [00:00:10]",
        "Speaker 1 said: Second, hiring. [00:00:40]",
        "- Speaker 3 said: Forty people applied. [00:00:50]",
        "",
        "Decisions",
        "- Speaker 1 said: We have decided to take the smaller building. [00:00:20]",
        "",
        "Actions",
        "- Speaker 2 said: I will call the owner by Friday. [00:00:30]; Owner: Speaker 2; Due: Friday",
        "",
        "Open questions",
        "- Speaker 3 said: Do we pay for relocation? [00:01:10]",
        "",
        "Suggestions, not confirmed",
        "These were picked out automatically. Nobody has reviewed or agreed to them.",
        "- Possible point: The rent is 900 a month. [00:00:10]",
    ]


@pytest.mark.parametrize(
    ("text", "language", "expected_words"),
    [
        ("Guten Tag.", "de", ["Entwurf", "Zusammenfassung", "Transkript"]),
        ("Wir nehmen das kleine Haus, weil es günstiger ist.", None, ["Entwurf", "Zusammenfassung", "Transkript"]),
        ("我们下周讨论预算问题", None, ["草稿", "讨论内容", "会议全文"]),
        ("我們下週討論預算問題", "zh", ["草稿", "討論內容", "會議全文"]),
        ("Nous avons choisi la maison.", "fr", ["Brouillon", "Résumé"]),
        ("Elegimos el edificio.", "es", ["Borrador", "Resumen"]),
        ("Otamme pienen talon.", "fi", ["Draft", "Summary"]),
    ],
)
def test_minutes_export_has_headings_in_language_of_meeting(library, text, language, expected_words):
    library.add_meeting("Weekly", [], make_transcript(("Speaker 1", text), language=language))
    write_scripted_draft(library)
    content = export(1, "txt", library, minutes=True).decode()
    assert [word for word in expected_words if word not in content] == []


def test_unreviewed_item_without_remaining_evidence_is_not_exported(library, meeting):
    write_scripted_draft(library)
    version = library.get_current_version(meeting.id)
    library.replace_segments(version.id, [version.labelled_transcript.segments[2]], [])
    assert "smaller building" not in export_minutes_text(library)


def test_docx_export_fills_template_with_named_styles(library, meeting, tmp_path):
    template = docx.Document()
    for line in ("Acme Ltd", "{{minutes}}", "Signed"):
        template.add_paragraph(line)
    template.save(tmp_path / "template.docx")
    write_scripted_draft(library)
    content = export(meeting.id, "docx", library, minutes=True, template=tmp_path / "template.docx")
    document = docx.Document(io.BytesIO(content))
    assert document.paragraphs[0].text == "Acme Ltd"
    assert document.paragraphs[1].style.name == "Title"
    assert document.paragraphs[-1].text == "Signed"
    assert [cell.text for cell in document.tables[0].rows[0].cells] == ["Action", "Owner", "Due"]


def test_docx_export_rejects_invalid_template(library, meeting, tmp_path):
    with pytest.raises(MinutaryError, match="The template"):
        export(meeting.id, "docx", library, template=tmp_path)


def test_minutes_export_rejects_subtitle_format(library, meeting):
    with pytest.raises(MinutaryError, match="not as srt"):
        export(meeting.id, "srt", library, minutes=True)


def test_export_audio_writes_samples_of_track(meeting, tmp_path):
    export_audio(meeting, tmp_path / "out.flac")
    assert soundfile.read(tmp_path / "out.flac")[0] == pytest.approx(soundfile.read(meeting.audio[0])[0], abs=1e-3)


def test_export_audio_can_be_repeated(meeting, tmp_path):
    export_audio(meeting, tmp_path / "out.flac")
    content = (tmp_path / "out.flac").read_bytes()
    export_audio(meeting, tmp_path / "out.flac")
    assert (tmp_path / "out.flac").read_bytes() == content


def test_export_command_never_overwrites_original_recording(run_minutary, meeting, tmp_path):
    original_path = tmp_path / "_Weekly.flac"
    soundfile.write(original_path, [0.1] * 240, 48000)
    original_content = original_path.read_bytes()
    options = ["--with-audio", "--overwrite", "--template", "letter.docx", "--output-dir", tmp_path]
    process = run_minutary("export", meeting.id, *options)
    assert original_path.read_bytes() == original_content
    assert process.returncode == 1
    assert "is never replaced" in process.stderr
    assert "letter.docx is not used" in process.stderr


def test_export_command_writes_pdfs_without_display_and_never_overwrites(run_minutary, library, meeting, tmp_path):
    namesake = store_meeting(library, OFFICE_TRANSCRIPT, meeting.title)
    arguments = ["export", meeting.id, namesake.id, "--format", "pdf", "--output-dir", tmp_path / "out"]
    assert run_minutary(*arguments, env={"QT_QPA_PLATFORM": ""}).returncode == 0
    assert run_minutary(*arguments, env={"QT_QPA_PLATFORM": ""}).returncode == 1
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["_Weekly (2).pdf", "_Weekly.pdf"]
