"""`minutary actions`"""

from collections.abc import Sequence
from enum import StrEnum, auto
from typing import TYPE_CHECKING, Annotated

import typer

from minutary_app.cli import options
from minutary_app.cli.console import exit_on_error, print_document, print_json, print_line, print_note
from minutary_engine.errors import MinutaryError

if TYPE_CHECKING:
    from minutary_app.minutes.actions import Action

SHORT_ID_LENGTH = 8


class ActionFormat(StrEnum):
    CSV = auto()
    ICS = auto()


@exit_on_error()
def review_actions(
    open_only: Annotated[bool, typer.Option("--open", help="Only those that are not done.")] = False,
    owner: Annotated[str | None, typer.Option(metavar="NAME", help="Only this person's.")] = None,
    series_name: options.SeriesFilter = None,
    done_ids: Annotated[list[str] | None, typer.Option("--done", metavar="ID", help="Mark it as done.")] = None,
    reopened_ids: Annotated[list[str] | None, typer.Option("--reopen", metavar="ID", help="Undo --done.")] = None,
    export_format: Annotated[ActionFormat | None, typer.Option("--format", help="ics is calendar to-dos.")] = None,
    as_json: options.JsonFlag = False,
) -> None:
    """List the actions of all meetings, by due date."""
    from minutary_app.library.meetings import Library
    from minutary_app.minutes.action_exports import render_actions_csv, render_actions_ics, serialize_action
    from minutary_app.minutes.actions import list_actions, set_action_done

    if as_json and export_format:
        raise MinutaryError("--json cannot be combined with --format.")
    library = Library()
    if states_by_id := dict.fromkeys(done_ids or (), True) | dict.fromkeys(reopened_ids or (), False):
        all_actions = list_actions(library)
        updates = [(_get_action(all_actions, id_prefix), is_done) for id_prefix, is_done in states_by_id.items()]
        for action, is_done in updates:
            set_action_done(library, action, is_done)
    actions = list_actions(library, open_only=open_only, owner=owner, series_name=series_name)
    if as_json:
        print_json(list(map(serialize_action, actions)))
    elif export_format:
        print_document((render_actions_csv if export_format == ActionFormat.CSV else render_actions_ics)(actions))
    elif actions:
        for action in actions:
            print_line(_format_action(action))
    else:
        print_note("There are no such actions. They come from minutes: see `minutary minutes --help`.")


def _get_action(actions: Sequence[Action], id_prefix: str) -> Action:
    matches = [action for action in actions if id_prefix and action.id.startswith(id_prefix)]
    if len(matches) != 1:
        raise MinutaryError(f"The ID {id_prefix!r} must match one action, but matches {len(matches)}.")
    return matches[0]


def _format_action(action: Action) -> str:
    check_box = "[x]" if action.is_done else "[ ]"
    source = f"meeting {action.meeting.id}" + ("" if action.is_reviewed else ", not reviewed")
    due = str(action.due_date or action.due_text or "-")
    return f"{action.id[:SHORT_ID_LENGTH]}  {check_box}  {due:10}  {action.owner or '-'}: {action.text} ({source})"
