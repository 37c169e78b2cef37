"""Converts a cue's payload to plain text. Many writers do not escape "<", so only unmistakable tags are removed."""

import re
from html import unescape
from html.entities import html5

_VOICE_TAG_PATTERN = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]*)>")
# Speech such as "if u <v and w> 3" has none of these: a voice tag that starts a line, an end tag, or a capital.
_VOICE_EVIDENCE_PATTERN = re.compile(r"^(?:<[^<>]*>|- ?)*<v[.\s]|</v>|<v(?:\.[^\s<>]*)?\s+[A-Z]", re.MULTILINE)
_UNAMBIGUOUS_TAG_PATTERN = re.compile(
    r"</(?:[vc]|font|span|lang|ruby|rt)>|<(?:font|span|ruby|rt)>|<(?:font|span)\s[^<>=]*=[^<>]*>|<lang\s[\w-]+>"
    r"|<(?:[vcibu]|ruby|rt)\.[^\s<>]*>|<\d+:[\d:.]+>|\{\\[^{}]*\}",
    re.IGNORECASE,
)
_STYLE_TAG_PATTERN = re.compile(r"<(?P<slash>/?)(?P<name>[vcibus]|em|strong)>", re.IGNORECASE)
_LINE_BREAK_TAG_PATTERN = re.compile(r"<br ?/?>", re.IGNORECASE)
_ENTITY_PATTERN = re.compile(r"&(#?\w{1,10};)")


def split_by_voice(payload: str) -> list[tuple[str, str]]:
    """Return the speaker and the plain text of each voice span. Text before the first voice tag has no speaker."""
    parts = _VOICE_TAG_PATTERN.split(payload) if _VOICE_EVIDENCE_PATTERN.search(payload) else [payload]
    speakers = ["", *parts[1::2]]
    spans = []
    for speaker, marked_up_text in zip(speakers, parts[::2], strict=True):
        if marked_up_text and (text := _unescape_text(_remove_tags(marked_up_text, payload))):
            spans.append((_unescape_text(speaker).replace("\n", " "), text))
    return spans


def _remove_tags(text: str, payload: str) -> str:
    """`text` is a part of `payload`. An unpaired style tag within a line is speech, as in "use the <b> tag"."""

    def replace_style_tag(tag: re.Match[str]) -> str:
        if tag["slash"]:
            counterpart = f"<{tag['name']}"
            adjacent_character = tag.string[tag.end() : tag.end() + 1]
        else:
            counterpart = f"</{tag['name']}>"
            adjacent_character = tag.string[tag.start() - 1 : tag.start()]
        is_markup = adjacent_character in ("", "\n", "<", ">") or counterpart.lower() in payload.lower()
        return "" if is_markup else tag[0]

    text = _LINE_BREAK_TAG_PATTERN.sub("\n", text)
    text = _STYLE_TAG_PATTERN.sub(replace_style_tag, text)
    return _UNAMBIGUOUS_TAG_PATTERN.sub("", text)


def _unescape_text(text: str) -> str:
    """Decode entities, remove the word joiners with which SRT exports escape, and collapse each line's whitespace."""
    text = _ENTITY_PATTERN.sub(_decode_entity, text).replace("\u2060", "")
    lines = [" ".join(line.split()) for line in text.split("\n")]
    return "\n".join(filter(None, lines))


def _decode_entity(entity: re.Match[str]) -> str:
    """`unescape` alone would also decode a known prefix of an unknown name, such as the "&not" of "&notes;"."""
    if entity[1].startswith("#"):
        return unescape(entity[0])
    return html5.get(entity[1], entity[0])
