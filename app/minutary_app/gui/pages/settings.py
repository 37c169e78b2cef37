"""The settings. Each is stored as soon as it is changed."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import override

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QFileDialog, QLayout, QLineEdit, QWidget

from minutary_app.export.paths import build_output_path
from minutary_app.gui.background import BackgroundTask
from minutary_app.gui.dialogs.confirmation import request_confirmation
from minutary_app.gui.dialogs.diagnostics import DiagnosticsDialog
from minutary_app.gui.dialogs.retention import create_retention_selector
from minutary_app.gui.formatting import format_remote_llm_warning
from minutary_app.gui.state.context import AppContext
from minutary_app.gui.theme import Style
from minutary_app.gui.translation import UI_LANGUAGE_NAMES, _
from minutary_app.gui.widgets.banner import Banner
from minutary_app.gui.widgets.controls import create_button, create_label, create_line_edit
from minutary_app.gui.widgets.glossary_editor import GlossaryEditor
from minutary_app.gui.widgets.layouts import (
    STRETCH,
    create_column,
    create_form,
    create_frame,
    create_row,
    create_scroll_area,
)
from minutary_app.gui.widgets.model_download_card import ModelDownloadCard
from minutary_app.gui.widgets.setting_selectors import (
    DeviceSelectors,
    create_setting_combo_box,
    get_engine_options,
    get_language_options,
)
from minutary_app.jobs.downloading import DEFAULT_ROLES
from minutary_app.library.backups import create_backup, format_meeting_list
from minutary_app.library.inventory import DATABASE_FILE_NAME
from minutary_app.library.meetings import Library
from minutary_app.library.restoring import RestoreReport, restore_backup
from minutary_engine.models.sources import ModelRole
from minutary_engine.progress import Progress
from minutary_engine.summarization.server_config import ServerConfig


class SettingsPage(QWidget):
    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._context = context
        self.glossary_editor = GlossaryEditor(context.library.glossary)
        address_placeholder = _("None; for Ollama, http://localhost:11434/v1")
        self.llm_address_edit = self._create_setting_edit("llm_address", _("Address"), address_placeholder)
        self.llm_model_edit = self._create_setting_edit("llm_model", _("LLM name"), placeholder="")
        self.llm_key_edit = self._create_setting_edit("llm_key", _("API key"), _("None"))
        self.llm_key_edit.setEchoMode(QLineEdit.EchoMode.Password)
        self.remote_llm_banner = Banner(closable=False)
        device_labels = {
            "microphone": _("Microphone"),
            "computer_sound": _("Computer's sound"),
            "playback": _("Playback"),
        }
        self._device_selectors = DeviceSelectors(self, context, device_labels)
        device_boxes = self._device_selectors.combo_boxes_by_setting
        self._library_path_edit = create_line_edit(_("Library"), str(context.library.home))
        self._library_path_edit.setReadOnly(True)
        backup_button = create_button(_("Back up…"), self._create_backup)
        restore_button = create_button(_("Restore…"), self._choose_backup_to_restore)
        diagnostics_button = create_button(_("Check this installation…"), lambda: DiagnosticsDialog(self).open())

        layout = create_column(
            create_label(_("Settings"), Style.TITLE),
            self._create_appearance_form(),
            create_label(_("Devices"), Style.HEADING),
            create_form({label: device_boxes[setting_name] for setting_name, label in device_labels.items()}),
            create_label(_("Transcription"), Style.HEADING),
            self._create_transcription_form(),
            create_label(_("Models"), Style.HEADING),
            ModelDownloadCard(context, _("For every meeting"), DEFAULT_ROLES),
            ModelDownloadCard(context, _("Fetched when first needed"), [ModelRole.WHISPER]),
            ModelDownloadCard(context, _("For the minutes"), [ModelRole.WRITER]),
            self._create_model_form(),
            create_label(_("Minutes"), Style.HEADING),
            self._create_minutes_form(),
            self.remote_llm_banner,
            create_label(_("Library"), Style.HEADING),
            create_row(self._library_path_edit, create_button(_("Change…"), self._choose_library_directory)),
            create_row(backup_button, restore_button, STRETCH),
            create_form({_("Keep audio"): create_retention_selector(context)}),
            create_label(_("Diagnostics"), Style.HEADING),
            create_row(diagnostics_button, STRETCH),
            STRETCH,
            margins=(36, 20, 36, 28),
            spacing=14,
        )
        content = create_frame(layout)
        content.setMaximumWidth(720)
        create_column(create_scroll_area(content), parent=self)
        for line_edit in (self.llm_address_edit, self.llm_model_edit):
            line_edit.textChanged.connect(self._update_remote_llm_warning)

    @override
    def showEvent(self, event: QShowEvent) -> None:
        self._device_selectors.rescan_devices()
        self._update_remote_llm_warning()

    def _create_appearance_form(self) -> QLayout:
        context = self._context
        system_default = {"": _("The system's default")}
        theme_options = system_default | {"light": _("Light"), "dark": _("Dark")}
        theme_box = create_setting_combo_box(context, "theme", theme_options)
        language_box = create_setting_combo_box(context, "interface", system_default | UI_LANGUAGE_NAMES)
        restart_hint = _("This takes effect when Minutary is next started.")
        language_box.activated.connect(lambda: context.show_message(restart_hint))
        return create_form({_("Appearance"): theme_box, _("Window language"): language_box})

    def _create_transcription_form(self) -> QLayout:
        context = self._context
        fillers_check_box = self._create_setting_check_box("verbatim", _("Show “um” and “uh”"))
        script_options = {"simplified": "简体", "traditional": "繁體"}
        return create_form(
            {
                _("Language"): create_setting_combo_box(context, "language", get_language_options()),
                _("Chinese script"): create_setting_combo_box(context, "script", script_options),
                _("Fillers"): fillers_check_box,
                _("Glossary"): self.glossary_editor,
                _("Engine"): create_setting_combo_box(context, "engine", get_engine_options()),
            }
        )

    def _create_model_form(self) -> QLayout:
        return create_form(
            {
                _("My models"): self._create_path_field("models", _("My models")),
                _("My speech-LLM"): self._create_path_field("joint_model", _("My speech-LLM")),
            }
        )

    def _create_minutes_form(self) -> QLayout:
        auto_check_box = self._create_setting_check_box("auto_minutes", _("Write and update it without being asked"))
        return create_form(
            {
                _("Draft"): auto_check_box,
                _("Word template"): self._create_path_field(
                    "template", _("Word template"), file_filter="*.docx *.dotx"
                ),
                _("LLM server"): self.llm_address_edit,
                _("LLM name"): self.llm_model_edit,
                _("API key"): self.llm_key_edit,
            }
        )

    def _create_setting_check_box(self, setting_name: str, text: str) -> QCheckBox:
        context = self._context
        check_box = QCheckBox(text)
        check_box.setChecked(getattr(context.settings, setting_name))
        check_box.clicked.connect(lambda is_checked: context.update_settings(**{setting_name: is_checked}))
        return check_box

    def _create_setting_edit(self, setting_name: str, label: str, placeholder: str) -> QLineEdit:
        context = self._context
        line_edit = create_line_edit(label, getattr(context.settings, setting_name), placeholder=placeholder)
        line_edit.editingFinished.connect(lambda: context.update_settings(**{setting_name: line_edit.text().strip()}))
        return line_edit

    def _create_path_field(self, setting_name: str, label: str, file_filter: str | None = None) -> QLayout:
        """The button chooses a file if `file_filter` is given, and otherwise a directory."""
        line_edit = self._create_setting_edit(setting_name, label, _("None"))

        def choose_path() -> None:
            if file_filter:
                path_text, _filter = QFileDialog.getOpenFileName(self, label, "", file_filter)
            else:
                path_text = QFileDialog.getExistingDirectory(self, label)
            if path_text:
                line_edit.setText(path_text)
                line_edit.editingFinished.emit()

        return create_row(line_edit, create_button(_("Choose…"), choose_path))

    def _update_remote_llm_warning(self) -> None:
        server = ServerConfig(self.llm_address_edit.text().strip(), self.llm_model_edit.text().strip())
        self.remote_llm_banner.show_error(
            format_remote_llm_warning(server) if server.address and server.is_remote else ""
        )

    def _create_backup(self) -> None:
        if directory_name := QFileDialog.getExistingDirectory(self, _("Back up…")):
            existing_paths = list(Path(directory_name).iterdir())
            backup_directory = build_output_path(Path(directory_name), "Minutary backup", "library", existing_paths)
            create = partial(create_backup, self._context.library.home, backup_directory)
            self._start_copying(create, lambda path: self._context.show_message(_("Saved {}").format(path)))

    def _choose_backup_to_restore(self) -> None:
        if directory_name := QFileDialog.getExistingDirectory(self, _("Restore…")):
            question = _("Make the library what this backup holds? What it holds now is kept as another backup.")
            request_confirmation(self, question, _("Restore"), partial(self._restore_backup, Path(directory_name)))

    def _restore_backup(self, backup_directory: Path) -> None:
        self._start_copying(partial(restore_backup, self._context.library.home, backup_directory), self._report_restore)

    def _report_restore(self, report: RestoreReport) -> None:
        if report.incomplete_tracks:
            template = _("Restored, but the audio of these meetings is missing or damaged: {}")
            self._context.show_error(template.format(format_meeting_list(report.incomplete_tracks)))
        else:
            self._context.show_message(_("Restored. The library as it was is in {}").format(report.previous_directory))
        self._context.notify_library_changed()

    def _start_copying[Result](
        self, copy_library: Callable[[Progress], Result], on_result: Callable[[Result], object]
    ) -> None:
        """Run a backup or a restore."""
        context = self._context

        def show_progress(description: str, done: float, total: float | None) -> None:
            context.show_message(_("Copying…") + f" {done} / {total}")

        context.show_message(_("Copying…"))
        task = BackgroundTask(self)
        task.start(partial(copy_library, task.wrap_callback(show_progress)), on_result)

    def _choose_library_directory(self) -> None:
        """Use the library in the chosen directory, or create one: there if it is empty, else in a subdirectory."""
        directory_name = QFileDialog.getExistingDirectory(self, _("Library"))
        if not directory_name:
            return
        home = Path(directory_name)
        if not (home / DATABASE_FILE_NAME).exists() and any(home.iterdir()):
            home = home / "Minutary"
        self._context.update_settings(library=str(Library(home).home))
        self._library_path_edit.setText(str(home))
        self._context.show_message(
            _("That library opens at the next start. To take meetings along, back up here and restore there.")
        )
