"""`python -m minutary_app` is the `minutary` command."""

from minutary_app.cli.main import app

app(prog_name="minutary")
