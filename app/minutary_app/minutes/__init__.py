"""A meeting's minutes: the document, its edits, its storage, and its export."""
