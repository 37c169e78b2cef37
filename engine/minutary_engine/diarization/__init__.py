"""Speaker diarization: who speaks when, without names."""
