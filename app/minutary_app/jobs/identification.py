"""Identifies enrolled people, in new meetings and in stored ones."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from minutary_app.library.errors import LibraryError
from minutary_app.library.meetings import Library
from minutary_app.library.names import make_name_key
from minutary_app.library.records import Meeting, SearchHit
from minutary_engine.arrays import Floats
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.diarization.subsegments import SUBSEGMENT_CONFIG
from minutary_engine.identification.enrollment import compute_mean_embedding, extract_speaker_samples
from minutary_engine.identification.roster import Roster
from minutary_engine.identification.voiceprint import Voiceprint
from minutary_engine.pipeline import Engine
from minutary_engine.progress import Progress, ignore_progress
from minutary_engine.tracks.isolation import isolate_tracks
from minutary_engine.tracks.layout import TrackLayout
from minutary_engine.tracks.source import TrackSource
from minutary_engine.transcript import Segment, Transcript, format_speaker_label, is_speaker_label
from minutary_engine.workers import create_worker_pool


def build_roster(
    library: Library, engine: Engine, attendees: Collection[str] | None = None, progress: Progress = ignore_progress
) -> Roster | None:
    """Return the enrolled people, or None if there are none. `attendees` may include people who are not enrolled."""
    voiceprints_by_name = load_voiceprints(library, engine, progress)
    if not voiceprints_by_name:
        return None
    if attendees is None:
        return Roster(voiceprints_by_name)
    enrolled_names_by_key = {make_name_key(name): name for name in voiceprints_by_name}
    return Roster(voiceprints_by_name, {enrolled_names_by_key.get(make_name_key(name), name) for name in attendees})


def remove_withdrawn_names(segments: Iterable[Segment], layout: TrackLayout, library: Library) -> tuple[Segment, ...]:
    """Give a label to each identified speaker whose person was forgotten or renamed after the roster was built."""
    valid_names = {*layout.names, *(person.name for person in library.people.all() if person.sample_count)}
    checked_segments = []
    for segment in segments:
        if segment.speaker not in valid_names and segment.speaker_id is not None:
            segment = replace(segment, speaker=format_speaker_label(segment.speaker_id))
        checked_segments.append(segment)
    return tuple(checked_segments)


def load_voiceprints(
    library: Library, engine: Engine, progress: Progress = ignore_progress
) -> dict[str, list[Voiceprint]]:
    """Return each person's voiceprints for the engine's embedder, computing those that the library lacks."""
    total_count = sum(person.sample_count for person in library.people.all())
    computed_count = 0

    def compute_voiceprints(samples: Iterable[Floats]) -> list[Voiceprint]:
        nonlocal computed_count
        progress("Updating voiceprints for this model", computed_count, total_count)
        voiceprints = engine.compute_voiceprints(samples)
        computed_count += len(voiceprints)
        return voiceprints

    return library.people.get_voiceprints(engine.load(progress).speaker_embedder.model_name, compute_voiceprints)


def read_speaker_audio(meeting: Meeting, transcript: Transcript, speakers: Collection[str]) -> dict[str, Floats]:
    """Return a sample of each of `speakers` from the meeting's audio, with echo and bleed removed."""
    if not meeting.audio:
        raise LibraryError(f"Meeting {meeting.id} has no audio.")
    blocks = isolate_tracks(TrackSource(meeting.audio, meeting.layout), meeting.layout)
    return extract_speaker_samples(blocks, transcript, speakers)


def find_person_in_meetings(
    name: str, library: Library, engine: Engine, progress: Progress = ignore_progress
) -> list[SearchHit]:
    """Search the unnamed speakers of the meetings that lack this person's name. Nothing is changed.

    Each hit has the matching speaker's longest segment, by which the user can judge the match.
    """
    person = library.people.find_person(name)
    roster = build_roster(library, engine, progress=progress) if person and person.sample_count else None
    if not person or not roster:
        raise LibraryError(f"{name} is not enrolled.")
    meetings = [
        meeting
        for meeting in library.meetings()
        if meeting.engine and meeting.audio and meeting.id not in person.meeting_ids
    ]
    hits = []
    for index, meeting in enumerate(meetings):
        progress(f"Looking for {person.name}", index, len(meetings))
        transcript = library.transcript(meeting.id)
        for speaker, identified_name in _identify_unnamed_speakers(meeting, transcript, roster, engine).items():
            if identified_name == person.name:
                segments = [segment for segment in transcript.segments if segment.speaker == speaker]
                longest_segment = max(segments, key=lambda segment: len(segment.words))
                hits.append(SearchHit(meeting.id, meeting.title, meeting.date, longest_segment))
    return hits


def _identify_unnamed_speakers(
    meeting: Meeting, transcript: Transcript, roster: Roster, engine: Engine
) -> dict[str, str | None]:
    """Return the name, or None, that `roster` gives each unnamed speaker who says enough for an embedding."""
    unnamed_speakers = [speaker for speaker in transcript.speakers if is_speaker_label(speaker)]
    if not unnamed_speakers:
        return {}
    min_sample_count = SUBSEGMENT_CONFIG.min_embedding_seconds * SAMPLE_RATE
    audio_by_speaker = {
        speaker: audio
        for speaker, audio in read_speaker_audio(meeting, transcript, unnamed_speakers).items()
        if len(audio) >= min_sample_count
    }
    embed_audio = partial(compute_mean_embedding, embed_speech=engine.load().speaker_embedder.embed_speech)
    with create_worker_pool() as pool:
        embeddings = list(pool.map(embed_audio, audio_by_speaker.values()))
    names = roster.identify_embeddings(np.array(embeddings).reshape(-1, roster.embedding_size))
    return dict(zip(audio_by_speaker, names, strict=True))
