"""Selects the writer for a format. Text formats are encoded as UTF-8."""

from collections.abc import Sequence
from pathlib import Path

from minutary_app.export.csv import render_csv
from minutary_app.export.document import Block, Paragraph, ParagraphStyle, build_speech_paragraphs
from minutary_app.export.formats import ExportFormat
from minutary_app.export.html import render_html
from minutary_app.export.markdown import render_markdown
from minutary_app.export.rttm import render_rttm
from minutary_app.export.seglst import render_seglst
from minutary_app.export.srt import render_srt
from minutary_app.export.txt import render_txt
from minutary_app.export.vtt import render_vtt
from minutary_engine.transcript import Seconds, Transcript


def render_transcript(
    export_format: ExportFormat,
    title: str,
    transcript: Transcript,
    gaps: Sequence[Sequence[Seconds]],
    template_path: str | Path | None,
    redactions: Sequence[Sequence[Seconds]] = (),
) -> bytes:
    match export_format:
        case ExportFormat.JSON:
            return render_seglst([(title, transcript)]).encode()
        case ExportFormat.RTTM:
            return render_rttm(title, transcript).encode()
        case ExportFormat.CSV:
            return render_csv(transcript).encode()
        case ExportFormat.SRT:
            return render_srt(transcript).encode()
        case ExportFormat.VTT:
            return render_vtt(transcript).encode()
        case _:
            blocks = [Paragraph(ParagraphStyle.TITLE, title), *build_speech_paragraphs(transcript, gaps, redactions)]
            return render_document(export_format, blocks, template_path)


def render_document(export_format: ExportFormat, blocks: Sequence[Block], template_path: str | Path | None) -> bytes:
    """`export_format` is one of `DOCUMENT_FORMATS`. Only DOCX uses the template."""
    match export_format:
        case ExportFormat.DOCX:
            from minutary_app.export.docx import render_docx  # Slow to import.

            return render_docx(blocks, template_path)
        case ExportFormat.PDF:
            from minutary_app.export.pdf import render_pdf  # Slow to import.

            return render_pdf(blocks)
        case ExportFormat.HTML:
            return render_html(blocks).encode()
        case ExportFormat.MD:
            return render_markdown(blocks).encode()
        case _:
            return render_txt(blocks).encode()
