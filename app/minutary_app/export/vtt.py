"""Writes a transcript as WebVTT subtitles, with a voice tag for each speaker."""

from html import escape

from minutary_app.export.cues import build_cues, format_cue_timing
from minutary_engine.transcript import Transcript


def render_vtt(transcript: Transcript) -> str:
    entries = ["WEBVTT\n\n"]
    for cue in build_cues(transcript, prefix_speaker=False):
        payload = f"<v {escape(cue.speaker, quote=False)}>{escape(cue.text, quote=False)}"
        entries.append(f"{format_cue_timing(cue, '.')}\n{payload}\n\n")
    return "".join(entries)
