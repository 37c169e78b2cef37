"""Writes transcripts as SegLST, the JSON exchange format of MeetEval and other scorers."""

import json
from collections.abc import Iterable

from minutary_engine.transcript import Transcript


def render_seglst(titled_transcripts: Iterable[tuple[str, Transcript]]) -> str:
    """Return one list with the segments of all (title, transcript) pairs. Each title is a session id."""
    entries = []
    for title, transcript in titled_transcripts:
        entries += transcript.to_seglst(title)
    return json.dumps(entries, ensure_ascii=False, indent=1) + "\n"
