"""The fixed texts of minutes, in the meeting's language. A language without a translation gets English."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import islice

from minutary_app.minutes.document import Minutes
from minutary_assets import MINUTES_HEADINGS_PATH
from minutary_engine.summarization.items import ItemKind
from minutary_engine.transcript import Transcript

SAMPLE_WORD_COUNT = 500


@dataclass(frozen=True, slots=True)
class Headings:
    date: str
    location: str
    attendees: str
    apologies: str
    next_meeting: str
    summary: str
    discussion: str
    decisions: str
    actions: str
    questions: str
    action: str
    owner: str
    due: str
    matters_arising: str
    done: str
    transcript: str
    draft: str
    draft_notice: str
    partial_draft_notice: str
    quotations: str
    quotations_notice: str
    quotation_labels: Mapping[str, str]  # By `ItemKind`.

    def get_section_heading(self, kind: ItemKind) -> str:
        return {
            ItemKind.SUMMARY: self.summary,
            ItemKind.DECISION: self.decisions,
            ItemKind.ACTION: self.actions,
            ItemKind.QUESTION: self.questions,
        }.get(kind, self.discussion)


def select_headings(minutes: Minutes, transcript: Transcript) -> Headings:
    """An imported transcript may state no language. The one that was detected for its draft is then used."""
    language = transcript.language or (minutes.draft_source.language if minutes.draft_source else "en")
    if language in ("zh", "yue"):
        words = (word.text for segment in transcript.segments for word in segment.words)
        language = "zh-Hant" if _is_traditional_chinese("".join(islice(words, SAMPLE_WORD_COUNT))) else "zh"
    headings_by_language = _load_headings()
    return headings_by_language.get(language, headings_by_language["en"])


@cache
def _load_headings() -> dict[str, Headings]:
    tables = tomllib.loads(MINUTES_HEADINGS_PATH.read_text("utf-8"))
    return {language: Headings(**table) for language, table in tables.items()}


def _is_traditional_chinese(text: str) -> bool:
    """Compare the numbers of characters that the older national encodings of each script lack."""
    simplified_count, traditional_count = (
        len(text.encode(encoding, "ignore").decode(encoding)) for encoding in ("gb2312", "big5")
    )
    return traditional_count > simplified_count
