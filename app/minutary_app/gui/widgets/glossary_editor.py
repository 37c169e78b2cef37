"""Edits the library's glossary as text, with one term on each line."""

from typing import override

from PySide6.QtGui import QFocusEvent, QHideEvent, QShowEvent
from PySide6.QtWidgets import QPlainTextEdit

from minutary_app.gui.translation import _
from minutary_app.library.glossary import Glossary


class GlossaryEditor(QPlainTextEdit):
    """Loads the terms when it is shown, and stores them when it loses the focus or is hidden."""

    def __init__(self, glossary: Glossary) -> None:
        super().__init__(placeholderText=_("Names and terms, one on each line"), tabChangesFocus=True)
        self.setFixedHeight(96)
        self._glossary = glossary
        self._stored_terms: list[str] = []

    @override
    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._stored_terms = list(self._glossary.list_terms())
        self.setPlainText("\n".join(self._stored_terms))

    @override
    def hideEvent(self, event: QHideEvent) -> None:
        self._store_terms()

    @override
    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self._store_terms()

    def _store_terms(self) -> None:
        lines = self.toPlainText().splitlines()
        if lines == self._stored_terms:
            return
        self._glossary.add_terms(lines)
        typed_terms = {" ".join(line.split()) for line in lines}
        self._glossary.remove_terms(set(self._stored_terms) - typed_terms)
        self._stored_terms = list(self._glossary.list_terms())
