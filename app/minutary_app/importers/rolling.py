"""Removes the repetition from rolling captions, in which each cue starts with text that is still on screen."""

from collections.abc import Sequence
from dataclasses import dataclass

from minutary_app.importers.cues import Cue
from minutary_engine.transcript import CJK_PATTERN, Seconds


@dataclass(frozen=True, slots=True)
class RollingCaptionConfig:
    """People repeat themselves too, so text is removed only if the repetition runs through the whole file."""

    max_gap_seconds: Seconds = 1.0  # After a longer gap, the earlier cue has left the screen.
    min_partial_line_words: int = 3  # For repeated text that does not start a line of the earlier cue.
    min_repeating_cue_fraction: float = 0.4
    min_repeated_characters: int = 12  # In the whole file.


ROLLING_CAPTION_CONFIG = RollingCaptionConfig()


def remove_rolling_repetition(cues: Sequence[Cue]) -> list[Cue]:
    """Return `cues` with only the text that each adds, or unchanged if they are not rolling captions."""
    config = ROLLING_CAPTION_CONFIG
    previous_cues: dict[str, Cue] = {}
    repeated_lengths = []
    has_scrolled = False  # Identical cues alone, such as "Yes." and "Yes.", are not evidence.
    for cue in cues:
        previous_cue = previous_cues.get(cue.speaker)
        repeated_length = 0
        if previous_cue and previous_cue.start <= cue.start <= previous_cue.end + config.max_gap_seconds:
            repeated_length = _measure_repeated_text(previous_cue.text, cue.text)
            if repeated_length and cue.text != previous_cue.text:
                has_scrolled = True
        repeated_lengths.append(repeated_length)
        previous_cues[cue.speaker] = cue
    repeating_cue_count = len(cues) - repeated_lengths.count(0)
    if (
        not has_scrolled
        or repeating_cue_count < len(cues) * config.min_repeating_cue_fraction
        or sum(repeated_lengths) < config.min_repeated_characters
    ):
        return list(cues)
    return [
        cue._replace(text=cue.text[repeated_length:].lstrip())
        for cue, repeated_length in zip(cues, repeated_lengths, strict=True)
        if repeated_length < len(cue.text)
    ]


def _measure_repeated_text(previous_text: str, text: str) -> int:
    """Return the length of the longest suffix of `previous_text` that is a prefix of `text`, in whole words."""
    unwrapped_previous_text = previous_text.replace("\n", " ")
    unwrapped_text = text.replace("\n", " ")
    start = unwrapped_previous_text.find(text[0], max(len(previous_text) - len(text), 0))
    while start >= 0:
        suffix = unwrapped_previous_text[start:]
        if unwrapped_text.startswith(suffix) and _is_word_boundary(unwrapped_text, len(suffix)):
            starts_line = start == 0 or previous_text[start - 1] == "\n"
            has_enough_words = len(suffix.split()) >= ROLLING_CAPTION_CONFIG.min_partial_line_words
            if starts_line or (has_enough_words and previous_text[start - 1] == " "):
                return len(suffix)
        start = unwrapped_previous_text.find(text[0], start + 1)
    return 0


def _is_word_boundary(text: str, index: int) -> bool:
    return index == len(text) or text[index] == " " or bool(CJK_PATTERN.match(text, index))
