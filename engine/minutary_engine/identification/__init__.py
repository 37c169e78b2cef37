"""Speaker identification: enrolling people, and giving their names to a meeting's speakers."""
