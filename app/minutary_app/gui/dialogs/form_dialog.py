"""The common frame of dialogs: a heading, content, an error banner, and Cancel and submit buttons."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import override

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QDialog, QWidget

from minutary_app.gui.errors import convert_to_user_error
from minutary_app.gui.theme import Style
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.actions import Callback
from minutary_app.gui.widgets.banner import Banner
from minutary_app.gui.widgets.controls import create_button, create_label
from minutary_app.gui.widgets.layouts import STRETCH, LayoutItem, create_column, create_row


class FormDialog(QDialog):
    """A subclass calls `set_content` once, and overrides `submit_form`."""

    def __init__(self, parent: QWidget, title: str, submit_text: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(460)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.error_banner = Banner(closable=False)
        self.submit_button = create_button(submit_text, self._on_submit_clicked, Style.PRIMARY_BUTTON)

    def set_content(self, *items: LayoutItem) -> None:
        heading = create_label(self.windowTitle(), Style.HEADING)
        button_row = create_row(STRETCH, create_button(_("Cancel"), self.reject), self.submit_button)
        create_column(heading, *items, self.error_banner, button_row, parent=self, margins=20, spacing=12)
        self.submit_button.setDefault(True)

    def submit_form(self) -> None:
        """Act on the input, and call `accept` when that is done. An exception is shown, and the dialog stays open."""
        self.accept()

    @contextmanager
    def show_raised_errors(self) -> Iterator[None]:
        """Catch an exception and show it here, since the main window's banner is behind this dialog."""
        try:
            yield
        except Exception as error:
            self.error_banner.show_error(str(convert_to_user_error(error)))

    @override
    def event(self, event: QEvent) -> bool:
        is_handled = super().event(event)
        if event.type() in (QEvent.Type.Show, QEvent.Type.LayoutRequest):
            # Qt does not enlarge a window for wrapped text, which would then be clipped.
            self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))
        return is_handled

    def _on_submit_clicked(self) -> None:
        with self.show_raised_errors():
            self.submit_form()


class CallbackDialog(FormDialog):
    """Calls `on_submit`, and closes unless that raises."""

    def __init__(self, parent: QWidget, title: str, submit_text: str, content: LayoutItem, on_submit: Callback) -> None:
        super().__init__(parent, title, submit_text)
        self._on_submit = on_submit
        self.set_content(content)

    @override
    def submit_form(self) -> None:
        self._on_submit()
        self.accept()
