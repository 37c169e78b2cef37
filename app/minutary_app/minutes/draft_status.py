"""Compares a meeting's transcript with the one from which its draft was written."""

import hashlib
from dataclasses import replace
from enum import Enum, auto

from minutary_app.library.records import TranscriptVersion
from minutary_app.minutes.document import DraftSource, Minutes


class DraftStatus(Enum):
    MISSING = auto()
    QUOTED = auto()  # The minutes have the quotations that version 0.2 suggested. A draft would replace those.
    OUTDATED = auto()
    CURRENT = auto()


def get_draft_status(minutes: Minutes, version: TranscriptVersion) -> DraftStatus:
    source = minutes.draft_source
    if source is None:
        return DraftStatus.QUOTED if minutes.has_suggestions and minutes.items else DraftStatus.MISSING
    is_current = _compute_digest(restore_labels(version, source)) == source.transcript_digest
    return DraftStatus.CURRENT if is_current else DraftStatus.OUTDATED


def needs_local_draft(minutes: Minutes, version: TranscriptVersion) -> bool:
    """Return whether the local model should write unasked. It does not replace what the user's server has written."""
    if minutes.draft_source and not minutes.draft_source.is_local:
        return False
    return get_draft_status(minutes, version) in (DraftStatus.MISSING, DraftStatus.OUTDATED)


def restore_labels(version: TranscriptVersion, source: DraftSource | None) -> TranscriptVersion:
    """Return `version` without the names of the speakers who had none when the draft was written.

    Naming a speaker then changes no prompt, so nothing is written again. The name replaces the label in the text.
    """
    if source is None or source.version_id != version.id:
        return version
    names_by_label = {label: name for label, name in version.names_by_label.items() if label in source.named_labels}
    return replace(version, names_by_label=names_by_label)


def build_draft_source(version: TranscriptVersion, language: str, *, is_local: bool) -> DraftSource:
    return DraftSource(version.id, _compute_digest(version), tuple(sorted(version.names_by_label)), language, is_local)


def _compute_digest(version: TranscriptVersion) -> str:
    digest = hashlib.sha256()
    for segment in version.labelled_transcript.segments:
        content = (version.get_display_name(segment.speaker), float(segment.start), segment.text)
        digest.update(repr(content).encode())
    return digest.hexdigest()
