"""State and operations that the pages share. Nothing in this package creates a widget."""
