"""Parses WebVTT and SRT, tolerating the variants that Teams, Zoom, Meet, Webex and subtitle editors write."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from minutary_app.importers.blocks import WEBEX_IDENTIFIER_PATTERN, CueBlock, parse_cue_blocks
from minutary_app.importers.cues import Cue
from minutary_app.importers.markup import split_by_voice
from minutary_app.importers.rolling import remove_rolling_repetition
from minutary_app.importers.speaker_prefixes import extract_speaker_prefixes
from minutary_engine.transcript import CJK_PATTERN

# Google Meet puts "(Name)" on a line above each speaker's text, and a line with a hyphen between speakers.
_MEET_NAME_LINE_PATTERN = re.compile(r"^\((.*)\)\n", re.MULTILINE)
_MEET_SEPARATOR_PATTERN = re.compile(r"^-$", re.MULTILINE)
_CJK_LINE_BREAK_PATTERN = re.compile(f"\n(?<={CJK_PATTERN.pattern}\n)")


def parse_subtitles(text: str, path: Path) -> list[Cue]:
    """`path` is used only in error messages."""
    cues = [cue for block in parse_cue_blocks(text, path) for cue in _parse_block(block)]
    if cues and not any(cue.speaker for cue in cues):
        cues = _extract_meet_speakers(cues) if _has_meet_layout(cues) else extract_speaker_prefixes(cues)
    cues = remove_rolling_repetition(cues)
    return [_unwrap_lines(cue) for cue in _divide_shared_times(cues)]


def _parse_block(block: CueBlock) -> Iterator[Cue]:
    """Yield a cue for each voice span. Webex names the speaker in the identifier instead."""
    webex_match = WEBEX_IDENTIFIER_PATTERN.fullmatch(block.identifier)
    default_speaker = webex_match["name"].strip() if webex_match else ""
    timing = block.timing
    for speaker, text in split_by_voice(block.payload):
        yield Cue(timing.start, timing.end, speaker or default_speaker, text, timing.line_index + 1)


def _has_meet_layout(cues: Sequence[Cue]) -> bool:
    """Other captions describe sounds in parentheses, but not at the start of most cues."""
    named_count = sum(1 for cue in cues if _MEET_NAME_LINE_PATTERN.match(cue.text))
    return named_count > len(cues) / 2


def _extract_meet_speakers(cues: Sequence[Cue]) -> list[Cue]:
    attributed_cues = []
    for cue in cues:
        parts = _MEET_NAME_LINE_PATTERN.split(cue.text)
        speakers = ["", *parts[1::2]]
        for speaker, part in zip(speakers, parts[::2], strict=True):
            if text := _MEET_SEPARATOR_PATTERN.sub("", part).strip():
                attributed_cues.append(cue._replace(speaker=speaker.strip(), text=text))
    return attributed_cues


def _divide_shared_times(cues: Sequence[Cue]) -> Iterator[Cue]:
    """Give the turns within one cue consecutive parts of its time, in proportion to their lengths."""
    for _line_number, group in groupby(cues, attrgetter("line_number")):
        *earlier_turns, last_turn = group
        total_length = len(last_turn.text) + sum(len(turn.text) for turn in earlier_turns)
        seconds_per_character = (last_turn.end - last_turn.start) / total_length
        start = last_turn.start
        for turn in earlier_turns:
            end = start + seconds_per_character * len(turn.text)
            yield turn._replace(start=start, end=end)
            start = end
        yield last_turn._replace(start=start) if earlier_turns else last_turn


def _unwrap_lines(cue: Cue) -> Cue:
    if "\n" not in cue.text:
        return cue
    return cue._replace(text=_CJK_LINE_BREAK_PATTERN.sub("", cue.text).replace("\n", " "))
