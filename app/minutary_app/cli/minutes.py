"""`minutary minutes`"""

import os
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from minutary_app.cli import options
from minutary_app.cli.console import ask_confirmation, exit_on_error, print_json, print_line, print_note, show_progress
from minutary_app.cli.models import print_download_size
from minutary_app.export.formats import format_timestamp
from minutary_app.settings import Settings
from minutary_engine.errors import MinutaryError
from minutary_engine.summarization.server_config import ServerConfig

if TYPE_CHECKING:
    from minutary_app.library.meetings import Library
    from minutary_app.minutes.document import Minutes, MinutesItem

API_KEY_VARIABLE = "MINUTARY_LLM_KEY"

ItemNumbers = Annotated[list[int] | None, typer.Option(metavar="N", help="An item's number. Repeat it for more.")]


@exit_on_error()
def review_minutes(
    meeting_id: options.MeetingId,
    accept: ItemNumbers = None,
    dismiss: ItemNumbers = None,
    accept_all: Annotated[bool, typer.Option("--accept-all", help="Accept every other unreviewed item.")] = False,
    suggest: Annotated[bool, typer.Option("--suggest", help="Write the unreviewed items again.")] = False,
    llm_address: Annotated[
        str | None, typer.Option("--llm", metavar="URL", help="Have this OpenAI-compatible server write them.")
    ] = None,
    model_name: Annotated[str, typer.Option("--model", metavar="NAME", help="That server's model.")] = "",
    allow_remote: Annotated[bool, typer.Option("--yes", help="Agree that the transcript leaves this machine.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the items as JSON.")] = False,
) -> None:
    """Draft a meeting's minutes unless that is done, list their items, and accept or dismiss them."""
    from minutary_app.library.meetings import Library
    from minutary_app.minutes.draft_status import DraftStatus, get_draft_status, needs_local_draft
    from minutary_app.minutes.evidence import SegmentIndex
    from minutary_app.minutes.storage import load_minutes

    if model_name and not llm_address:
        raise MinutaryError("--model names a model of the server that --llm gives.")
    library = Library()
    version = library.get_current_version(meeting_id)
    minutes = load_minutes(library, meeting_id)
    # The user has reviewed an earlier listing, whose numbers and texts an update would change.
    is_reviewing = bool(minutes.items and (accept or dismiss or accept_all))
    if llm_address:
        server = _build_server_config(llm_address, model_name, allow_remote=allow_remote)
        minutes = _write_draft(library, meeting_id, server, refresh_names=True)
    elif suggest or (needs_local_draft(minutes, version) and not is_reviewing):
        minutes = _write_draft(library, meeting_id, None, refresh_names=suggest)
    elif (status := get_draft_status(minutes, version)) == DraftStatus.QUOTED:
        print_note("These minutes are from an earlier version; --suggest replaces the unreviewed items with a draft.")
    elif status == DraftStatus.OUTDATED:
        print_note("The transcript has changed since the draft was written; --suggest or --llm updates it.")
    if accept or dismiss or accept_all:
        minutes = _set_item_statuses(library, meeting_id, minutes, accept or [], dismiss or [], accept_all=accept_all)

    numbered_items = list(enumerate(minutes.items, 1))
    if as_json:
        print_json([_describe_item(item_number, item) for item_number, item in numbered_items])
    else:
        for item_number, item in numbered_items:
            print_line(_format_item(item_number, item))
    index = SegmentIndex(library.get_current_version(meeting_id).labelled_transcript.segments)
    for item_number, item in numbered_items:
        if index.needs_check(item):
            print_note(f"The passage of item {item_number} has changed; check it, and accept it again.")


def update_draft_for_export(library: Library, meeting_id: int) -> None:
    """Write the draft if it is missing or outdated. An export downloads no model."""
    from minutary_app.jobs.minutes_drafting import is_writer_installed
    from minutary_app.minutes.draft_status import needs_local_draft
    from minutary_app.minutes.storage import load_minutes

    if not needs_local_draft(load_minutes(library, meeting_id), library.get_current_version(meeting_id)):
        return
    if is_writer_installed(Settings.load()):
        _write_draft(library, meeting_id, None, refresh_names=False)
    else:
        print_note(f"Meeting {meeting_id} has no current draft; `minutary minutes {meeting_id}` writes one.")


def _write_draft(library: Library, meeting_id: int, server: ServerConfig | None, *, refresh_names: bool) -> Minutes:
    from minutary_app.jobs.minutes_drafting import draft_minutes

    if server is None:
        print_download_size()
    with show_progress() as progress:
        return draft_minutes(meeting_id, library, server, progress, refresh_names=refresh_names)


def _build_server_config(address: str, model_name: str, *, allow_remote: bool) -> ServerConfig:
    """Obtain consent if the server is remote. The settings' key and model belong to the settings' address alone."""
    settings = Settings.load()
    server = ServerConfig(address, model_name)
    if address.rstrip("/") == settings.llm_address.rstrip("/"):
        server = ServerConfig(address, model_name or settings.llm_model, settings.llm_key)
    if server.is_remote and not allow_remote:
        destination = address if server.has_remote_address else f"the cloud service behind {server.model_name}"
        if not ask_confirmation(f"The whole transcript will leave this machine, for {destination}. Send it?"):
            raise MinutaryError(f"Nothing was sent; add --yes to let the transcript go to {destination}.")
    return replace(server, api_key=os.environ.get(API_KEY_VARIABLE) or server.api_key, allow_remote=True)


def _set_item_statuses(
    library: Library,
    meeting_id: int,
    minutes: Minutes,
    accepted_numbers: list[int],
    dismissed_numbers: list[int],
    *,
    accept_all: bool,
) -> Minutes:
    """Accept and dismiss the items with these 1-based numbers, all or none."""
    from minutary_app.minutes.document import ItemStatus
    from minutary_app.minutes.edits import EditBatch
    from minutary_app.minutes.evidence import SegmentIndex
    from minutary_app.minutes.review import build_acceptance, build_status_updates, list_unreviewed_items
    from minutary_app.minutes.storage import apply_minutes_edit

    for item_number in accepted_numbers + dismissed_numbers:
        if not 1 <= item_number <= len(minutes.items):
            raise MinutaryError(f"The minutes have no item {item_number}.")
    index = SegmentIndex(library.get_current_version(meeting_id).labelled_transcript.segments)
    edit = EditBatch(
        [
            build_status_updates(list_unreviewed_items(minutes) if accept_all else [], ItemStatus.ACCEPTED),
            *(build_acceptance(minutes.items[item_number - 1], index) for item_number in accepted_numbers),
            build_status_updates([minutes.items[number - 1] for number in dismissed_numbers], ItemStatus.DISMISSED),
        ]
    )
    return apply_minutes_edit(library, meeting_id, edit).minutes


def _describe_item(item_number: int, item: MinutesItem) -> dict[str, object]:
    return {
        "number": item_number,
        "kind": item.kind,
        "text": item.text,
        "state": item.status,
        "moment": item.moment,
        "owner": item.owner_name,
        "due": item.due_text,
    }


def _format_item(item_number: int, item: MinutesItem) -> str:
    details = "".join(f" [{detail}]" for detail in (item.owner_name, item.due_text) if detail)
    timestamp = format_timestamp(item.moment or 0)
    return f"{item_number:>3}  {item.status:9}  {item.kind:8}  {timestamp}  {item.text}{details}"
