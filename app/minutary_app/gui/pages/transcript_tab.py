"""The transcript editor, with its shortcuts and menus."""

from functools import partial

from PySide6.QtCore import QPoint
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from minutary_app import editing
from minutary_app.gui.dialogs.enrollment import NameSpeakerDialog
from minutary_app.gui.dialogs.redaction import confirm_redaction
from minutary_app.gui.state.commands import edit_minutes, edit_transcript
from minutary_app.gui.state.document import MeetingDocument
from minutary_app.gui.state.notification import NotificationAction
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.actions import add_action, add_menu_item, create_popup_menu, format_shortcut
from minutary_app.gui.widgets.find_bar import FindBar
from minutary_app.gui.widgets.layouts import create_column
from minutary_app.gui.widgets.minutes_item_row import get_item_kind_names
from minutary_app.gui.widgets.transcript_editor import TranscriptEditor
from minutary_app.minutes.edits import AddItem
from minutary_app.minutes.suggestions import quote_passage
from minutary_engine.summarization.fillers import remove_segment_fillers
from minutary_engine.summarization.items import ItemKind
from minutary_engine.transcript import Segment, Word

SPEAKER_SHORTCUTS = [f"Ctrl+{digit}" for digit in range(1, 10)]
QUOTE_SHORTCUTS = {
    ItemKind.POINT: "Ctrl+M",
    ItemKind.DECISION: "Ctrl+D",
    ItemKind.ACTION: "Ctrl+T",
    ItemKind.QUESTION: "Ctrl+U",
}


