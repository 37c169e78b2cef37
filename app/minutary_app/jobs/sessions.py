"""Starts an engine session for a `Request`, with the settings, glossary and people that apply to it."""

import logging
from contextlib import AbstractContextManager
from pathlib import Path

from minutary_app.jobs.identification import build_roster
from minutary_app.library.meetings import Library
from minutary_app.library.records import Request
from minutary_app.settings import EngineName, Settings
from minutary_engine.hints import MAX_TERM_COUNT, Hints, Script
from minutary_engine.pipeline import Engine, TranscriptionSession
from minutary_engine.progress import Progress
from minutary_engine.tracks.layout import TrackLayout

logger = logging.getLogger(__name__)


def start_transcription(
    request: Request, layout: TrackLayout, library: Library, engine: Engine, checkpoint_path: Path, progress: Progress
) -> AbstractContextManager[TranscriptionSession]:
    settings = Settings.load()
    hints = build_hints(request, library, settings)
    if resolve_engine_name(request, settings) == EngineName.JOINT and not engine.config.speech_llm_directory:
        engine = engine.joint(request.joint_model or settings.joint_model, progress)
    roster = None if request.anonymous else build_roster(library, engine, request.attendees, progress)
    logger.info("Transcribing %d track(s) with %s", len(layout), engine.load(progress).names)
    return engine.start(
        speakers=request.speakers,
        roster=roster,
        hints=hints,
        layout=layout,
        checkpoint_path=checkpoint_path,
        progress=progress,
    )


def resolve_engine_name(request: Request, settings: Settings) -> EngineName:
    """Return `request.engine`; else "joint" if `request.joint_model` is set; else `settings.engine`."""
    if request.engine:
        return EngineName(request.engine)
    if request.joint_model:
        return EngineName.JOINT
    return EngineName(settings.engine)


def build_hints(request: Request, library: Library, settings: Settings) -> Hints:
    """Return the language, and the terms to expect: the glossary, then the names of those who may be present."""
    terms = list(library.glossary.list_terms())
    if not request.anonymous:
        names = request.attendees or [person.name for person in library.people.all() if person.sample_count]
        for name in names:
            terms += dict.fromkeys([name, *name.split()])
    language = request.language or settings.language
    return Hints(
        language=None if language in ("", "auto") else language,
        terms=tuple(terms[:MAX_TERM_COUNT]),
        script=Script(settings.script),
    )
