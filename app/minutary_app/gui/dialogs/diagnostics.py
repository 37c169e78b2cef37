"""Shows the report of `minutary doctor`."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from minutary_app.gui.background import BackgroundTask
from minutary_app.gui.theme import Style
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.controls import create_button, create_label
from minutary_app.gui.widgets.layouts import create_column, create_row

# For systems whose default fixed-width family is not installed.
FALLBACK_MONOSPACE_FAMILIES = ("Consolas", "Menlo", "DejaVu Sans Mono", "Liberation Mono")


class DiagnosticsDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Diagnostics"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(860, 620)
        self.report_view = QPlainTextEdit(readOnly=True, placeholderText=_("Checking…"))
        self.report_view.setAccessibleName(_("Diagnostics"))
        self.report_view.setFont(_create_monospace_font())
        self._status_label = create_label(style=Style.SECONDARY_TEXT)
        self._copy_button = create_button(_("Copy"), self._copy_report, Style.PRIMARY_BUTTON)
        self._copy_button.setEnabled(False)
        button_row = create_row(self._status_label, create_button(_("Close"), self.reject), self._copy_button)
        button_row.setStretchFactor(self._status_label, 1)
        heading = create_label(_("Diagnostics"), Style.HEADING)
        create_column(heading, self.report_view, button_row, parent=self, margins=20, spacing=12)
        BackgroundTask(self).start(
            _build_report_text, self._show_report, lambda error: self.report_view.setPlainText(str(error))
        )

    def _show_report(self, report_text: str) -> None:
        self.report_view.setPlainText(report_text)
        self._status_label.setText(report_text.splitlines()[-1])  # The counts of errors and warnings.
        self._copy_button.setEnabled(True)

    def _copy_report(self) -> None:
        QGuiApplication.clipboard().setText(self.report_view.toPlainText())
        self._status_label.setText(_("Copied."))


def _create_monospace_font() -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setFamilies([font.family(), *FALLBACK_MONOSPACE_FAMILIES])
    font.setStyleHint(QFont.StyleHint.Monospace)
    font.setFixedPitch(True)
    return font


def _build_report_text() -> str:
    from minutary_app.diagnostics.doctor import run_diagnostics  # Seldom needed.

    return run_diagnostics().format_text()
