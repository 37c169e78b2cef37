"""Meetings on several tracks, with echo and bleed."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.tracks.isolation import isolate_tracks
from minutary_engine.tracks.layout import TrackLayout
from minutary_engine.tracks.source import TrackSource
from minutary_engine.tracks.zoom import group_paths_by_meeting
from support.audio import add_reverberation, write_media_file
from support.speech import MEETING_SCRIPT, PIPER_VOICES, simulate_call, simulate_two_track_meeting, synthesize_speech
from support.transcription import transcribe_samples


@pytest.fixture(scope="module")
def call():
    return simulate_call()


@pytest.mark.parametrize("delay_seconds", [0.003, 0.12])
def test_call_echo_is_transcribed_once(builtin_engine, call, delay_seconds):
    tracks = call.samples.copy()
    echo = 0.7 * np.roll(tracks[1], int(delay_seconds * SAMPLE_RATE))
    tracks[0] += echo + np.random.default_rng(0).normal(0, 3e-4, tracks.shape[1])
    transcript = transcribe_samples(builtin_engine, tracks, layout=TrackLayout((None, None), call=True))
    assert len(transcript.speakers) == 2
    assert call.score_transcript(transcript).error_percent < 4


def test_same_voice_on_two_channels_is_two_speakers(builtin_engine, tmp_path):
    meeting = simulate_two_track_meeting(
        (0, 0, *MEETING_SCRIPT[1]), (1, 6, *MEETING_SCRIPT[5]), (0, 12, *MEETING_SCRIPT[8])
    )
    tracks_with_bleed = meeting.samples + 0.05 * meeting.samples[::-1]
    soundfile.write(tmp_path / "a.wav", tracks_with_bleed.T, SAMPLE_RATE)
    assert meeting.score_transcript(builtin_engine.transcribe(tmp_path / "a.wav")).error_percent < 4


def test_video_with_silent_stream_and_one_stream_per_speaker(builtin_engine, call, tmp_path):
    streams = [np.zeros_like(call.samples[0]), *call.samples]
    path = write_media_file(tmp_path / "a.mkv", "flac", streams, with_video=True)
    assert call.score_transcript(builtin_engine.transcribe(path)).error_percent < 4


@pytest.mark.parametrize("channel_gains", [(1, 1), (1, -1), (0, 1), (1, 0.2)])
def test_track_source_takes_plain_stereo_for_one_track(simulated_meeting, tmp_path, channel_gains):
    soundfile.write(tmp_path / "a.wav", np.outer(simulated_meeting.samples, channel_gains), SAMPLE_RATE)
    assert len(TrackSource([tmp_path / "a.wav"]).layout) == 1


@pytest.mark.parametrize(
    ("speaker_levels_db", "delay_seconds", "expected_track_count"),
    [
        pytest.param([(0, -12), (-12, 0)], 0, 1, id="room"),
        pytest.param([(0, -25), (-25, 0), (0, -25), (-25, 0), (-1, 0)], 0, 1, id="speaker in the middle"),
        pytest.param([(0, -20), (0, -20)], 0.3, 1, id="faint delayed copy"),
        pytest.param([(0, -22), (-22, 0)], 0, 2, id="headsets"),
        pytest.param([(0, -37), (-25, -12)], 0, 2, id="headsets of unequal gain"),
        pytest.param([(0, -25, -25), (-25, 0, -25)], 0, 3, id="third speaker not yet heard"),
    ],
)
def test_track_source_separates_only_channels_without_shared_speech(
    tmp_path, speaker_levels_db, delay_seconds, expected_track_count
):
    turns = []
    for index, levels_db in enumerate(speaker_levels_db):
        speech = np.pad(synthesize_speech(*MEETING_SCRIPT[index]), SAMPLE_RATE // 2)
        turns.append([add_reverberation(speech, level_db, seed) for seed, level_db in enumerate(levels_db)])
    channels = np.hstack(turns)
    channels[1] = np.roll(channels[1], round(delay_seconds * SAMPLE_RATE))
    soundfile.write(tmp_path / "a.wav", channels.T, SAMPLE_RATE)
    assert len(TrackSource([tmp_path / "a.wav"]).layout) == expected_track_count


def test_simultaneous_votes_are_all_transcribed_once(builtin_engine):
    voices = np.zeros((3, 3 * SAMPLE_RATE), np.float32)
    for voice, speaker in zip(voices, PIPER_VOICES, strict=False):
        vote = synthesize_speech(speaker, "Yes, I agree.")
        voice[SAMPLE_RATE // 2 : SAMPLE_RATE // 2 + len(vote)] = vote
    bleed = np.stack([add_reverberation(voice, -20, seed) for seed, voice in enumerate(voices)])
    tracks = voices + bleed.sum(axis=0) - bleed
    layout = TrackLayout((None,) * 3, levels=(-20,) * 3)
    words_by_speaker = {}
    for segment in transcribe_samples(builtin_engine, tracks, layout=layout).segments:
        words_by_speaker.setdefault(segment.speaker, []).extend(word.normalized_text for word in segment.words)
    assert list(words_by_speaker.values()) == [["yes", "i", "agree"]] * 3


def test_copy_on_second_track_is_transcribed_once(builtin_engine):
    speech = np.pad(synthesize_speech("John", "Yes, I agree."), SAMPLE_RATE // 2)
    tracks = np.stack([speech, np.roll(speech, SAMPLE_RATE // 10)])
    transcript = transcribe_samples(builtin_engine, tracks, layout=TrackLayout((None, None)))
    assert [segment.text for segment in transcript.segments] == ["Yes, I agree."]


@pytest.mark.parametrize(("bleed_gain", "is_expected_to_pass"), [(0.01, True), (0.15, False)])
def test_bleed_gate_passes_soft_speech_that_exceeds_measured_bleed(bleed_gain, is_expected_to_pass):
    loud, soft = np.random.default_rng(0).normal(0, 0.1, (2, 6 * SAMPLE_RATE)).astype(np.float32)
    soft[: 4 * SAMPLE_RATE] = 0
    tracks = np.stack([loud, bleed_gain * loud + 0.15 * soft])
    isolated = np.hstack(list(isolate_tracks([tracks], TrackLayout((None, None), levels=(-20, -20)))))
    assert not isolated[1, : 3 * SAMPLE_RATE].any()
    assert isolated[1, 5 * SAMPLE_RATE :].any() == is_expected_to_pass


def test_group_paths_by_meeting_joins_zoom_participants():
    zoom_paths = [Path("Audio Record/audioAnnLee11234567890.m4a"), Path("Audio Record/audio张伟21234567890.m4a")]
    assert group_paths_by_meeting([*zoom_paths, Path("other.m4a")]) == [zoom_paths, [Path("other.m4a")]]
