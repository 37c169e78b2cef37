import sys

import numpy as np
import pytest
import soundfile
import soxr
from scipy.signal import correlate

from minutary_engine.audio import SAMPLE_RATE, decoding
from minutary_engine.audio.decoding import AudioFile, read
from minutary_engine.audio.encoding import open_flac_writer
from minutary_engine.errors import AudioError
from support.audio import compute_peak_correlation, write_media_file
from support.speech import MEETING_SCRIPT, synthesize_speech


@pytest.fixture(scope="module")
def speech():
    return synthesize_speech(*MEETING_SCRIPT[0])[: 4 * SAMPLE_RATE]


@pytest.fixture(scope="module")
def other_speech():
    return synthesize_speech(*MEETING_SCRIPT[1])[: 4 * SAMPLE_RATE]


@pytest.mark.parametrize(
    ("name", "codec", "with_video"),
    [
        ("a.m4a", "aac", False),
        ("a.mp3", "libmp3lame", False),
        ("a.ogg", "libopus", False),
        ("a.webm", "libopus", False),
        ("a.flac", "flac", False),
        ("a.aiff", "pcm_s16be", False),
        ("a.mp4", "aac", True),
        ("a.mkv", "flac", True),
        ("a.ts", "mp2", False),
    ],
)
def test_audio_file_decodes_common_formats(tmp_path, speech, name, codec, with_video):
    audio_file = AudioFile(write_media_file(tmp_path / name, codec, [speech], with_video=with_video))
    samples = np.concatenate(list(audio_file))
    assert compute_peak_correlation(samples, speech) > 0.95
    assert len(samples) / SAMPLE_RATE == pytest.approx(4, abs=0.1)
    assert not audio_file.is_damaged


@pytest.mark.parametrize(
    ("sample_rate", "subtype"), [(8000, "ULAW"), (44100, "PCM_24"), (96000, "FLOAT"), (22050, "PCM_U8")]
)
def test_read_converts_sample_rate_and_bit_depth(tmp_path, speech, sample_rate, subtype):
    soundfile.write(tmp_path / "a.wav", soxr.resample(speech, SAMPLE_RATE, sample_rate), sample_rate, subtype)
    assert compute_peak_correlation(read(tmp_path / "a.wav"), speech) > 0.9


@pytest.mark.parametrize(
    "channel_gains", [(1, -1), (0, 1), (1, 1), (0, 0, 1, 0, 0, 0), (0, 0, 0, 0, 0, 1), (1, -1) * 4, (1,) * 12]
)
def test_read_neither_drops_nor_cancels_channels(tmp_path, speech, channel_gains):
    soundfile.write(tmp_path / "a.wav", np.outer(speech, channel_gains), SAMPLE_RATE)
    assert compute_peak_correlation(read(tmp_path / "a.wav"), speech) > 0.99


def test_read_mixes_all_audio_streams(tmp_path, speech, other_speech):
    shorter_speech = other_speech[: 3 * SAMPLE_RATE]
    tracks = [np.zeros_like(speech), speech, shorter_speech]
    samples = read(write_media_file(tmp_path / "call.mkv", "flac", tracks, with_video=True))
    assert compute_peak_correlation(samples, speech + np.pad(shorter_speech, (0, SAMPLE_RATE))) > 0.99


def test_read_fills_timestamp_gap_with_silence(tmp_path, speech):
    samples = read(write_media_file(tmp_path / "a.mkv", "pcm_f32le", [speech], gap_seconds=3))
    expected = np.insert(speech, 2 * SAMPLE_RATE, np.zeros(3 * SAMPLE_RATE))
    assert compute_peak_correlation(samples, expected) > 0.95


@pytest.mark.parametrize(
    ("name", "codec", "with_video", "delay_seconds", "expected_offset_seconds"),
    [
        ("a.mp4", "aac", True, 4, 4),
        ("a.mov", "pcm_s16le", True, 1, 1),
        ("a.mkv", "flac", True, 4, 4),
        ("a.mkv", "libopus", True, 90, 90),
        ("a.ts", "mp2", True, 4, 4),
        ("a.ts", "mp2", False, 3600, 0),
    ],
)
def test_audio_file_counts_time_from_first_picture(
    tmp_path, speech, name, codec, with_video, delay_seconds, expected_offset_seconds
):
    path = write_media_file(tmp_path / name, codec, [speech], with_video=with_video, delay_seconds=delay_seconds)
    audio_file = AudioFile(path)
    samples = np.concatenate(list(audio_file))
    offset_seconds = correlate(samples, speech, "valid").argmax() / SAMPLE_RATE
    assert offset_seconds == pytest.approx(expected_offset_seconds, abs=0.05)
    assert audio_file.duration == pytest.approx(expected_offset_seconds + 4, abs=0.1)
    assert not audio_file.is_damaged


