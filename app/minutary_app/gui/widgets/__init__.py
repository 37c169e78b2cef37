"""Reusable widgets. Each has an accessible name, and shows user-provided text as plain text, never as markup."""
