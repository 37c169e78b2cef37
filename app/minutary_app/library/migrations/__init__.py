"""Alembic migrations. They import nothing from the application, and the effect of a released one never changes."""
