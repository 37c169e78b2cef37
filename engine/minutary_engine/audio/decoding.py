"""Decodes any audio or video file to a stream of blocks at `SAMPLE_RATE`."""

from collections.abc import Iterator
from itertools import zip_longest
from os import PathLike
from pathlib import Path

import av
import numpy as np
from av.stream import Disposition, Stream

from minutary_engine.arrays import Floats
from minutary_engine.audio import MAX_RECORDING_SECONDS, SAMPLE_RATE
from minutary_engine.audio.mixing import downmix_blocks
from minutary_engine.errors import ArgumentError, AudioError
from minutary_engine.transcript import Seconds

BLOCK_SAMPLES = SAMPLE_RATE
MIN_RECORDING_SAMPLES = SAMPLE_RATE // 10
MAX_TIMESTAMP_JITTER_SECONDS = 0.05  # A larger jump in the timestamps is a gap in the recording.
MAX_DURATION_SHORTFALL_SECONDS = 1  # A file that ends earlier than this before its stated duration is damaged.
# Without a header, FFmpeg estimates the duration of these formats from the bit rate.
ELEMENTARY_STREAM_FORMATS = {"aac", "ac3", "amr", "mp3"}
# A playlist names other files and URLs, which opening a recording must never access.
CONTAINER_OPTIONS = {"protocol_whitelist": "none"}
OGG_TAIL_BYTES = 70_000  # More than the largest Ogg page.


