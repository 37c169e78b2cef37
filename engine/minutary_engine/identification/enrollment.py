"""Cuts a speaker's speech from a recording as a sample, from which any model can compute a voiceprint."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from math import ceil

import numpy as np

from minutary_engine.arrays import Floats, Span, normalize_l2
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.audio.telephone import simulate_telephone_channel
from minutary_engine.identification.voiceprint import Voiceprint
from minutary_engine.transcript import Seconds, Transcript

type EmbedSpeech = Callable[[Floats], Floats]


@dataclass(frozen=True, slots=True)
class EnrollmentConfig:
    max_sample_seconds: Seconds = 40
    max_piece_seconds: Seconds = 10  # A sample is embedded in pieces.
    # Shorter segments are the likeliest to be someone else's, so they only fill a sample up to the minimum.
    min_segment_seconds: Seconds = 1.5
    min_sample_seconds: Seconds = 4.5
    # A sample is narrowband if less than this fraction of its power above the lower frequency is above the upper one.
    max_narrowband_power_fraction: float = 1e-4
    narrowband_lower_hz: float = 300
    narrowband_upper_hz: float = 4500


ENROLLMENT_CONFIG = EnrollmentConfig()


def extract_speaker_samples(
    blocks: Iterable[Floats], transcript: Transcript, speakers: Collection[str]
) -> dict[str, Floats]:
    """Return each speaker's longest segments, concatenated, from the track on which they are loudest.

    The blocks, [samples] or [tracks, samples], are read once, and only as far as is needed.
    """
    spans = sorted((*span, speaker) for speaker in speakers for span in select_sample_spans(transcript, speaker))
    last_end = max((end for _, end, _ in spans), default=0)
    parts_by_speaker: dict[str, list[Floats]] = {speaker: [] for speaker in speakers}
    block_start = 0
    for block in map(np.atleast_2d, blocks):
        block_end = block_start + block.shape[1]
        for start, end, speaker in spans:
            if start < block_end and end > block_start:
                parts_by_speaker[speaker].append(block[:, max(start - block_start, 0) : end - block_start])
        if block_end >= last_end:
            break
        block_start = block_end
    return {speaker: _concatenate_loudest_track(parts) for speaker, parts in parts_by_speaker.items()}


def compute_mean_embedding(sample: Floats, embed_speech: EmbedSpeech) -> Floats:
    """Return the normalized mean of the embeddings of the sample's pieces, as SpeakerLM does."""
    piece_count = ceil(len(sample) / SAMPLE_RATE / ENROLLMENT_CONFIG.max_piece_seconds)
    embeddings = [embed_speech(piece) for piece in np.array_split(sample, piece_count)]
    return normalize_l2(np.sum(embeddings, axis=0))


def compute_voiceprint(sample: Floats, model_name: str, embed_speech: EmbedSpeech) -> Voiceprint:
    telephone_sample = simulate_telephone_channel(sample + 1e-9)[: len(sample)]  # The offset keeps the peak nonzero.
    return Voiceprint(
        model_name=model_name,
        embedding=compute_mean_embedding(sample, embed_speech),
        speech_seconds=len(sample) / SAMPLE_RATE,
        narrowband_fraction=1.0 if _is_narrowband(sample) else 0.0,
        telephone_embedding=compute_mean_embedding(telephone_sample, embed_speech),
    )


def select_sample_spans(transcript: Transcript, speaker: str) -> list[Span]:
    """Return the sample indices of the speaker's longest segments, up to the maximum total duration."""
    config = ENROLLMENT_CONFIG
    segments = [segment for segment in transcript.segments if segment.speaker == speaker]
    remaining_seconds = config.max_sample_seconds
    spans = []
    for segment in sorted(segments, key=lambda segment: segment.end - segment.start, reverse=True):
        seconds = min(segment.end - segment.start, remaining_seconds)
        selected_seconds = config.max_sample_seconds - remaining_seconds
        if seconds >= config.min_segment_seconds or selected_seconds < config.min_sample_seconds:
            spans.append((round(segment.start * SAMPLE_RATE), round((segment.start + seconds) * SAMPLE_RATE)))
            remaining_seconds -= seconds
    return spans


def _concatenate_loudest_track(parts: list[Floats]) -> Floats:
    """[tracks, samples] each -> [samples]"""
    if not parts:
        return np.zeros(0, np.float32)
    tracks = np.hstack(parts)
    return tracks[np.abs(tracks).sum(axis=1).argmax()]


def _is_narrowband(sample: Floats) -> bool:
    config = ENROLLMENT_CONFIG
    power = np.abs(np.fft.rfft(sample * np.hanning(len(sample)))) ** 2
    frequencies = np.fft.rfftfreq(len(sample), 1 / SAMPLE_RATE)
    speech_power = power[frequencies > config.narrowband_lower_hz].sum()
    high_band_power = power[frequencies > config.narrowband_upper_hz].sum()
    return bool(high_band_power < config.max_narrowband_power_fraction * speech_power)
