"""The format-independent document model: a sequence of paragraphs and tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

from minutary_app.export.formats import format_timestamp
from minutary_engine.text import replace_control_characters
from minutary_engine.transcript import Seconds, Transcript


class ParagraphStyle(StrEnum):
    TITLE = auto()
    HEADING = auto()
    SUBHEADING = auto()
    BODY = auto()
    BULLET = auto()
    SPEECH = auto()  # A line of a transcript.


@dataclass(frozen=True, slots=True)
class Paragraph:
    """`label` is set in bold before the text. `moment` is shown first in speech, and last in other styles."""

    style: ParagraphStyle
    text: str
    label: str = ""
    moment: Seconds | None = None


@dataclass(frozen=True, slots=True)
class Table:
    column_titles: Sequence[str]
    column_width_percents: Sequence[int]
    rows: Sequence[Sequence[Paragraph]]


type Block = Paragraph | Table


def build_speech_paragraphs(
    transcript: Transcript, gaps: Sequence[Sequence[Seconds]] = (), redactions: Sequence[Sequence[Seconds]] = ()
) -> list[Paragraph]:
    """Return a paragraph for each segment, span of unrecognized speech, recording gap and redaction, in order."""
    style = ParagraphStyle.SPEECH
    paragraphs = [Paragraph(style, segment.text, segment.speaker, segment.start) for segment in transcript.segments]
    for start, end in transcript.missed:
        text = f"(speech until {format_timestamp(end)} could not be made out)"
        paragraphs.append(Paragraph(style, text, moment=start))
    for start, end in gaps:
        paragraphs.append(Paragraph(style, f"(a gap in the recording until {format_timestamp(end)})", moment=start))
    for start, end in redactions:
        paragraphs.append(Paragraph(style, f"(redacted until {format_timestamp(end)})", moment=start))
    return sorted(paragraphs, key=lambda paragraph: paragraph.moment or 0)


def get_document_title(blocks: Sequence[Block]) -> str:
    """Return the text of the first paragraph."""
    return next((replace_control_characters(block.text) for block in blocks if isinstance(block, Paragraph)), "")


def format_paragraph_content(
    paragraph: Paragraph, escape_text: Callable[[str], str], bold_template: str, format_moment: Callable[[Seconds], str]
) -> str:
    """Join the label, text and moment in a markup language. `bold_template` is a format string for the label."""
    content = escape_text(paragraph.text)
    if paragraph.label:
        label = bold_template.format(escape_text(f"{paragraph.label}:"))
        content = f"{label} {content}"
    if paragraph.moment is None:
        return content
    if paragraph.style is ParagraphStyle.SPEECH:
        return f"{format_moment(paragraph.moment)} {content}"
    return f"{content} {format_moment(paragraph.moment)}"
