"""Lists models with their sizes, and downloads them."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from minutary_app.gui.formatting import join_details
from minutary_app.gui.state.context import AppContext
from minutary_app.gui.theme import Style
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.controls import create_button, create_label
from minutary_app.gui.widgets.layouts import create_column, create_row
from minutary_app.gui.widgets.progress_bars import ProgressBar
from minutary_app.jobs.definitions import DownloadModelsJob
from minutary_app.jobs.worker import WorkerProcess
from minutary_app.settings import Settings
from minutary_engine.errors import ModelError
from minutary_engine.models.catalog import ModelCatalog
from minutary_engine.models.sources import SOURCES_BY_ROLE, SPEAKER_MODEL_ROLES, ModelRole

BYTES_PER_MEGABYTE = 1e6


def find_installed_roles(settings: Settings) -> set[ModelRole]:
    try:
        catalog = ModelCatalog.from_environment(settings.models)
    except ModelError:
        return set()
    return {role for role in SOURCES_BY_ROLE if catalog.find_model(role)}


class ModelDownloadCard(QFrame):
    downloading_changed = Signal(bool)

    def __init__(self, context: AppContext, heading: str, roles: Sequence[ModelRole]) -> None:
        super().__init__()
        self.setObjectName(Style.CARD)
        self.models_label = create_label(style=Style.SECONDARY_TEXT)
        self.status_label = create_label()
        self.download_button = create_button(_("Download"), self._start_download, Style.PRIMARY_BUTTON)
        self.cancel_button = create_button(_("Cancel"), self._cancel_download)
        self._context = context
        self._roles = tuple(roles)
        self._worker: WorkerProcess | None = None
        self._progress_bar = ProgressBar(_("Download"))

        description = create_column(create_label(heading, Style.HEADING), self.models_label, spacing=4)
        top_row = create_row(description, self.download_button, self.cancel_button)
        top_row.setStretchFactor(description, 1)
        create_column(top_row, self.status_label, self._progress_bar, parent=self, margins=16)
        context.settings_changed.connect(self._update_widgets)
        self._update_widgets()

    @property
    def is_downloading(self) -> bool:
        return self._worker is not None

    def _update_widgets(self) -> None:
        descriptions = {
            ModelRole.RECOGNIZER: _("Words in 25 European languages"),
            ModelRole.SEGMENTATION: _("Who speaks when"),
            ModelRole.EMBEDDER: _("Voiceprints"),
            ModelRole.WHISPER: _("Mandarin and other languages"),
            ModelRole.WRITER: _("The language model that writes the draft"),
        }
        installed_roles = find_installed_roles(self._context.settings)
        lines = []
        for role in self._roles:
            status = _("ready") if role in installed_roles else f"{SOURCES_BY_ROLE[role].size_megabytes:,} MB"
            lines.append(join_details(descriptions[role], status))
        self.models_label.setText("\n".join(lines))
        self.download_button.setVisible(not self.is_downloading and not installed_roles.issuperset(self._roles))
        self.status_label.setVisible(bool(self.status_label.text()))
        self.cancel_button.setVisible(self.is_downloading)
        self._progress_bar.setVisible(self.is_downloading)

    def _start_download(self) -> None:
        self._worker = self._context.start_job(
            self,
            DownloadModelsJob(self._roles),
            on_result=self._on_download_finished,
            on_error=lambda error: self._end_download(str(error)),
            on_progress=self._show_progress,
        )
        self._show_progress(_("Starting…"), 0, None)
        self.downloading_changed.emit(True)
        self._update_widgets()

    def _show_progress(self, description: str, done: float, total: float | None) -> None:
        if not self.is_downloading:
            return
        if total and total > BYTES_PER_MEGABYTE:  # A smaller total counts steps, not bytes.
            description += f": {done / BYTES_PER_MEGABYTE:,.0f} / {total / BYTES_PER_MEGABYTE:,.0f} MB"
        self.status_label.setText(description)
        self._progress_bar.set_progress(done, total)

    def _cancel_download(self) -> None:
        if self._worker:
            self._worker.kill()
        self._end_download("")

    def _on_download_finished(self, errors_by_role: dict[ModelRole, str]) -> None:
        error_text = next((text for role, text in errors_by_role.items() if role not in SPEAKER_MODEL_ROLES), "")
        if errors_by_role and not error_text:
            error_text = _("The speaker models could not be downloaded; the built-in voice model stands in.")
        self._end_download(error_text)

    def _end_download(self, error_text: str) -> None:
        self._worker = None
        self.status_label.setText(error_text)
        self.download_button.setText(_("Retry") if error_text else _("Download"))
        self.downloading_changed.emit(False)
        self._context.settings_changed.emit()