class TranscriptTab(QWidget):
    def __init__(self, document: MeetingDocument) -> None:
        super().__init__()
        self.editor = TranscriptEditor(document)
        self.find_bar = FindBar(self.editor)
        self._document = document
        create_column(self.find_bar, self.editor, parent=self, spacing=0)

        self.find_action = add_action(
            self, _("Find and replace"), self.find_bar.show_and_focus, QKeySequence.StandardKey.Find, "Ctrl+H"
        )
        add_action(self, _("Find the next"), self.find_bar.select_next_match, "F3", "Ctrl+G")
        self._name_action = add_action(self, _("Name this speaker…"), self._name_speaker_at_cursor, "F2")
        self._new_speaker_action = add_action(self, _("A new speaker"), self._assign_to_new_speaker, "Ctrl+0")
        for speaker_index, shortcut in enumerate(SPEAKER_SHORTCUTS):
            add_action(self, _("Said by"), partial(self._assign_to_speaker_at_index, speaker_index), shortcut)
        self._quote_actions = [
            add_action(self, get_item_kind_names()[kind], partial(self._quote_selection_in_minutes, kind), shortcut)
            for kind, shortcut in QUOTE_SHORTCUTS.items()
        ]
        self.redact_action = add_action(self, _("Redact…"), self._redact_selection, "Ctrl+Shift+Del")
        self.editor.context_menu_requested.connect(self._show_context_menu)
        self.editor.speaker_menu_requested.connect(self._show_speaker_choice_menu)
        self.editor.phrase_corrected.connect(self._record_correction)

    def show_speaker_actions_menu(self, position: QPoint, speaker_label: str) -> None:
        """Offer to name a speaker, or to merge them with another."""
        if not self._document.is_editable:
            return
        menu = create_popup_menu(self)
        add_menu_item(menu, _("Name this speaker…"), partial(self._open_name_dialog, speaker_label))
        self._add_merge_menu(menu, speaker_label)
        menu.popup(position)

    def _add_merge_menu(self, menu: QMenu, speaker_label: str) -> None:
        merge_menu = menu.addMenu(_("Is the same person as"))
        for other_label in self._document.speaker_labels:
            if other_label != speaker_label:
                other_name = self._document.get_speaker_display_name(other_label)
                add_menu_item(merge_menu, other_name, partial(self._merge_speakers, speaker_label, other_label))

    def _show_speaker_choice_menu(self, position: QPoint) -> None:
        if self._document.is_editable:
            menu = self._create_menu_with_name_action()
            self._add_speaker_choices(menu)
            menu.popup(position)

    def _show_context_menu(self, position: QPoint) -> None:
        if not self._document.is_editable:
            return
        menu = self._create_menu_with_name_action()
        self._add_speaker_choices(menu.addMenu(_("Said by")))
        menu.addMenu(_("Add to the minutes")).addActions(self._quote_actions)
        add_menu_item(menu, _("Split here") + "\tEnter", self.editor.split_at_cursor)
        add_menu_item(menu, _("Merge with the previous") + "\tBackspace", self._merge_row_at_cursor)
        add_menu_item(menu, _("Copy"), self.editor.copy)
        menu.addSeparator()
        menu.addAction(self.redact_action)
        menu.popup(position)

    def _create_menu_with_name_action(self) -> QMenu:
        menu = create_popup_menu(self)
        menu.addAction(self._name_action)
        if word_ranges := self.editor.get_selected_word_ranges():  # A meeting without audio shows no timeline.
            self._add_merge_menu(menu, word_ranges[0].segment.speaker)
        menu.addSeparator()
        return menu

    def _add_speaker_choices(self, menu: QMenu) -> None:
        for speaker_index, speaker_label in enumerate(self._document.speaker_labels):
            text = self._document.get_speaker_display_name(speaker_label)
            if speaker_index < len(SPEAKER_SHORTCUTS):
                text += "\t" + format_shortcut(SPEAKER_SHORTCUTS[speaker_index])
            add_menu_item(menu, text, partial(self.editor.assign_selection_to_speaker, speaker_label))
        menu.addAction(self._new_speaker_action)

    def _merge_row_at_cursor(self) -> None:
        self.editor.merge_with_previous_row(self.editor.textCursor().blockNumber())

    def _name_speaker_at_cursor(self) -> None:
        if word_ranges := self.editor.get_selected_word_ranges():
            self._open_name_dialog(word_ranges[0].segment.speaker)

    def _open_name_dialog(self, speaker_label: str) -> None:
        NameSpeakerDialog(self, self._document, speaker_label).open()

    def _assign_to_new_speaker(self) -> None:
        self.editor.assign_selection_to_speaker(self._document.find_unused_speaker_label())

    def _assign_to_speaker_at_index(self, speaker_index: int) -> None:
        speaker_labels = self._document.speaker_labels
        if speaker_index < len(speaker_labels):
            self.editor.assign_selection_to_speaker(speaker_labels[speaker_index])

    def _merge_speakers(self, removed_label: str, kept_label: str) -> None:
        self.editor.commit_pending_edit()
        old_segments = tuple(segment for segment in self._document.segments if segment.speaker == removed_label)
        new_segments = tuple(Segment(kept_label, segment.words) for segment in old_segments)
        edit_transcript(self._document, editing.TranscriptEdit(old_segments, new_segments))

    def _quote_selection_in_minutes(self, kind: ItemKind) -> None:
        document = self._document
        word_ranges = self.editor.get_selected_word_ranges()
        words: list[Word] = []
        for segment, start_index, end_index in word_ranges:
            selected_times = {(word.start, word.end) for word in segment.words[start_index:end_index]}
            visible_words = remove_segment_fillers(document.transcript, document.segments.index(segment))
            words += [word for word in visible_words if (word.start, word.end) in selected_times]
        if words:
            passage = Segment(word_ranges[0].segment.speaker, tuple(words))
            edit_minutes(document, AddItem(quote_passage(passage, kind, document.version)))
            document.context.show_transient_message(_("Added to the minutes."))

    def _redact_selection(self) -> None:
        word_ranges = self.editor.get_selected_word_ranges()
        words = [
            word for segment, start_index, end_index in word_ranges for word in segment.words[start_index:end_index]
        ]
        if words:
            confirm_redaction(self, self._document, words)

    def _record_correction(self, phrase: str) -> None:
        """Offer `phrase` as a glossary term if the user has typed it as a correction before."""
        context = self._document.context
        glossary = context.library.glossary
        if glossary.record_correction(phrase):
            add_term_action = NotificationAction(_("Add it to the glossary"), partial(glossary.add_terms, [phrase]))
            context.show_message(_("You have corrected words to “{}” more than once.").format(phrase), add_term_action)
        context.acknowledge_library_state()
