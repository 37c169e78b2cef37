"""The default back end: voice activity, windows, recognition and diarization, around one pass of the encoder."""
