"""Reads a transcript that another program wrote: WebVTT from Teams or Zoom, SRT, or SegLST."""

import re
from collections.abc import Sequence
from pathlib import Path

from minutary_app.importers.cues import Cue
from minutary_app.importers.seglst import parse_seglst
from minutary_app.importers.segmentation import split_long_segments
from minutary_app.importers.subtitles import parse_subtitles
from minutary_app.importers.text_files import decode_text, read_file_bytes
from minutary_app.library.names import find_unused_label, make_name_key, normalize_text
from minutary_engine.asr.english import is_english
from minutary_engine.audio import MAX_RECORDING_SECONDS
from minutary_engine.errors import MinutaryError
from minutary_engine.transcript import (
    Seconds,
    SpeakerId,
    Transcript,
    group_words_into_segments,
    interpolate_word_times,
    is_speaker_label,
)

MAX_FILE_MEGABYTES = 50
_CODE_FENCE_PATTERN = re.compile(r"^[ \t]*(?:```+|~~~+)[\w ]*(?=\r|$)", re.MULTILINE)


def read_captions(path: Path) -> Transcript:
    """Detect the format from the content. Word times are interpolated within each cue."""
    text = _remove_code_fence(decode_text(read_file_bytes(path, MAX_FILE_MEGABYTES, "a transcript"), path), path)
    is_json = text.lstrip().startswith(("[", "{")) or (path.suffix.lower() == ".json" and "-->" not in text)
    parse_cues = parse_seglst if is_json and text.strip() else parse_subtitles
    cues = [cue for cue in parse_cues(text, path) if cue.text.strip()]
    if not cues:
        raise MinutaryError(f"{path} holds no WebVTT or SRT cues and no SegLST segments.")
    for cue in cues:
        if not 0 <= cue.start <= cue.end <= MAX_RECORDING_SECONDS:
            raise MinutaryError(
                f"Line {cue.line_number} of {path} has times that are out of order or past "
                f"{MAX_RECORDING_SECONDS // 3600} hours: {cue.start} to {cue.end} s."
            )
    return _build_transcript(cues)


def _remove_code_fence(text: str, path: Path) -> str:
    """Unwrap a transcript that was saved as a Markdown code block, as chat programs show it. Line numbers are kept."""
    fence = _CODE_FENCE_PATTERN.search(text)
    if not fence or "-->" in text[: fence.start()]:  # A fence within a cue is the cue's text.
        return text
    preamble, content, *remainders = _CODE_FENCE_PATTERN.split(text)
    if preamble.strip() or any(map(str.strip, remainders)):
        raise MinutaryError(f"{path} has text outside its Markdown code fence (```); keep only the transcript.")
    return preamble + content


def _build_transcript(cues: Sequence[Cue]) -> Transcript:
    cues = _unify_speaker_spellings(cues)
    speakers = list(dict.fromkeys(cue.speaker for cue in sorted(cues)))
    speaker_ids = {speaker: index for index, speaker in enumerate(speakers)}
    attributed_words = []
    for cue in _trim_same_speaker_overlaps(cues):
        speaker_id = speaker_ids[cue.speaker]
        attributed_words += [(speaker_id, word) for word in interpolate_word_times(cue.text, cue.start, cue.end)]
    segments = group_words_into_segments(attributed_words, _assign_display_names(speakers))
    segments = split_long_segments(segments, {round(cue.start, 3) for cue in cues})
    words = [word for segment in segments for word in segment.words]
    duration = max(cue.end for cue in cues)
    return Transcript(segments, duration, language="en" if is_english(words) else None)


def _unify_speaker_spellings(cues: Sequence[Cue]) -> list[Cue]:
    """Give names that differ only in case, spacing or Unicode form their first spelling."""
    spellings_by_key: dict[str, str] = {}
    spellings = {}
    for speaker in dict.fromkeys(cue.speaker for cue in cues):
        key = make_name_key(speaker)
        spelling = key.capitalize() if is_speaker_label(key) else normalize_text(speaker)
        spellings[speaker] = spellings_by_key.setdefault(key, spelling)
    return [cue._replace(speaker=spellings[cue.speaker]) for cue in cues]


def _assign_display_names(speakers: Sequence[str]) -> dict[SpeakerId, str]:
    """Keep the file's names and labels. Cues without a speaker get a label that the file does not use."""
    return {index: speaker or find_unused_label(index, speakers) for index, speaker in enumerate(speakers)}


def _trim_same_speaker_overlaps(cues: Sequence[Cue]) -> list[Cue]:
    """Sort by start, and end each cue by the start of its speaker's next one, so their words do not interleave."""
    next_starts: dict[str, Seconds] = {}
    trimmed_cues = []
    sorted_cues = sorted(cues, key=lambda cue: cue.start)
    for cue in reversed(sorted_cues):
        end = min(cue.end, next_starts.get(cue.speaker, cue.end))
        trimmed_cues.append(cue._replace(end=end))
        next_starts[cue.speaker] = cue.start
    trimmed_cues.reverse()
    return trimmed_cues
