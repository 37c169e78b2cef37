"""Speech recognition: from a window's audio to its words."""
