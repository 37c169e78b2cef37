"""Plays a meeting's tracks together, at any speed without a change of pitch."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from io import BytesIO
from pathlib import Path
from threading import Event, Lock
from typing import Any

import av
import av.filter
import numpy as np
import soundfile

from minutary_app.recording.backends import portaudio
from minutary_app.recording.device_names import DeviceError, find_device
from minutary_engine.arrays import Floats
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.audio.decoding import stack_channels
from minutary_engine.errors import MinutaryError
from minutary_engine.transcript import Seconds

type AudioSource = Path | bytes  # A track's file, or a voice sample as 16-bit PCM.


@dataclass(frozen=True, slots=True)
class PlaybackConfig:
    block_seconds: Seconds = 0.05
    latency_seconds: Seconds = 0.15


@dataclass(frozen=True, slots=True)
class WaveformConfig:
    bin_seconds: Seconds = 0.25
    bins_per_read: int = 40
    full_scale_percentile: float = 99  # Louder bins are clipped, so that one bang does not flatten the rest.
    compression_exponent: float = 0.7  # Below 1, so that quiet speech stays visible.


PLAYBACK_CONFIG = PlaybackConfig()
WAVEFORM_CONFIG = WaveformConfig()

logger = logging.getLogger(__name__)
_portaudio_lock = Lock()  # PortAudio's initialization, opening and closing are not thread-safe.
_open_streams: set[Any] = set()


def play_audio(
    sources: Sequence[AudioSource],
    start_seconds: Seconds,
    speed: float,
    device_name: str,
    stop_event: Event,
    report_position: Callable[[Seconds], None],
) -> None:
    """Play until the end, or until `stop_event` is set. An empty `device_name` selects the system's default."""
    blocks = mix_sources(sources, start_seconds, round(PLAYBACK_CONFIG.block_seconds * SAMPLE_RATE))
    try:
        with _open_output_stream(device_name) as stream:
            written_seconds = 0.0
            for block in change_tempo(blocks, speed):
                if stop_event.is_set():
                    stream.abort()
                    return
                stream.write(block)
                written_seconds += len(block) / SAMPLE_RATE
                report_position(start_seconds + max(written_seconds - stream.latency, 0) * speed)
            # On ALSA, stopping discards the buffer, so silence pushes the end of the audio through it.
            stream.write(np.zeros(round(stream.latency * SAMPLE_RATE), np.float32))
    except DeviceError as error:
        logger.warning("Playback failed: %s", error)
        raise MinutaryError(f"Sound cannot be played: {error}. The output is chosen in Settings.") from error


def mix_sources(sources: Sequence[AudioSource], start_seconds: Seconds, block_sample_count: int) -> Iterator[Floats]:
    """Yield the sum of `sources`, from `start_seconds` to the end of the longest."""
    try:
        with ExitStack() as resources:
            files = [resources.enter_context(_open_source(source)) for source in sources]
            for file in files:
                file.seek(min(int(start_seconds * SAMPLE_RATE), file.frames))
            while (block := stack_channels([file.read(block_sample_count, "float32")[None] for file in files])).size:
                yield np.clip(block.sum(axis=0), -1, 1)
    except (soundfile.SoundFileError, OSError) as error:
        raise MinutaryError("The meeting's audio is missing or cannot be read.") from error


def change_tempo(blocks: Iterator[Floats], speed: float) -> Iterator[Floats]:
    # FFmpeg parses decimals in the C library's locale, which Qt sets to the user's. A ratio has no decimal separator.
    tempo = Fraction(speed).limit_denominator(1000)
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_abuffer(sample_rate=SAMPLE_RATE, format="flt", layout="mono"),
        graph.add("atempo", f"{tempo.numerator}/{tempo.denominator}"),
        graph.add("abuffersink"),
    ).configure()

    def filter_frame(frame: av.AudioFrame | None) -> Iterator[Floats]:
        graph.push(frame)
        with suppress(av.BlockingIOError, av.EOFError):
            while True:
                yield np.asarray(graph.pull().to_ndarray()[0], np.float32)

    for block in blocks:
        frame = av.AudioFrame.from_ndarray(np.asarray(block[None], np.float32), "flt", "mono")
        frame.sample_rate = SAMPLE_RATE
        yield from filter_frame(frame)
    yield from filter_frame(None)  # Flushes the filter.


def get_waveform_peaks(tracks: Sequence[Path]) -> bytes:
    """Return the level of the mix of `tracks` in each bin, from 0 to 255."""
    bin_sample_count = int(WAVEFORM_CONFIG.bin_seconds * SAMPLE_RATE)
    levels: list[float] = []
    for block in mix_sources(tracks, 0, WAVEFORM_CONFIG.bins_per_read * bin_sample_count):
        bin_count = len(block) // bin_sample_count
        bins = block[: bin_count * bin_sample_count].reshape(bin_count, bin_sample_count)
        levels.extend(bins.std(axis=1))
    full_scale = np.percentile([0, *levels], WAVEFORM_CONFIG.full_scale_percentile) + 1e-6
    heights = (np.array(levels) / full_scale) ** WAVEFORM_CONFIG.compression_exponent
    return np.clip(255 * heights, 0, 255).astype(np.uint8).tobytes()


@contextmanager
def _open_output_stream(device_name: str) -> Iterator[Any]:
    """Yield a started stream, and raise PortAudio's errors as `DeviceError`."""
    library = portaudio.load_library()
    try:
        with _portaudio_lock:
            if not _open_streams:  # A rescan would free the stream that another thread is writing to.
                portaudio.rescan_devices()
            # An absent device is an error, since the default might play a confidential meeting aloud.
            device_index = find_device(portaudio.list_devices("output"), device_name).index if device_name else None
            stream = library.OutputStream(
                SAMPLE_RATE, device=device_index, channels=1, dtype="float32", latency=PLAYBACK_CONFIG.latency_seconds
            )
            _open_streams.add(stream)
        try:
            stream.start()
            yield stream
            stream.stop()
        finally:
            with _portaudio_lock:
                _open_streams.remove(stream)
                stream.close()
    except library.PortAudioError as error:
        raise DeviceError(str(error)) from error


def _open_source(source: AudioSource) -> soundfile.SoundFile:
    if isinstance(source, Path):
        return soundfile.SoundFile(source)
    return soundfile.SoundFile(
        BytesIO(source), samplerate=SAMPLE_RATE, channels=1, subtype="PCM_16", endian="LITTLE", format="RAW"
    )
