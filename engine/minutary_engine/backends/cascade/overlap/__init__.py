"""Recognizes both speakers where two talk at once."""
