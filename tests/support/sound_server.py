"""A real PulseAudio server with virtual devices."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile

from minutary_engine.audio import SAMPLE_RATE
from support.waiting import wait_until

DEFAULT_OUTPUT = "speakers"
DEFAULT_MICROPHONE = "microphone"


class SoundServer:
    """Starts with `DEFAULT_OUTPUT` and `DEFAULT_MICROPHONE`. Devices are addressed by ID and listed by name."""

    def __enter__(self):
        self._directory = Path(tempfile.mkdtemp())  # pytest's directories exceed the length limit of a socket's path.
        self._socket_path = self._directory / "socket"
        self._clients = []
        self._module_indexes = {}
        self.address = f"unix:{self._socket_path}"
        self.start_server()
        return self

    def __exit__(self, *_):
        for process in (*self._clients, self.process):
            process.kill()
            process.wait()
        shutil.rmtree(self._directory)

    def start_server(self):
        # The socket opens last, so that no client sees the server without its devices.
        script = f"""
load-module module-null-sink sink_name={DEFAULT_OUTPUT} rate=48000 norewinds=1
load-module module-null-sink sink_name={DEFAULT_MICROPHONE}_feed rate=44100 norewinds=1
load-module module-remap-source master={DEFAULT_MICROPHONE}_feed.monitor source_name={DEFAULT_MICROPHONE}
set-default-sink {DEFAULT_OUTPUT}
set-default-source {DEFAULT_MICROPHONE}
load-module module-native-protocol-unix socket={self._socket_path} auth-anonymous=1
"""
        self._module_indexes = {DEFAULT_MICROPHONE: "2"}
        script_path = self._directory / "server.pa"
        script_path.write_text(script)
        self._socket_path.unlink(missing_ok=True)
        command = ["pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", f"--file={script_path}"]
        environment = {"HOME": str(self._directory), "XDG_RUNTIME_DIR": str(self._directory), "PATH": os.defpath}
        self.process = subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)
        wait_until(self._socket_path.exists)

    def stop_server(self, signal_number=signal.SIGTERM):
        self.process.send_signal(signal_number)
        self.process.wait()

    def run_pactl(self, *arguments):
        return subprocess.check_output(["pactl", "--server", self.address, *arguments], text=True).strip()

    def add_output(self, device_id, name):
        self._module_indexes[device_id] = self.run_pactl(
            "load-module",
            "module-null-sink",
            f"sink_name={device_id}",
            "norewinds=1",
            f"""sink_properties='device.description="{name}"'""",
        )

    def add_microphone(self, device_id, name):
        feed_id = f"{device_id}_feed"
        if feed_id not in self.run_pactl("list", "short", "sinks").split():
            self.add_output(feed_id, feed_id)
        self._module_indexes[device_id] = self.run_pactl(
            "load-module",
            "module-remap-source",
            f"master={feed_id}.monitor",
            f"source_name={device_id}",
            f"""source_properties='device.description="{name}"'""",
        )

    def remove_device(self, device_id):
        self.run_pactl("unload-module", self._module_indexes.pop(device_id))

    def play_to_output(self, samples, device_id=DEFAULT_OUTPUT):
        """Start playing `samples`, and return the player's process."""
        path = self._directory / f"{len(self._clients)}.wav"
        soundfile.write(path, samples, SAMPLE_RATE)
        return self._start_client("paplay", device_id, "--latency-msec=200", path)

    def play_to_microphone(self, samples, device_id=DEFAULT_MICROPHONE):
        return self.play_to_output(samples, f"{device_id}_feed")

    @contextmanager
    def monitor_output(self, device_id=DEFAULT_OUTPUT):
        """Yield a function that returns the samples that have reached the output so far."""
        path = self._directory / f"{len(self._clients)}.raw"
        path.touch()
        options = ["--raw", "--format=float32le", "--channels=1", f"--rate={SAMPLE_RATE}", "--latency-msec=50"]
        process = self._start_client("parec", f"{device_id}.monitor", *options, path)
        wait_until(lambda: path.stat().st_size)
        yield lambda: np.fromfile(path, "<f4")
        process.kill()

    def _start_client(self, program, device_id, *arguments):
        process = subprocess.Popen([program, "--server", self.address, "--device", device_id, *arguments])
        self._clients.append(process)
        return process


def create_tone(frequency_hz, duration_seconds):
    times = np.arange(round(duration_seconds * SAMPLE_RATE)) / SAMPLE_RATE
    return (0.3 * np.sin(2 * np.pi * frequency_hz * times)).astype(np.float32)


def measure_tone_seconds(samples, frequency_hz):
    """Return for how long `samples` contain a tone from `create_tone`. The frequency must be a multiple of 100 Hz."""
    frame_length = SAMPLE_RATE // 100
    frames = samples[: len(samples) // frame_length * frame_length].reshape(-1, frame_length)
    amplitudes = np.abs(np.fft.rfft(frames)[:, frequency_hz // 100]) / (frame_length / 2)
    return np.count_nonzero(amplitudes > 0.15) / 100
