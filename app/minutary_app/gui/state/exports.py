"""Exports meetings to files or to the clipboard, in the background."""

from collections.abc import Mapping
from enum import StrEnum, auto
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication

from minutary_app.export.formats import ExportFormat
from minutary_app.files import save_file
from minutary_app.gui.background import BackgroundTask
from minutary_app.gui.config import RESPONSIVENESS_CONFIG
from minutary_app.gui.state.context import AppContext
from minutary_app.gui.state.notification import NotificationAction
from minutary_app.gui.translation import _
from minutary_app.jobs.definitions import ExportJob
from minutary_app.jobs.worker import WorkerProcess
from minutary_app.library.records import Meeting

ALWAYS_VERBATIM_FORMATS = (ExportFormat.JSON, ExportFormat.RTTM)


class ExportContent(StrEnum):
    MINUTES = auto()
    MINUTES_AND_TRANSCRIPT = auto()
    TRANSCRIPT = auto()
    TRANSCRIPT_AND_AUDIO = auto()

    @property
    def includes_minutes(self) -> bool:
        return self in (ExportContent.MINUTES, ExportContent.MINUTES_AND_TRANSCRIPT)


def export_to_files(
    context: AppContext, meetings_by_path: Mapping[Path, Meeting], export_format: ExportFormat, content: ExportContent
) -> None:
    """Write each meeting to its path, overwriting any file there. Audio files are never overwritten."""

    def write_files() -> Path:
        """Return the file, or the directory if there are several."""
        from minutary_app.minutes.exports import export_audio  # Not needed at start-up.

        for path, meeting in meetings_by_path.items():
            if content == ExportContent.TRANSCRIPT_AND_AUDIO:
                export_audio(meeting, path.with_suffix(".flac"))
            save_file(path, _render_meeting(context, meeting, export_format, content), overwrite=True)
        first_path = next(iter(meetings_by_path))
        return first_path if len(meetings_by_path) == 1 else first_path.parent

    def show_saved_path(path: Path) -> None:
        open_action = NotificationAction(_("Open"), partial(QDesktopServices.openUrl, QUrl.fromLocalFile(path)))
        context.show_message(_("Saved {}").format(path), open_action)

    context.show_message(_("Exporting…"))
    BackgroundTask(context).start(write_files, show_saved_path)


def export_to_clipboard(context: AppContext, meeting: Meeting, content: ExportContent) -> None:
    """Offer both HTML and plain text, so that the receiving program can choose."""

    def render_texts() -> dict[ExportFormat, str]:
        formats = (ExportFormat.HTML, ExportFormat.TXT)
        return {
            export_format: _render_meeting(context, meeting, export_format, content).decode()
            for export_format in formats
        }

    def set_clipboard(texts: dict[ExportFormat, str]) -> None:
        mime_data = QMimeData()
        mime_data.setHtml(texts[ExportFormat.HTML])
        mime_data.setText(texts[ExportFormat.TXT])
        QGuiApplication.clipboard().setMimeData(mime_data)
        context.show_transient_message(_("Copied."))

    BackgroundTask(context).start(render_texts, set_clipboard)


def _render_meeting(
    context: AppContext, meeting: Meeting, export_format: ExportFormat, content: ExportContent
) -> bytes:
    from minutary_app.minutes.exports import export  # Not needed at start-up.

    job = ExportJob(
        meeting.id,
        export_format,
        minutes=content.includes_minutes,
        transcript=content != ExportContent.MINUTES,
        verbatim=context.settings.verbatim or export_format in ALWAYS_VERBATIM_FORMATS,
        template=(meeting.series_template or context.settings.template) if export_format == ExportFormat.DOCX else None,
    )
    if export_format == ExportFormat.PDF and meeting.duration > RESPONSIVENESS_CONFIG.long_meeting_seconds:
        # Qt holds the global interpreter lock while it lays out pages, which would block the GUI thread.
        worker = WorkerProcess(context.library.home)
        try:
            return worker.run_job(job)
        finally:
            worker.kill()
    return export(
        meeting.id,
        export_format,
        context.library,
        minutes=job.minutes,
        transcript=job.transcript,
        verbatim=job.verbatim,
        template=job.template,
    )
