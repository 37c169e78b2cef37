"""Asks what to export, in which format, and where."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import override

from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import QFileDialog, QWidget

from minutary_app.export.formats import DOCUMENT_FORMATS, ExportFormat
from minutary_app.export.paths import build_output_path
from minutary_app.gui.dialogs.confirmation import request_confirmation
from minutary_app.gui.dialogs.form_dialog import FormDialog
from minutary_app.gui.state.context import AppContext
from minutary_app.gui.state.exports import ExportContent, export_to_clipboard, export_to_files
from minutary_app.gui.theme import Style
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.controls import create_button, create_combo_box, create_label, set_combo_box_items
from minutary_app.gui.widgets.layouts import STRETCH, create_form, create_row
from minutary_app.library.records import Meeting

MAX_LISTED_FILE_COUNT = 5  # In the question whether to overwrite.


class ExportDialog(FormDialog):
    def __init__(
        self, parent: QWidget, context: AppContext, meetings: Sequence[Meeting], initial_content: ExportContent
    ) -> None:
        super().__init__(parent, _("Export"), _("Save…"))
        content_options = {
            ExportContent.MINUTES.value: _("Minutes"),
            ExportContent.MINUTES_AND_TRANSCRIPT.value: _("Minutes and transcript"),
            ExportContent.TRANSCRIPT.value: _("Transcript"),
            ExportContent.TRANSCRIPT_AND_AUDIO.value: _("Transcript and audio, for training"),
        }
        self.content_combo_box = create_combo_box(_("Content"), content_options, initial_content.value)
        self.format_combo_box = create_combo_box(_("Format"), {})
        template_hint = _("Your Word template is not used for PDF. Export as Word, and save that as PDF.")
        self.template_hint_label = create_label(template_hint, Style.SECONDARY_TEXT)
        self._page = parent
        self._context = context
        self._meetings = meetings
        self.content_combo_box.currentIndexChanged.connect(self._update_format_options)
        self.content_combo_box.currentIndexChanged.connect(self._update_template_hint)
        self._update_format_options()
        form = create_form({_("Content"): self.content_combo_box, _("Format"): self.format_combo_box})
        if len(meetings) == 1:
            copy_button = create_button(_("Copy to the clipboard"), self._copy_to_clipboard)
            self.set_content(form, self.template_hint_label, create_row(copy_button, STRETCH))
        else:
            self.set_content(form, self.template_hint_label)
        self.format_combo_box.currentIndexChanged.connect(self._update_template_hint)
        self._update_template_hint()

    @property
    def _content(self) -> ExportContent:
        return ExportContent(self.content_combo_box.currentData())

    @property
    def _export_format(self) -> ExportFormat:
        return ExportFormat(self.format_combo_box.currentData())

    @override
    def submit_form(self) -> None:
        documents_directory = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation))
        if len(self._meetings) == 1:
            self._export_single_meeting(documents_directory)
        else:
            self._export_multiple_meetings(documents_directory)

    def _update_format_options(self) -> None:
        format_names = {
            ExportFormat.DOCX: "Word",
            ExportFormat.PDF: "PDF",
            ExportFormat.MD: "Markdown",
            ExportFormat.HTML: _("Web page"),
            ExportFormat.TXT: _("Plain text"),
            ExportFormat.SRT: _("Subtitles"),
            ExportFormat.VTT: _("Subtitles"),
            ExportFormat.CSV: _("Spreadsheet"),
            ExportFormat.JSON: "SegLST",
            ExportFormat.RTTM: _("Speaker turns"),
        }
        options = {}
        for export_format, format_name in format_names.items():
            if _supports_content(export_format, self._content):
                options[export_format.value] = f"{format_name} (.{export_format})"
        set_combo_box_items(self.format_combo_box, options, self.format_combo_box.currentData())

    def _update_template_hint(self) -> None:
        is_pdf = self.format_combo_box.currentData() == ExportFormat.PDF
        self.template_hint_label.setVisible(is_pdf and bool(self._context.settings.template))

    def _copy_to_clipboard(self) -> None:
        export_to_clipboard(self._context, self._meetings[0], self._content)
        self.accept()

    def _build_path(self, output_directory: Path, meeting: Meeting, used_paths: Sequence[Path] = ()) -> Path:
        title = f"{meeting.title} minutes" if self._content.includes_minutes else meeting.title
        return build_output_path(output_directory, title, self._export_format, used_paths)

    def _export_single_meeting(self, initial_directory: Path) -> None:
        suffix = f".{self._export_format}"
        proposed_path = self._build_path(initial_directory, self._meetings[0])
        file_name, _filter = QFileDialog.getSaveFileName(self._page, _("Export"), str(proposed_path), f"*{suffix}")
        if file_name:
            output_path = Path(file_name if file_name.lower().endswith(suffix) else file_name + suffix)
            self._start_export([output_path], confirmed_path=Path(file_name))

    def _export_multiple_meetings(self, initial_directory: Path) -> None:
        if directory_name := QFileDialog.getExistingDirectory(self._page, _("Export"), str(initial_directory)):
            output_paths: list[Path] = []
            for meeting in self._meetings:
                output_paths.append(self._build_path(Path(directory_name), meeting, output_paths))
            self._start_export(output_paths)

    def _start_export(self, output_paths: list[Path], confirmed_path: Path | None = None) -> None:
        """Ask before overwriting any file except `confirmed_path`, about which the file dialog has already asked."""
        meetings_by_path = dict(zip(output_paths, self._meetings, strict=True))
        write_files = partial(export_to_files, self._context, meetings_by_path, self._export_format, self._content)
        existing_names = [path.name for path in output_paths if path.exists() and path != confirmed_path]
        if existing_names:
            question = _("Replace {}?").format(", ".join(existing_names[:MAX_LISTED_FILE_COUNT]))
            request_confirmation(self._page, question, _("Replace"), write_files)
        else:
            write_files()
        self.accept()


def _supports_content(export_format: ExportFormat, content: ExportContent) -> bool:
    if content.includes_minutes:
        return export_format in DOCUMENT_FORMATS
    return content == ExportContent.TRANSCRIPT or export_format == ExportFormat.JSON