class AudioFile:
    """Iterating yields mono blocks, mixed from all streams. Afterwards, `is_damaged` tells whether audio was lost.

    Time 0 is where a player starts: at the first picture or the first sound, whichever is earlier.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_damaged = False
        try:
            with path.open("rb") as file:
                if not file.read(1):
                    raise AudioError(f"{path} is empty.")
                file.seek(0)
                with av.open(file, "r", container_options=CONTAINER_OPTIONS) as container:
                    self._read_metadata(container)
        except av.FFmpegError as error:
            raise AudioError(f"{path} is not an audio or video file, or is too damaged to open.") from error
        except OSError as error:
            raise AudioError(f"{path} cannot be read: {error.strerror}.") from error
        if not self._stream_indices:
            raise AudioError(f"{path} has no sound.")
        self._check_duration(self.duration or 0)

    @property
    def channel_count(self) -> int:
        """The number of channels in all audio streams together."""
        return sum(self._channel_counts)

    def __iter__(self) -> Iterator[Floats]:
        return downmix_blocks(self.read_channel_blocks(), self.channel_count)

    def read_channel_blocks(self) -> Iterator[Floats]:
        """Yield blocks [channels, samples] of all audio streams, not mixed."""
        sample_count = 0
        block_iterators = [regroup_into_blocks(self._decode_stream(index)) for index in self._stream_indices]
        for stream_blocks in zip_longest(*block_iterators):
            filled_blocks = [
                np.zeros((channel_count, 0), np.float32) if stream_block is None else stream_block
                for stream_block, channel_count in zip(stream_blocks, self._channel_counts, strict=True)
            ]
            block = stack_channels(filled_blocks)
            sample_count += block.shape[1]
            self._check_duration(sample_count / SAMPLE_RATE)
            yield np.nan_to_num(block, posinf=0, neginf=0)
        if sample_count < MIN_RECORDING_SAMPLES:
            raise AudioError(f"{self.path} has no sound that can be read.")
        shortfall_seconds = self._stated_seconds - sample_count / SAMPLE_RATE
        if shortfall_seconds > MAX_DURATION_SHORTFALL_SECONDS:
            self.is_damaged = True

    def _read_metadata(self, container: av.container.InputContainer) -> None:
        streams = [stream for stream in container.streams.audio if stream.codec_context]
        self._stream_indices = [stream.index for stream in streams]
        self._channel_counts = [stream.cctx.layout.nb_channels for stream in streams]
        self._start_seconds = _find_start_seconds(container)
        # The container's tags override those of its streams.
        tag_dictionaries = [*(stream.metadata for stream in streams), container.metadata]
        self.tags = {name.lower(): value for tags in tag_dictionaries for name, value in tags.items()}
        audio_seconds = max((self._compute_end_seconds(stream) for stream in streams if stream.duration), default=0)
        container_seconds = (container.duration or 0) / av.time_base
        self.duration: Seconds | None = audio_seconds or container_seconds or None
        self.is_damaged = container.format.name == "ogg" and not _has_final_ogg_page(self.path)
        # Falling short of a duration means nothing if it is an estimate or the video's. A header sets a start time.
        is_estimated = container.format.name in ELEMENTARY_STREAM_FORMATS and not self._start_seconds
        is_video_duration = container.streams.video and not audio_seconds
        # Some containers count their duration from timestamp 0, and not from their first packet.
        stated_seconds = audio_seconds or container_seconds - self._start_seconds
        self._stated_seconds: Seconds = 0 if is_estimated or is_video_duration else stated_seconds

    def _compute_end_seconds(self, stream: av.AudioStream) -> Seconds:
        delay_seconds = max(_convert_to_seconds(stream.start_time, stream) - self._start_seconds, 0)
        return delay_seconds + _convert_to_seconds(stream.duration, stream)

    def _check_duration(self, seconds: Seconds) -> None:
        if seconds > MAX_RECORDING_SECONDS:
            raise AudioError(f"{self.path} is longer than the limit of {MAX_RECORDING_SECONDS // 3600} hours.")

    def _decode_stream(self, stream_index: int) -> Iterator[Floats]:
        """Yield [channels, samples] at `SAMPLE_RATE`. Gaps in the timestamps become silence, so times stay correct."""
        resampler = None
        resampler_input_format = None
        output_layout = None
        decoded_seconds = 0.0
        for frame in self._decode_frames(stream_index):
            output_layout = output_layout or frame.layout
            gap_seconds = (frame.time or 0) - self._start_seconds - decoded_seconds
            if MAX_TIMESTAMP_JITTER_SECONDS < gap_seconds < MAX_RECORDING_SECONDS:
                yield from _generate_silence(output_layout.nb_channels, round(gap_seconds * SAMPLE_RATE))
                decoded_seconds += gap_seconds
            frame_format = (frame.format.name, frame.layout.name, frame.sample_rate)
            if frame_format != resampler_input_format:
                yield from _resample_frame(resampler, None)
                resampler_input_format = frame_format
                resampler = av.AudioResampler("fltp", output_layout, SAMPLE_RATE)
            decoded_seconds += frame.samples / frame.sample_rate
            frame.pts = None
            yield from _resample_frame(resampler, frame)
        yield from _resample_frame(resampler, None)

    def _decode_frames(self, stream_index: int) -> Iterator[av.AudioFrame]:
        """Yield every frame that can be decoded, and set `is_damaged` if any cannot."""
        try:
            with self.path.open("rb") as file, av.open(file, "r", container_options=CONTAINER_OPTIONS) as container:
                for packet in container.demux(stream_index):
                    if packet.is_corrupt:
                        self.is_damaged = True
                    try:
                        yield from (frame for frame in packet.decode() if isinstance(frame, av.AudioFrame))
                    except av.FFmpegError:
                        self.is_damaged = True
        except av.FFmpegError, OSError:
            self.is_damaged = True


def read(path: str | Path) -> Floats:
    """Decode a short file to one array of mono samples."""
    return np.concatenate(list(AudioFile(validate_audio_path(path))))


def validate_audio_path(path: object) -> Path:
    if not isinstance(path, str | PathLike):
        raise ArgumentError.for_parameter("path", "the path of an audio or video file", path)
    return Path(path)


def stack_channels(blocks: list[Floats]) -> Floats:
    """Concatenate blocks [channels, samples] along their channels, padding the shorter ones with silence."""
    sample_count = max(block.shape[1] for block in blocks)
    return np.concatenate([np.pad(block, ((0, 0), (0, sample_count - block.shape[1]))) for block in blocks])


def _find_start_seconds(container: av.container.InputContainer) -> Seconds:
    """Return the earliest timestamp of sound or picture. Cover art is stored as a video stream, but has no time."""
    video_streams = [stream for stream in container.streams.video if Disposition.attached_pic not in stream.disposition]
    timed_streams = [stream for stream in (*container.streams.audio, *video_streams) if stream.start_time is not None]
    return min((_convert_to_seconds(stream.start_time, stream) for stream in timed_streams), default=0)


def _convert_to_seconds(timestamp: int | None, stream: Stream) -> Seconds:
    return float((timestamp or 0) * (stream.time_base or 0))


def _has_final_ogg_page(path: Path) -> bool:
    """Return whether the file ends with a complete page that is flagged as the last. Ogg states no total length."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - OGG_TAIL_BYTES, 0))
        page = file.read().rpartition(b"OggS")[2]
    header_size = 23  # After the capture pattern. Its last byte is the length of the segment table.
    if len(page) <= header_size:
        return False
    is_end_of_stream = bool(page[1] & 4)
    segment_count = page[header_size - 1]
    body_size = sum(page[header_size : header_size + segment_count])
    return is_end_of_stream and len(page) >= header_size + segment_count + body_size


def _generate_silence(channel_count: int, sample_count: int) -> Iterator[Floats]:
    for start in range(0, sample_count, BLOCK_SAMPLES):
        yield np.zeros((channel_count, min(BLOCK_SAMPLES, sample_count - start)), np.float32)


def _resample_frame(resampler: av.AudioResampler | None, frame: av.AudioFrame | None) -> Iterator[Floats]:
    """Yield the resampler's output for `frame`. None flushes the resampler."""
    if resampler is None:
        return
    for output_frame in resampler.resample(frame):
        yield np.asarray(output_frame.to_ndarray(), np.float32)


def regroup_into_blocks(parts: Iterator[Floats]) -> Iterator[Floats]:
    """Yield the samples of `parts` in blocks [channels, BLOCK_SAMPLES]. The last block may be shorter."""
    buffered_parts: list[Floats] = []
    buffered_sample_count = 0
    for part in parts:
        buffered_parts.append(part)
        buffered_sample_count += part.shape[1]
        while buffered_sample_count >= BLOCK_SAMPLES:
            samples = np.concatenate(buffered_parts, axis=1)
            buffered_parts = [samples[:, BLOCK_SAMPLES:]]
            buffered_sample_count -= BLOCK_SAMPLES
            yield samples[:, :BLOCK_SAMPLES]
    if buffered_sample_count:
        yield np.concatenate(buffered_parts, axis=1)
