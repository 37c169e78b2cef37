"""Extracts the content of the minutes from a transcript."""
