"""`minutary transcribe` and `minutary import`"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from minutary_app.cli import options
from minutary_app.cli.console import (
    exit_on_error,
    format_count,
    print_document,
    print_note,
    report_error,
    show_progress,
    write_output,
)
from minutary_app.cli.models import FALLBACK_MODEL_NOTE
from minutary_app.export.formats import BINARY_FORMATS, ExportFormat, format_timestamp
from minutary_app.files import FileWriteError, check_writable, save_file
from minutary_engine.errors import MinutaryError, ModelError
from minutary_engine.models.sources import find_fallback_roles

if TYPE_CHECKING:
    from minutary_app.library.meetings import Library
    from minutary_app.library.records import Meeting
    from minutary_engine.transcript import Transcript


@exit_on_error()
def transcribe_files(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE...", readable=False, help="Audio or video.")],
    export_format: options.Format = ExportFormat.TXT,
    output_directory: options.OutputDirectory = None,
    overwrite: options.OverwriteFlag = False,
    speaker_count: options.SpeakerCount = None,
    attendees: options.Attendees = None,
    anonymous: options.AnonymousFlag = False,
    language: options.Language = None,
    engine_name: options.EngineChoice = None,
    joint_model: options.JointModel = None,
    as_tracks: Annotated[bool, typer.Option("--tracks", help="The files are the tracks of one meeting.")] = False,
    as_parts: Annotated[bool, typer.Option("--parts", help="The files are consecutive parts of one meeting.")] = False,
) -> None:
    """Store each recording as a meeting and print its transcript. Enrolled people are named."""
    from minutary_app.importers.parts import derive_title
    from minutary_app.jobs.importing import import_meeting
    from minutary_app.jobs.protocol import create_default_engine
    from minutary_app.library.meetings import Library
    from minutary_engine.tracks.zoom import group_paths_by_meeting

    if as_parts and as_tracks:
        raise MinutaryError("--parts and --tracks cannot be combined: files are either consecutive or simultaneous.")
    library = Library()
    engine = create_default_engine()
    request = options.build_request(library, speaker_count, attendees, anonymous, language, engine_name, joint_model)
    request = replace(request, parts=as_parts)
    path_groups = [paths] if as_tracks or as_parts else group_paths_by_meeting(paths)
    writer = TranscriptWriter(library, export_format, output_directory, overwrite, len(path_groups))
    has_failed = False
    used_fallback_model = False
    for meeting_paths in path_groups:
        try:
            output_path = writer.prepare_output_path(derive_title(meeting_paths, are_parts=as_parts), meeting_paths[0])
            with show_progress() as progress:
                meeting = import_meeting(meeting_paths, library, engine, request, progress=progress)
            used_fallback_model = bool(find_fallback_roles(meeting.models))
            _print_meeting_summary(meeting_paths[0], meeting)
            writer.write_transcript(meeting, output_path)
        except MinutaryError as error:
            report_error(error)
            has_failed = True
            if isinstance(error, ModelError) and not engine.is_loaded:
                break  # Every other file would fail in the same way.
    if used_fallback_model:
        print_note(FALLBACK_MODEL_NOTE)
    writer.flush()
    if has_failed:
        raise typer.Exit(1)


@exit_on_error()
def import_transcript_file(
    path: Annotated[Path, typer.Argument(metavar="FILE", readable=False, help="WebVTT, SRT or SegLST.")],
    audio_path: Annotated[
        Path | None, typer.Option("--audio", metavar="FILE", readable=False, help="Its recording.")
    ] = None,
) -> None:
    """Store a transcript from Teams, Zoom or another program as a meeting."""
    from minutary_app.jobs.transcript_import import import_transcript
    from minutary_app.library.meetings import Library

    _print_meeting_summary(path, import_transcript(path, Library(), audio_path))


class TranscriptWriter:
    """Writes each new meeting's transcript to a file in `output_directory`, or else to stdout."""

    def __init__(
        self,
        library: Library,
        export_format: ExportFormat,
        output_directory: Path | None,
        overwrite: bool,
        meeting_count: int,
    ) -> None:
        if output_directory is None and export_format in BINARY_FORMATS:
            output_directory = Path()
        self._library = library
        self._format = export_format
        self._output_directory = output_directory
        self._overwrite = overwrite
        self._template_path = options.resolve_template_path(None, export_format)
        self._separator = b"\n" if export_format == ExportFormat.TXT and meeting_count > 1 else b""
        self._written_paths: set[Path] = set()
        self._buffered_transcripts: list[tuple[str, Transcript]] = []

    def prepare_output_path(self, title: str, input_path: Path) -> Path | None:
        """Return the file to write, or None for stdout. Raise now, before transcribing, if it cannot be written."""
        if self._output_directory is None:
            return None
        output_path = self._output_directory / f"{title}.{self._format}"
        if output_path in self._written_paths:
            raise FileWriteError(f"{input_path} was skipped, as {output_path} holds another recording of that name.")
        check_writable(output_path, overwrite=self._overwrite)
        return output_path

    def write_transcript(self, meeting: Meeting, output_path: Path | None) -> None:
        from minutary_app.minutes.exports import export

        if output_path:
            content = export(meeting.id, self._format, self._library, template=self._template_path)
            save_file(output_path, content, overwrite=self._overwrite)
            self._written_paths.add(output_path)
        elif self._format == ExportFormat.JSON:  # Several lists in a row would not be JSON.
            self._buffered_transcripts.append((meeting.title, self._library.transcript(meeting.id)))
        else:
            print_document(export(meeting.id, self._format, self._library) + self._separator)

    def flush(self) -> None:
        from minutary_app.export.seglst import render_seglst

        if self._buffered_transcripts:
            write_output(render_seglst(self._buffered_transcripts))


def _print_meeting_summary(path: Path, meeting: Meeting) -> None:
    speakers = format_count(len(meeting.speakers), "speaker") if meeting.speakers else "no speech"
    print_note(f"Stored {path.name} as meeting {meeting.id}: {format_timestamp(meeting.duration)}, {speakers}.")
    if meeting.damaged:
        print_note(f"{path} is damaged or cut short; only what could be read was transcribed.")
