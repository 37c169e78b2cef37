"""`minutary models`"""

from typing import Annotated

import typer

from minutary_app.cli.console import exit_on_error, print_line, print_note, show_progress
from minutary_engine.models.sources import SOURCES_BY_ROLE, SPEAKER_MODEL_ROLES, ModelRole

FALLBACK_MODEL_NOTE = (
    "The built-in voice model was used, so speakers and names are less accurate. "
    "`minutary models download` tries again for the speaker models."
)

app = typer.Typer(help="See and download the models.", no_args_is_help=True)


def print_download_size() -> None:
    """State the size of the minutes model, unless it is installed."""
    from minutary_app.jobs.minutes_drafting import WRITER_DOWNLOAD_GIGABYTES, is_writer_installed
    from minutary_app.settings import Settings

    if not is_writer_installed(Settings.load()):
        print_note(f"The minutes model is downloaded once: {WRITER_DOWNLOAD_GIGABYTES} GB. Ctrl-C cancels.")


@app.command("list")
@exit_on_error()
def list_models() -> None:
    """Show which model does each job, and where it is."""
    from minutary_app.settings import Settings
    from minutary_engine.models.catalog import ModelCatalog

    catalog = ModelCatalog.from_environment(Settings.load().models)
    for role, source in SOURCES_BY_ROLE.items():
        description = f"not downloaded ({source.size_megabytes} MB)"
        if model := catalog.find_model(role):
            description = f"{model.name}, in {model.path}"
        elif role in SPEAKER_MODEL_ROLES:
            description += "; the built-in voice model stands in"
        print_line(f"{role:14}{description}")


@app.command("download")
@exit_on_error()
def download_missing_models(
    whisper: Annotated[bool, typer.Option("--whisper", help="Also Whisper, for Mandarin and other languages.")] = False,
    minutes: Annotated[bool, typer.Option("--minutes", help="Also the model that writes the minutes.")] = False,
) -> None:
    """Download and prepare the models that are missing or damaged."""
    from minutary_app.jobs.downloading import DEFAULT_ROLES, download_models

    roles = list(DEFAULT_ROLES)
    if whisper:
        roles.append(ModelRole.WHISPER)
    if minutes:
        print_download_size()
        roles.append(ModelRole.WRITER)
    with show_progress() as progress:
        errors = download_models(roles, progress)
    for message in errors.values():
        print_note(message)
    list_models()
    raise typer.Exit(1 if errors else 0)
