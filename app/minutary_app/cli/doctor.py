"""`minutary doctor`"""

import typer

from minutary_app.cli.console import exit_on_error, write_output


@exit_on_error()
def print_diagnostics() -> None:
    """Check the installation, the models, the audio devices and the library, and give each problem's remedy."""
    from minutary_app.diagnostics.doctor import run_diagnostics
    from minutary_app.diagnostics.findings import Severity

    report = run_diagnostics()
    write_output(report.format_text())
    if report.count_findings(Severity.ERROR):
        raise typer.Exit(1)
