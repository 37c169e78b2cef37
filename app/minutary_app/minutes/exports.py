"""The Python API for exporting a meeting's transcript, minutes or audio."""

import warnings
from collections.abc import Sequence
from pathlib import Path

from minutary_app.export.document import Paragraph, ParagraphStyle, build_speech_paragraphs
from minutary_app.export.errors import ExportError
from minutary_app.export.formats import DOCUMENT_FORMATS, ExportFormat
from minutary_app.export.rendering import render_document, render_transcript
from minutary_app.library.arguments import validate_booleans, validate_path, validate_strings
from minutary_app.library.meetings import Library
from minutary_app.library.records import Meeting
from minutary_app.minutes.evidence import remove_unsupported_suggestions
from minutary_app.minutes.headings import select_headings
from minutary_app.minutes.layout import build_minutes_blocks
from minutary_app.minutes.series import list_matters_arising
from minutary_app.minutes.suggestions import load_minutes_with_marks
from minutary_engine.errors import ArgumentError
from minutary_engine.summarization.fillers import remove_transcript_fillers
from minutary_engine.transcript import Seconds, Transcript


def render(
    format: ExportFormat | str,
    title: str,
    transcript: Transcript,
    gaps: Sequence[Sequence[Seconds]] = (),
    template: str | Path | None = None,
) -> bytes:
    """Return any transcript as a file's content. Text formats are UTF-8, and `template` is a Word file."""
    export_format = _validate_format_options(format, template)
    validate_strings(title=title)
    if not isinstance(transcript, Transcript):
        raise ArgumentError.for_parameter("transcript", "a Transcript", transcript)
    return render_transcript(export_format, title, transcript, gaps, template)


def export(
    id: int,
    format: ExportFormat | str,
    library: Library,
    minutes: bool = False,
    transcript: bool = True,
    verbatim: bool = True,
    template: str | Path | None = None,
) -> bytes:
    """Return the transcript of meeting `id`; or with `minutes` its minutes, followed by the transcript if `transcript`.

    Unless `verbatim`, filler words are left out of the transcript.
    """
    export_format = _validate_format_options(format, template)
    validate_booleans(minutes=minutes, transcript=transcript, verbatim=verbatim)
    if not isinstance(library, Library):
        raise ArgumentError.for_parameter("library", "a Library", library)
    meeting = library.meeting(id)
    named_transcript = library.transcript(id)
    if not verbatim:
        named_transcript = remove_transcript_fillers(named_transcript)
    if not minutes:
        return render_transcript(
            export_format, meeting.title, named_transcript, meeting.gaps, template, meeting.redactions
        )
    if export_format not in DOCUMENT_FORMATS:
        raise ExportError(f"Minutes can be exported as {', '.join(DOCUMENT_FORMATS)}, but not as {export_format}.")
    stored_minutes = load_minutes_with_marks(library, meeting.id)
    headings = select_headings(stored_minutes, named_transcript)
    supported_minutes = remove_unsupported_suggestions(stored_minutes, named_transcript)
    blocks = build_minutes_blocks(supported_minutes, meeting, headings, list_matters_arising(library, meeting.id))
    if transcript:
        blocks.append(Paragraph(ParagraphStyle.HEADING, headings.transcript))
        blocks += build_speech_paragraphs(named_transcript, meeting.gaps, meeting.redactions)
    return render_document(export_format, blocks, template)


def export_audio(meeting: Meeting, output_path: Path) -> None:
    """Write the mix of all tracks as FLAC. With the SegLST export, it is training data for `minutary-train`."""
    from minutary_app.export.audio import write_mixed_flac  # Slow to import.

    if not meeting.audio:
        raise ExportError(f"Meeting {meeting.id} has no audio.")
    write_mixed_flac(meeting.audio, output_path)


def _validate_format_options(format_name: object, template: object) -> ExportFormat:
    """Check `format` and `template`, and return the format."""
    if template is not None:
        validate_path("template", template)
    if not isinstance(format_name, str) or format_name not in ExportFormat:
        raise ArgumentError.for_parameter("format", f"one of {', '.join(ExportFormat)}", format_name)
    if template and format_name != ExportFormat.DOCX:
        warnings.warn(f"The template {template} is not used: it applies only to docx.", stacklevel=3)
    return ExportFormat(format_name)
