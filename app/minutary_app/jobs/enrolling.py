"""Enrolls a person's voice from files, the microphone or a meeting. Only what the user confirms is enrolled."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from minutary_app.jobs.arguments import check_job_arguments, validate_paths
from minutary_app.jobs.identification import load_voiceprints, read_speaker_audio
from minutary_app.library.errors import SampleError, SuspectSampleError
from minutary_app.library.job_locks import MeetingJob
from minutary_app.library.meetings import Library
from minutary_app.library.names import make_name_key, normalize_name
from minutary_app.library.voice_samples import VoiceSample
from minutary_engine.arrays import Floats
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.audio.decoding import BLOCK_SAMPLES, AudioFile
from minutary_engine.identification.enrollment import extract_speaker_samples, select_sample_spans
from minutary_engine.identification.roster import Roster
from minutary_engine.identification.voiceprint import pool_voiceprints
from minutary_engine.pipeline import Engine
from minutary_engine.progress import Progress, ignore_progress
from minutary_engine.transcript import Seconds
from minutary_engine.validation import check_type


@dataclass(frozen=True, slots=True)
class SampleCheckConfig:
    min_total_speech_seconds: Seconds = 5
    """The least speech in all of one enrollment's samples together."""
    min_file_speech_seconds: Seconds = 1
    max_file_seconds: Seconds = 120
    """Only this much of each file is read."""
    second_speaker_seconds: Seconds = 1.5
    """A file is refused if another speaker talks for this long."""
    duplicate_score_margin: float = 0.06
    """A sample that scores this far above another person's naming threshold is probably theirs."""


SAMPLE_CHECK_CONFIG = SampleCheckConfig()


def enroll(
    name: str,
    paths: Sequence[str | Path],
    library: Library,
    engine: Engine,
    *,
    consent: bool = False,
    allow_mismatch: bool = False,
    progress: Progress = ignore_progress,
) -> None:
    """Store a voice sample from each file.

    `allow_mismatch` accepts a voice that is like another person's, or unlike that of the other files.
    """
    check_type("name", name, str)
    check_type("consent", consent, bool)
    check_job_arguments(library, engine, progress)
    name = normalize_name(name)
    audio_files = [AudioFile(path) for path in validate_paths("paths", paths)]
    engine.load(progress)
    max_block_count = int(SAMPLE_CHECK_CONFIG.max_file_seconds * SAMPLE_RATE / BLOCK_SAMPLES)
    speech_clips = []
    for index, audio_file in enumerate(audio_files):
        progress(f"Listening to {name}", index, len(audio_files))
        audio = np.concatenate(list(islice(audio_file, max_block_count)))
        speech_clips.append(_extract_single_speaker(audio, str(audio_file.path), engine))
    origin = ", ".join(str(audio_file.path) for audio_file in audio_files)
    samples = _create_voice_samples(speech_clips, origin, engine)
    if not allow_mismatch:
        _reject_other_persons_voice(name, samples, origin, library, engine, progress)
        _reject_inconsistent_files(samples, audio_files)
    library.people.enroll_person(name, samples, consent=consent)


def enroll_recording(
    name: str,
    sample_bytes: bytes,
    library: Library,
    engine: Engine,
    *,
    consent: bool = False,
    allow_mismatch: bool = False,
    progress: Progress = ignore_progress,
) -> None:
    """Store a voice sample from `sample_bytes`, which is float32 audio from the microphone."""
    name = normalize_name(name)
    engine.load(progress)
    speech = _extract_single_speaker(np.frombuffer(sample_bytes, np.float32), "The recording", engine)
    origin = "the microphone"
    samples = _create_voice_samples([speech], origin, engine)
    if not allow_mismatch:
        _reject_other_persons_voice(name, samples, origin, library, engine, progress)
    library.people.enroll_person(name, samples, consent=consent)


