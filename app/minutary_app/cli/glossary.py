"""`minutary glossary`"""

from typing import Annotated

import typer

from minutary_app.cli.console import exit_on_error, print_line

Terms = Annotated[list[str], typer.Argument(metavar="TERM...")]

app = typer.Typer(help="Names and terms that the recognizer should expect.", no_args_is_help=True)


@app.command("list")
@exit_on_error()
def list_terms() -> None:
    """List the terms. Enrolled people's names are expected too."""
    from minutary_app.library.meetings import Library

    for term in Library().glossary.list_terms():
        print_line(term)


@app.command("add")
@exit_on_error()
def add_terms(terms: Terms) -> None:
    """Add terms, spelt as they should be written."""
    from minutary_app.library.meetings import Library

    Library().glossary.add_terms(terms)


@app.command("remove")
@exit_on_error()
def remove_terms(terms: Terms) -> None:
    """Remove terms."""
    from minutary_app.library.meetings import Library

    Library().glossary.remove_terms(terms)
