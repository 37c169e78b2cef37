import io
import zipfile

import docx
import pytest

from minutary_app.export.document import Paragraph, ParagraphStyle, Table
from minutary_app.export.docx import render_docx
from minutary_app.export.errors import ExportError
from minutary_app.minutes.exports import render
from support.transcripts import GREETING_TRANSCRIPT

BLOCKS = [
    Paragraph(ParagraphStyle.TITLE, "Weekly"),
    Table(["Action"], [100], [[Paragraph(ParagraphStyle.BODY, "Call")]]),
]


@pytest.fixture
def template():
    return docx.Document()


@pytest.fixture
def template_path(tmp_path):
    return tmp_path / "template.docx"


def fill_template(template, template_path):
    template.save(template_path)
    return docx.Document(io.BytesIO(render_docx(BLOCKS, template_path)))


def get_paragraph_texts(container):
    return [paragraph.text.strip() for paragraph in container.paragraphs if paragraph.text.strip()]


def test_dotx_template_gives_docx_document(template, template_path, tmp_path):
    template.add_paragraph("Acme Ltd")
    template.save(template_path)
    with zipfile.ZipFile(template_path) as source, zipfile.ZipFile(tmp_path / "template.dotx", "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"document.main+xml", b"template.main+xml"))
    document = docx.Document(io.BytesIO(render_docx(BLOCKS, tmp_path / "template.dotx")))
    assert get_paragraph_texts(document) == ["Acme Ltd", "Weekly"]


@pytest.mark.parametrize(
    ("run_texts", "expected_texts"),
    [
        (["{{ minutes }}"], ["Weekly", "Signed"]),
        (["{", "{\u00a0Min", "utes}", "}"], ["Weekly", "Signed"]),
        (["Before {{", "minutes}} after"], ["Before", "Weekly", "after", "Signed"]),
        (["{{minutes}}{{minutes}}"], ["Weekly", "Signed"]),
    ],
)
def test_placeholder_is_filled_in_any_spelling(template, template_path, run_texts, expected_texts):
    paragraph = template.add_paragraph()
    for text in run_texts:
        paragraph.add_run(text)
    template.add_paragraph("Signed")
    assert get_paragraph_texts(fill_template(template, template_path)) == expected_texts


def test_placeholder_in_table_cell_is_filled_within_cell_width(template, template_path):
    template.add_table(1, 2).cell(0, 1).text = "{{minutes}}"
    cell = fill_template(template, template_path).tables[0].cell(0, 1)
    assert get_paragraph_texts(cell) == ["Weekly"]
    assert 0.8 * cell.width < cell.tables[0].columns[0].width < cell.width


def test_placeholder_in_header_is_reported(template, template_path):
    template.sections[0].header.add_paragraph("{{minutes}}")
    with pytest.raises(ExportError, match="in a header"):
        fill_template(template, template_path)


def test_author_and_comments_of_template_are_removed(template, template_path):
    for name in ("author", "last_modified_by", "comments"):
        setattr(template.core_properties, name, "Confidential")
    template.add_comment(template.add_paragraph("Acme Ltd").runs, "Confidential", "Confidential")
    template.save(template_path)
    with zipfile.ZipFile(io.BytesIO(render_docx(BLOCKS, template_path))) as archive:
        assert [name for name in archive.namelist() if b"Confidential" in archive.read(name)] == []
        assert b"comment" not in archive.read("word/document.xml")


def test_render_warns_that_pdf_does_not_use_template(template_path, qapp):
    with pytest.warns(UserWarning, match="only to docx"):
        content = render("pdf", "Weekly", GREETING_TRANSCRIPT, template=template_path)
    assert content.startswith(b"%PDF")
