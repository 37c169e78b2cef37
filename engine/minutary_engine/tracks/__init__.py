"""Meetings on several tracks: finding the tracks, removing echo and bleed from each, and joining their speakers."""
