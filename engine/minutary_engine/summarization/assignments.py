"""Reads an action's owner and deadline from what was said. The model is never trusted with either."""

import re
from collections.abc import Collection

from minutary_engine.summarization.cues import Cues
from minutary_engine.summarization.passages import Passage, Sentence, is_response

MAX_ANSWER_DISTANCE = 2  # In sentences.
_SUBJECT_SUFFIX = r"(?:'ll|,? (?:will|is going|can|could|would|should|please|(?:if )?you|kannst|bitte)\b|\W?[请你负])"


def find_owner(sentences: Passage, index: int, speakers: Collection[str], cues: Cues) -> str:
    """Return whoever commits to the task in `sentences[index]`, is named for it, or accepts it; else ""."""
    sentence = sentences[index]
    other_speakers = [speaker for speaker in speakers if speaker != sentence.speaker]
    named_speakers = [speaker for speaker in other_speakers if _is_assigned_to(sentence.text, speaker, speakers)]
    is_request = bool(cues.request.search(sentence.text))
    if cues.commitment.search(sentence.text):
        return "" if is_request else sentence.speaker
    if len(named_speakers) == 1:
        return named_speakers[0]
    answer = find_answer(sentences, index)
    if is_request and not named_speakers and answer and cues.acceptance.match(answer.text):
        return answer.speaker
    return ""


def find_answer(sentences: Passage, index: int) -> Sentence | None:
    """Return the sentence with which another speaker promptly follows `sentences[index]`."""
    next_sentences = sentences[index + 1 : index + 1 + MAX_ANSWER_DISTANCE]
    return next((sentence for sentence in next_sentences if is_response(sentence, sentences[index])), None)


def find_deadline(text: str, cues: Cues) -> str:
    """Return the deadline as it was spoken, unless `text` has none or several."""
    deadlines = {match[0] for match in cues.deadline.finditer(text)}
    return deadlines.pop() if len(deadlines) == 1 else ""


def find_subject(text: str, speakers: Collection[str]) -> str:
    """Return the speaker with whose name `text` starts, or ""."""
    return next((speaker for speaker in speakers if re.match(format_name_pattern(speaker, speakers), text)), "")


def format_name_pattern(speaker: str, speakers: Collection[str]) -> str:
    """Return a pattern for the speaker's full name, and for the first name if no other speaker has it."""
    first_name = speaker.partition(" ")[0]
    is_unique = sum(other.partition(" ")[0] == first_name for other in speakers) == 1
    names = [speaker, first_name] if is_unique and first_name else [speaker]
    return rf"(?<![A-Za-z])(?:{'|'.join(map(re.escape, names))})(?![A-Za-z\d])"


def _is_assigned_to(text: str, speaker: str, speakers: Collection[str]) -> bool:
    """Return whether `text` has the form "Ann will ...", "Ann, could you ..." or "could you ..., Ann?"."""
    name_pattern = format_name_pattern(speaker, speakers)
    is_thanked = re.search(rf"(?i:thanks|thank you|danke),? {name_pattern}", text)
    return not is_thanked and bool(re.search(rf"{name_pattern}{_SUBJECT_SUFFIX}|\byou\b.*, {name_pattern}\W*$", text))
