"""The exception of the writers."""

from minutary_engine.errors import MinutaryError


class ExportError(MinutaryError):
    """An export cannot be produced."""
