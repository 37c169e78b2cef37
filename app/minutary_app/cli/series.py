"""`minutary series` and `minutary meetings plan`"""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from minutary_app.cli import options
from minutary_app.cli.console import exit_on_error, print_json, print_line, print_note

SeriesName = Annotated[str, typer.Argument(metavar="NAME")]
Place = Annotated[str | None, typer.Option("--place", metavar="TEXT")]

app = typer.Typer(help="Recurring meetings: their members, place, language and template.", no_args_is_help=True)


@app.command("list")
@exit_on_error()
def print_series(as_json: options.JsonFlag = False) -> None:
    """List the series."""
    from minutary_app.library.meetings import Library
    from minutary_app.minutes.series import list_series

    all_series = list_series(Library())
    if as_json:
        print_json([asdict(series) for series in all_series])
    elif all_series:
        for series in all_series:
            details = (", ".join(series.members), series.location, series.language, series.template)
            print_line("  ".join(filter(None, (series.name, *details))))
    else:
        print_note("There are no series yet. Add one with: minutary series set NAME")


@app.command("set")
@exit_on_error()
def set_series(
    name: SeriesName,
    members: Annotated[str | None, typer.Option(metavar='"ANN,BO"', help="The standing members.")] = None,
    location: Place = None,
    language: Annotated[str | None, typer.Option(metavar="CODE", help="For its recordings in the window.")] = None,
    template: Annotated[str | None, typer.Option(metavar="FILE", help="A .docx or .dotx, for DOCX exports.")] = None,
) -> None:
    """Add a series, or change the values that are given. An empty value clears one."""
    from minutary_app.library.meetings import Library
    from minutary_app.library.names import make_name_key
    from minutary_app.library.records import Series
    from minutary_app.minutes.planning import split_names
    from minutary_app.minutes.series import list_series, save_series

    library = Library()
    stored = {make_name_key(series.name): series for series in list_series(library)}.get(make_name_key(name))
    member_names = None if members is None else tuple(split_names(members))
    changes = _omit_unset(members=member_names, location=location, language=language, template=template)
    save_series(library, replace(stored or Series(name), **changes), stored.name if stored else None)


@app.command("delete")
@exit_on_error()
def remove_series(name: SeriesName) -> None:
    """Delete a series. Its meetings remain."""
    from minutary_app.library.meetings import Library
    from minutary_app.minutes.series import delete_series

    delete_series(Library(), name)


@exit_on_error()
def plan_meeting(
    meeting_id: options.MeetingId,
    series_name: Annotated[str | None, typer.Option("--series", metavar="NAME", help='"" for none.')] = None,
    invitation_path: Annotated[Path | None, typer.Option("--invitation", metavar="FILE", help="An .ics file.")] = None,
    agenda_path: Annotated[Path | None, typer.Option("--agenda", metavar="FILE", help="One item a line.")] = None,
    attendees: Annotated[str | None, typer.Option(metavar='"ANN,BO"', help="Who was present.")] = None,
    location: Place = None,
    tags: Annotated[str | None, typer.Option(metavar='"A,B"', help="Replaces its tags.")] = None,
) -> None:
    """Give a meeting its series, attendance, agenda and tags."""
    from minutary_app.importers.agendas import read_agenda
    from minutary_app.importers.invitations import read_invitation
    from minutary_app.library.meetings import Library
    from minutary_app.minutes import planning
    from minutary_app.minutes.series import get_series

    library = Library()
    plan = planning.load_plan(library, meeting_id)
    if series_name is not None:
        plan = planning.set_plan_series(plan, get_series(library, series_name) if series_name else None)
    if agenda_path:
        plan = replace(plan, agenda=read_agenda(agenda_path))
    if invitation_path:
        plan = planning.merge_invitation(plan, read_invitation(invitation_path))
    if attendees is not None:
        plan = planning.set_plan_attendees(plan, planning.join_names(planning.split_names(attendees)))
    changes = _omit_unset(location=location, tags=None if tags is None else tuple(planning.split_names(tags)))
    planning.apply_plan(library, meeting_id, replace(plan, **changes))


def _omit_unset(**values: object) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
