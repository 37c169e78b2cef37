"""Writes a transcript as SubRip subtitles."""

import re

from minutary_app.export.cues import build_cues, format_cue_timing
from minutary_engine.transcript import Transcript

WORD_JOINER = "\u2060"
_SYNTAX_PATTERN = re.compile(r"[<{]|--(?=>)")


def render_srt(transcript: Transcript) -> str:
    entries = []
    for cue_number, cue in enumerate(build_cues(transcript, prefix_speaker=True), start=1):
        entries.append(f"{cue_number}\n{format_cue_timing(cue, ',')}\n{_escape_srt(cue.text)}\n\n")
    return "".join(entries)


def _escape_srt(text: str) -> str:
    """SRT has no escapes. An invisible word joiner keeps players from parsing the text as a tag or a timing."""
    return _SYNTAX_PATTERN.sub(rf"\g<0>{WORD_JOINER}", text)
