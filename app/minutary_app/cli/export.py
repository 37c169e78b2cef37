"""`minutary export`"""

from pathlib import Path
from typing import Annotated

import typer

from minutary_app.cli import options
from minutary_app.cli.console import exit_on_error, print_document, print_note, report_error
from minutary_app.cli.minutes import update_draft_for_export
from minutary_app.export.formats import BINARY_FORMATS, DOCUMENT_FORMATS, ExportFormat
from minutary_app.export.paths import build_output_path
from minutary_app.files import check_writable, save_file
from minutary_engine.errors import MinutaryError


@exit_on_error()
def export_meetings(
    meeting_ids: Annotated[list[int], typer.Argument(metavar="ID...", help="From `meetings list`.")],
    export_format: options.Format = ExportFormat.TXT,
    minutes: Annotated[bool, typer.Option("--minutes", help="The minutes, in place of the transcript.")] = False,
    with_transcript: Annotated[bool, typer.Option("--with-transcript", help="Add it to the minutes.")] = False,
    verbatim: Annotated[
        bool | None, typer.Option("--verbatim/--no-fillers", help='Keep "um" and "uh". Default: not in minutes.')
    ] = None,
    template: Annotated[Path | None, typer.Option(metavar="FILE", help="Your own .docx or .dotx, for DOCX.")] = None,
    with_audio: Annotated[bool, typer.Option("--with-audio", help="Also write its sound, as FLAC.")] = False,
    output_directory: options.OutputDirectory = None,
    overwrite: options.OverwriteFlag = False,
) -> None:
    """Print a meeting's transcript or minutes. DOCX, PDF and several meetings go to files, named by their titles."""
    from minutary_app.library.meetings import Library
    from minutary_app.minutes.exports import export, export_audio

    library = Library()
    default_template_path = options.resolve_template_path(template, export_format)
    if verbatim is None:
        verbatim = not minutes
    if output_directory is None and (export_format in BINARY_FORMATS or len(meeting_ids) > 1 or with_audio):
        output_directory = Path()
    used_paths: list[Path] = []
    has_failed = False
    for meeting_id in meeting_ids:
        try:
            if minutes and export_format in DOCUMENT_FORMATS:
                update_draft_for_export(library, meeting_id)
            meeting = library.meeting(meeting_id)
            template_path = default_template_path
            if export_format == ExportFormat.DOCX:
                template_path = template or meeting.series_template or default_template_path
            content = export(meeting_id, export_format, library, minutes, with_transcript, verbatim, template_path)
            if output_directory is None:
                print_document(content)
                continue
            title = f"{meeting.title} minutes" if minutes else meeting.title
            output_path = build_output_path(output_directory, title, export_format, used_paths)
            used_paths.append(output_path)
            if with_audio:
                check_writable(output_path, overwrite=overwrite)
                export_audio(meeting, output_path.with_suffix(".flac"))
            save_file(output_path, content, overwrite=overwrite)
            print_note(f"Wrote {output_path}")
        except MinutaryError as error:
            report_error(error)
            has_failed = True
    if has_failed:
        raise typer.Exit(1)
