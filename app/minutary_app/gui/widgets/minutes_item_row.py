"""The editor of one item of the minutes."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple, override

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QBoxLayout, QFrame

from minutary_app.gui.config import RESPONSIVENESS_CONFIG
from minutary_app.gui.formatting import format_duration, format_speaker_name
from minutary_app.gui.state.commands import edit_minutes
from minutary_app.gui.state.document import MeetingDocument
from minutary_app.gui.theme import Style
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.controls import change_style, create_button, create_label, create_line_edit
from minutary_app.gui.widgets.inline_text_edit import InlineTextEdit
from minutary_app.gui.widgets.layouts import create_column, create_row
from minutary_app.minutes.document import Due, ItemStatus, MinutesItem, Owner
from minutary_app.minutes.edits import ItemChanges, UpdateItem
from minutary_app.minutes.headings import Headings
from minutary_engine.summarization.items import ItemKind

BULLET_WIDTH_PIXELS = 16
TIME_WIDTH_PIXELS = 58


class EditorTexts(NamedTuple):
    text: str
    owner: str
    due: str


def get_item_kind_names() -> dict[ItemKind, str]:
    return {
        ItemKind.SUMMARY: _("Summary"),
        ItemKind.TOPIC: _("Topic"),
        ItemKind.POINT: _("Key point"),
        ItemKind.DECISION: _("Decision"),
        ItemKind.ACTION: _("Action"),
        ItemKind.QUESTION: _("Open question"),
    }


class MinutesItemRow(QFrame):
    """Editing an unreviewed item accepts it. The row is built for the item's kind and time, which must not change."""

    focused = Signal()
    playback_requested = Signal(float)

    def __init__(self, document: MeetingDocument, item: MinutesItem, headings: Headings) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.StyledPanel)  # Without a shape, the border in the style sheet is not drawn.
        self.item = item
        self.needs_check = False
        self.text_edit = InlineTextEdit(get_item_kind_names()[item.kind])
        self.owner_edit = create_line_edit(_("Owner"), style=Style.ITEM_EDITOR, placeholder="—")
        self.due_edit = create_line_edit(_("Due"), style=Style.ITEM_EDITOR, placeholder="—")
        self._document = document
        self._headings = headings
        self._committed_texts = self._read_editor_texts()
        self._is_committing = False
        self._create_layout()
        self._show_item_texts()

        self._commit_timer = QTimer(self, singleShot=True, interval=RESPONSIVENESS_CONFIG.minutes_commit_delay_ms)
        self._commit_timer.timeout.connect(self.commit_pending_edit)
        self.text_edit.textChanged.connect(self._schedule_commit)
        self.text_edit.editing_finished.connect(self.commit_pending_edit)
        for line_edit in (self.owner_edit, self.due_edit):
            line_edit.textEdited.connect(self._schedule_commit)
            line_edit.editingFinished.connect(self.commit_pending_edit)
        for editor in (self.text_edit, self.owner_edit, self.due_edit):
            editor.installEventFilter(self)

    @property
    def status_text(self) -> str:
        if self.needs_check:
            return _("The passage has changed since this was written. Check it, then accept it again.")
        return _("Not reviewed") if self.item.status == ItemStatus.SUGGESTED else _("Accepted")

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn:
            self.focused.emit()
        return False

    def can_show_item(self, item: MinutesItem, headings: Headings) -> bool:
        return item.kind == self.item.kind and item.moment == self.item.moment and headings == self._headings

    def set_item(self, item: MinutesItem, *, needs_check: bool) -> None:
        has_changed = item != self.item
        self.item = item
        self.needs_check = needs_check
        has_pending_edit = self._read_editor_texts() != self._committed_texts
        # The stored form of the user's own typing would move the cursor, and a new draft would overwrite the typing.
        if has_changed and not self._is_committing and not has_pending_edit:
            self._show_item_texts()
        style = Style.SUGGESTED_ITEM if item.status == ItemStatus.SUGGESTED else Style.ACCEPTED_ITEM
        change_style(self, Style.FLAGGED_ITEM if needs_check else style)
        self.text_edit.setAccessibleDescription(self.status_text)

    def set_selected(self, is_selected: bool) -> None:
        self.setProperty("selected", is_selected)
        self.style().polish(self)
        self.update()

    def commit_pending_edit(self) -> None:
        """Store the typed text as one undo step."""
        texts = self._read_editor_texts()
        changes = self._parse_changed_texts(texts)
        if not changes or not self._document.minutes.find_item(self.item.id):
            return
        changes["status"] = ItemStatus.ACCEPTED
        self._committed_texts = texts
        if replace(self.item, **changes) == self.item:
            return
        self._is_committing = True
        try:
            edit_minutes(self._document, UpdateItem(self.item.id, changes))
        except Exception:
            self._show_item_texts()  # Text that was not stored must not stay on screen.
            raise
        else:
            if stored_item := self._document.minutes.find_item(self.item.id):
                self.set_item(stored_item, needs_check=self.needs_check)  # A hidden tab does not update its rows.
        finally:
            self._is_committing = False

    def _create_layout(self) -> None:
        kind = self.item.kind
        editors = create_column(self.text_edit, spacing=0)
        layout = create_row(editors, parent=self, margins=(6, 8 if kind == ItemKind.TOPIC else 0, 0, 0), spacing=0)
        if kind == ItemKind.TOPIC:
            self.text_edit.setStyleSheet("font-weight: 600")
        elif kind != ItemKind.SUMMARY:
            bullet_label = create_label("•")
            bullet_label.setFixedSize(BULLET_WIDTH_PIXELS, 24)
            bullet_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
            layout.insertWidget(0, bullet_label, alignment=Qt.AlignmentFlag.AlignTop)
        if kind == ItemKind.ACTION:
            editors.addLayout(self._create_action_fields())
        if self.item.moment is None or kind == ItemKind.SUMMARY:
            layout.addSpacing(TIME_WIDTH_PIXELS)
            return
        time_button = create_button(format_duration(self.item.moment), self._play_passage, Style.TIME_BUTTON)
        time_button.setFixedWidth(TIME_WIDTH_PIXELS)
        time_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # The selected item has a button and a shortcut for this.
        layout.addWidget(time_button, alignment=Qt.AlignmentFlag.AlignTop)

    def _create_action_fields(self) -> QBoxLayout:
        create_caption = partial(create_label, style=Style.SECONDARY_TEXT, word_wrap=False)
        owner_label = create_caption(self._headings.owner)
        due_label = create_caption(self._headings.due)
        return create_row(owner_label, self.owner_edit, due_label, self.due_edit, margins=(5, 0, 0, 4), spacing=4)

    def _play_passage(self) -> None:
        self.text_edit.setFocus()
        self.playback_requested.emit(self.item.moment)

    def _read_editor_texts(self) -> EditorTexts:
        return EditorTexts(self.text_edit.toPlainText(), self.owner_edit.text(), self.due_edit.text())

    def _show_item_texts(self) -> None:
        if self.text_edit.toPlainText() != self.item.text:
            self.text_edit.setPlainText(self.item.text)
        self.owner_edit.setText(format_speaker_name(self.item.owner_name))
        self.due_edit.setText(self.item.due_text)
        self._committed_texts = self._read_editor_texts()

    def _schedule_commit(self) -> None:
        self._commit_timer.start()

    def _parse_changed_texts(self, texts: EditorTexts) -> ItemChanges:
        changes = ItemChanges()
        if texts.text != self._committed_texts.text:
            changes["text"] = texts.text
        if texts.owner != self._committed_texts.owner:
            changes["owner"] = Owner.from_text(texts.owner.strip())
        if texts.due != self._committed_texts.due:
            changes["due"] = Due.from_text(texts.due.strip())
        return changes