def test_read_follows_sample_rate_change(tmp_path, speech, other_speech):
    first_path = write_media_file(tmp_path / "first.aac", "aac", [speech], sample_rate=48000)
    second_path = write_media_file(tmp_path / "second.aac", "aac", [other_speech], sample_rate=22050)
    (tmp_path / "both.aac").write_bytes(first_path.read_bytes() + second_path.read_bytes())
    samples = read(tmp_path / "both.aac")
    assert compute_peak_correlation(samples[: 4 * SAMPLE_RATE], speech) > 0.9
    assert compute_peak_correlation(samples[-round(4.2 * SAMPLE_RATE) :], other_speech) > 0.9


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.flac", "flac"), ("a.mp3", "libmp3lame"), ("a.wav", "pcm_s16le"), ("a.webm", "libopus"), ("a.ogg", "libopus")],
)
def test_audio_file_decodes_truncated_file_and_reports_damage(tmp_path, speech, name, codec):
    path = write_media_file(tmp_path / name, codec, [speech])
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    audio_file = AudioFile(path)
    assert 0.9 < sum(map(len, audio_file)) / SAMPLE_RATE < 2.6
    assert audio_file.is_damaged


def test_read_accepts_wav_header_with_zero_length(tmp_path, speech):
    path = tmp_path / "a.wav"
    soundfile.write(path, speech, SAMPLE_RATE)
    content = bytearray(path.read_bytes())
    content[4:8] = bytes(4)  # The RIFF chunk's size.
    content[40:44] = bytes(4)  # The data chunk's size.
    path.write_bytes(content)
    assert len(read(path)) == len(speech)


@pytest.fixture(scope="module")
def invalid_file_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("invalid")
    (directory / "empty.wav").touch()
    (directory / "notes.mp3").write_text("These are not sounds.\n" * 200)
    (directory / "subdirectory").mkdir()
    write_media_file(directory / "film.mp4", "aac", [], with_video=True)
    soundfile.write(directory / "header.wav", np.zeros(0), SAMPLE_RATE)
    content = write_media_file(directory / "unindexed.m4a", "aac", [np.ones(SAMPLE_RATE, np.float32)]).read_bytes()
    (directory / "unindexed.m4a").write_bytes(content[: content.index(b"moov")])
    return directory


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("unindexed.m4a", "too damaged to open"),
        ("missing.wav", "No such file"),
        ("empty.wav", "is empty"),
        ("notes.mp3", "not an audio or video file"),
        ("subdirectory", "Permission denied" if sys.platform == "win32" else "Is a directory"),
        ("film.mp4", "has no sound"),
        ("header.wav", "has no sound"),
    ],
)
def test_read_error_names_file_and_cause(invalid_file_directory, name, cause):
    with pytest.raises(AudioError, match=f"{name}.*{cause}"):
        read(invalid_file_directory / name)


def test_read_ignores_tags_that_are_not_utf8(tmp_path, speech):
    path = tmp_path / "a.wav"
    with soundfile.SoundFile(path, "w", SAMPLE_RATE, 1) as file:
        file.title = "Holla"
        file.write(speech)
    path.write_bytes(path.read_bytes().replace(b"Holla", b"H\xf6lla"))
    assert len(read(path)) == len(speech)


def test_read_does_not_follow_playlist(tmp_path, speech, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("private.wav", speech, SAMPLE_RATE)
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile private.wav\n")
    with pytest.raises(AudioError):
        read(tmp_path / "list.wav")


def test_audio_file_rejects_excessive_duration_before_decoding(tmp_path, speech, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_RECORDING_SECONDS", 3)
    with pytest.raises(AudioError, match="longer than the limit"):
        AudioFile(write_media_file(tmp_path / "a.flac", "flac", [speech]))


def test_flac_writer_round_trips_samples(tmp_path, speech):
    with open_flac_writer(tmp_path / "copy.flac") as append_samples:
        for block in np.array_split(speech, 7):
            append_samples(block)
    samples, sample_rate = soundfile.read(tmp_path / "copy.flac")
    assert sample_rate == SAMPLE_RATE
    np.testing.assert_allclose(samples, speech, atol=2e-5)
