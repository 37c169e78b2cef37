"""Playback to a real sound server."""

import ctypes
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest
import soundfile

from minutary_app.playback import change_tempo, get_waveform_peaks, play_audio
from minutary_app.recording.backends import portaudio
from minutary_engine.arrays import convert_to_pcm16
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.errors import MinutaryError
from support.sound_server import create_tone, measure_tone_seconds
from support.waiting import wait_until

TONE_HZ = 500


def play_tone(duration_seconds, speed=1.0, device_name="", report_position=lambda seconds: None):
    source = convert_to_pcm16(create_tone(TONE_HZ, duration_seconds)).tobytes()
    play_audio([source], 0, speed, device_name, Event(), report_position)


@pytest.mark.parametrize("speed", [0.5, 0.75, 1.0, 1.25, 1.5, 1.75, 2.0])
def test_change_tempo_in_decimal_comma_locale(german_locale, speed):
    samples = np.concatenate(list(change_tempo(iter([create_tone(TONE_HZ, 4)]), speed)))
    assert measure_tone_seconds(samples, TONE_HZ) == pytest.approx(4 / speed, abs=0.1)


@pytest.mark.parametrize("speed", [0.75, 1.0, 2.0])
def test_play_audio_reaches_server_in_decimal_comma_locale(sound, german_locale, speed):
    with sound.monitor_output() as read_samples:
        play_tone(2, speed)
        sample_count = len(read_samples())
        wait_until(lambda: len(read_samples()) > sample_count + SAMPLE_RATE // 2)
        assert measure_tone_seconds(read_samples(), TONE_HZ) == pytest.approx(2 / speed, rel=0.15)


def test_play_audio_finds_output_connected_after_first_playback(sound, tmp_path, monkeypatch):
    # PortAudio lists this ALSA device only while the server runs.
    (tmp_path / ".asoundrc").write_text("pcm.Headphones {\n type pulse\n device headphones\n}\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    portaudio.load_library()
    ctypes.CDLL("libasound.so.2").snd_config_update_free_global()  # An earlier test may have loaded the configuration.
    sound.stop_server()
    with pytest.raises(MinutaryError, match='"Headphones" is not connected'):
        play_tone(0.1, device_name="Headphones")
    sound.start_server()
    sound.add_output("headphones", "Headphones")
    with sound.monitor_output("headphones") as read_samples:
        play_tone(1, device_name="Headphones")
        wait_until(lambda: measure_tone_seconds(read_samples(), TONE_HZ) > 0.5)


def test_play_audio_does_not_disturb_concurrent_playback(sound):
    positions = []
    with ThreadPoolExecutor(1) as executor:
        first_playback = executor.submit(play_tone, 2, report_position=positions.append)
        wait_until(lambda: positions)
        play_tone(0.2)
        first_playback.result()
    assert positions[-1] > 1.5


@pytest.mark.parametrize("signal_number", [9, 15], ids=["SIGKILL", "SIGTERM"])
def test_play_audio_reports_server_exit_and_recovers(sound, signal_number):
    positions = []
    with ThreadPoolExecutor(1) as executor:
        playback = executor.submit(play_tone, 30, report_position=positions.append)
        wait_until(lambda: any(positions))
        sound.stop_server(signal_number)
        with pytest.raises(MinutaryError, match="cannot be played"):
            playback.result()
    sound.start_server()
    with sound.monitor_output() as read_samples:
        play_tone(1)
        wait_until(lambda: measure_tone_seconds(read_samples(), TONE_HZ) > 0.5)


def test_get_waveform_peaks_scales_to_loudest_bin(tmp_path):
    path = tmp_path / "track.wav"
    soundfile.write(path, np.concatenate([np.zeros(SAMPLE_RATE // 2), create_tone(TONE_HZ, 0.6)]), SAMPLE_RATE)
    assert list(get_waveform_peaks([path])) == pytest.approx([0, 0, 255, 255], abs=1)