def enroll_speaker(
    name: str,
    meeting_id: int,
    speaker: str,
    library: Library,
    engine: Engine,
    *,
    consent: bool = False,
    allow_mismatch: bool = False,
    progress: Progress = ignore_progress,
) -> None:
    """Name a speaker of a stored meeting, and store a voice sample of what they said there."""
    name = normalize_name(name)
    with library.queue.claim_job(MeetingJob.ENROLLMENT.format_name(meeting_id)):
        display_name = library.people.get_speaker_name(meeting_id, speaker)
        transcript = library.transcript(meeting_id)
        audio_by_speaker = read_speaker_audio(library.meeting(meeting_id), transcript, [display_name])
        engine.load(progress)
        origin = f"{display_name} in meeting {meeting_id}"
        [sample] = _create_voice_samples(list(audio_by_speaker.values()), origin, engine)
        if not allow_mismatch:
            _reject_other_persons_voice(name, [sample], origin, library, engine, progress)
        spans = [
            (start / SAMPLE_RATE, end / SAMPLE_RATE) for start, end in select_sample_spans(transcript, display_name)
        ]
        sample = replace(sample, source_spans=spans)
        library.people.name_speaker(meeting_id, speaker, name, sample=sample, consent=consent)


def _extract_single_speaker(audio: Floats, origin: str, engine: Engine) -> Floats:
    """Return the speech in `audio`, which must be of one speaker. `origin` names the audio in error messages."""
    config = SAMPLE_CHECK_CONFIG
    with engine.start() as session:
        session.feed(audio)
        transcript = session.finish()
    sample_counts: Counter[str] = Counter()
    for segment in transcript.segments:
        sample_counts[segment.speaker] += round((segment.end - segment.start) * SAMPLE_RATE)
    if not sample_counts:
        raise SampleError(f"{origin} is silent, or holds no speech.")
    (main_speaker, main_sample_count), *other_speakers = sample_counts.most_common()
    if any(count >= config.second_speaker_seconds * SAMPLE_RATE for _, count in other_speakers):
        raise SampleError(f"{origin} holds two voices or more; use a recording of one person alone.")
    if main_sample_count < config.min_file_speech_seconds * SAMPLE_RATE:
        raise SampleError(f"{origin} is too short: it has less than {config.min_file_speech_seconds} s of speech.")
    return extract_speaker_samples([audio], transcript, [main_speaker])[main_speaker]


def _create_voice_samples(speech_clips: Sequence[Floats], origin: str, engine: Engine) -> list[VoiceSample]:
    speech_seconds = sum(len(clip) for clip in speech_clips) / SAMPLE_RATE
    min_seconds = SAMPLE_CHECK_CONFIG.min_total_speech_seconds
    if speech_seconds < min_seconds:
        raise SampleError(
            f"The sample from {origin} is too short: {speech_seconds:.1f} s of speech, "
            f"where {min_seconds} s are needed."
        )
    voiceprints = engine.compute_voiceprints(speech_clips)
    return [VoiceSample(clip, voiceprint) for clip, voiceprint in zip(speech_clips, voiceprints, strict=True)]


def _reject_other_persons_voice(
    name: str, samples: Sequence[VoiceSample], origin: str, library: Library, engine: Engine, progress: Progress
) -> None:
    voiceprints_by_name = load_voiceprints(library, engine, progress)
    if not voiceprints_by_name:
        return
    roster = Roster(voiceprints_by_name)
    embedding = pool_voiceprints([sample.voiceprint for sample in samples]).embedding
    score_margins = roster.compute_score_margins(embedding[None])[0]
    closest_name = roster.names[score_margins.argmax()]
    is_other_person = make_name_key(closest_name) != make_name_key(name)
    if is_other_person and score_margins.max() > SAMPLE_CHECK_CONFIG.duplicate_score_margin:
        raise SuspectSampleError(f"The sample from {origin} sounds like {closest_name}, who is already enrolled.")


def _reject_inconsistent_files(samples: Sequence[VoiceSample], audio_files: Sequence[AudioFile]) -> None:
    """Compare each sample with the pool of the others."""
    if len(samples) < 2:
        return
    for sample, audio_file in zip(samples, audio_files, strict=True):
        other_voiceprint = pool_voiceprints([other.voiceprint for other in samples if other is not sample])
        if sample.voiceprint.is_different_speaker(other_voiceprint):
            raise SuspectSampleError(f"{audio_file.path} sounds like another person than the other files.")
