"""An undo stack for commands that write to the library, and can therefore fail."""

from collections.abc import Callable
from typing import override

from PySide6.QtGui import QUndoCommand, QUndoStack

from minutary_app.minutes.edits import MissingItemError


class StorageCommand(QUndoCommand):
    """A command whose `redo` and `undo` are idempotent.

    `QUndoStack` moves its index even if the command raises. `StorageUndoStack` therefore runs a command itself, and
    calls `QUndoStack` only after that has succeeded; the second call, which `QUndoStack` makes, does nothing.
    """

    def __init__(self, *, is_applied: bool = False) -> None:
        super().__init__()
        self._is_applied = is_applied

    def apply_change(self) -> None:
        raise NotImplementedError

    def revert_change(self) -> None:
        raise NotImplementedError

    @override
    def redo(self) -> None:
        if not self._is_applied:
            self.apply_change()
            self._is_applied = True

    @override
    def undo(self) -> None:
        if self._is_applied:
            self.revert_change()
            self._is_applied = False


class StorageUndoStack(QUndoStack):
    """If a command raises, the exception reaches the caller and the stack is unchanged, so the user can try again."""

    def execute_command(self, command: StorageCommand) -> None:
        command.redo()
        self.push(command)

    def undo_last_command(self) -> None:
        if self.canUndo():
            command = self.command(self.index() - 1)
            self._run_step(command, command.undo, self.undo)

    def redo_next_command(self) -> None:
        if self.canRedo():
            command = self.command(self.index())
            self._run_step(command, command.redo, self.redo)

    def _run_step(self, command: QUndoCommand, run_command: Callable[[], None], move_index: Callable[[], None]) -> None:
        try:
            run_command()
        except MissingItemError:
            # A retry could never succeed, and would block the commands beyond it. Qt deletes an obsolete command
            # instead of running it, but does not always emit a signal.
            command.setObsolete(True)
            move_index()
            self.canRedoChanged.emit(self.canRedo())
            raise
        move_index()
