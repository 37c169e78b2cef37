"""Writes a transcript's speaker turns as RTTM, the format of diarization scorers."""

from minutary_engine.text import replace_control_characters
from minutary_engine.transcript import Transcript


def render_rttm(title: str, transcript: Transcript) -> str:
    file_id = _escape_field(title)
    lines = []
    for segment in transcript.segments:
        duration = segment.end - segment.start
        speaker = _escape_field(segment.speaker)
        lines.append(f"SPEAKER {file_id} 1 {segment.start:.3f} {duration:.3f} <NA> <NA> {speaker} <NA> <NA>\n")
    return "".join(lines)


def _escape_field(text: str) -> str:
    """Fields are separated by whitespace, so one can neither contain any nor be empty."""
    return "_".join(replace_control_characters(text).split()) or "_"
