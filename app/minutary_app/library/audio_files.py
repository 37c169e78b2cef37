"""Verifies the library's audio files, and silences passages in them. They are 16-bit mono, in FLAC or WAV."""

import wave
from contextlib import suppress
from math import ceil, floor
from pathlib import Path
from typing import TYPE_CHECKING

from minutary_app.files import replace_durably
from minutary_app.library.inventory import DRAFT_SUFFIX
from minutary_app.library.passages import Passage
from minutary_engine.durability import sync_file

if TYPE_CHECKING:  # PyAV and NumPy would slow the start of simple commands.
    import av

SAMPLE_BYTES = 2
BLOCK_SAMPLES = 1 << 20
# The FLAC format is specified in RFC 9639. These offsets are in the file, whose first block is STREAMINFO.
FLAC_FRAME_SIZE_FIELDS = slice(12, 18)
FLAC_MD5_FIELD = slice(26, 42)
FLAC_SILENT_SUBFRAME = bytes(1 + SAMPLE_BYTES)  # CONSTANT, with the value 0.
FLAC_VERBATIM_SUBFRAME_HEADER = b"\x02"
FLAC_CRC16_POLYNOMIAL = 0x18005


def count_intact_samples(path: Path) -> int | None:
    """Return the file's length, or None if it is missing, truncated or fails its checksums."""
    import soundfile

    with suppress(soundfile.LibsndfileError, wave.Error, EOFError, FileNotFoundError), path.open("rb") as file:
        if path.suffix == ".wav":  # libsndfile would report the truncated length.
            with wave.open(file) as wav_file:
                sample_count = wav_file.getnframes()
                return sample_count if file.tell() + sample_count * SAMPLE_BYTES <= path.stat().st_size else None
        with soundfile.SoundFile(path) as sound_file:
            sample_count = 0
            while block_length := len(sound_file.read(BLOCK_SAMPLES, "int16")):
                sample_count += block_length
            return sample_count if sample_count == sound_file.frames else None
    return None


def silence_passage(path: Path, passage: Passage) -> None:
    """Set the samples of `passage` to zero, durably. A file in which they cannot be located is deleted."""
    import av

    draft_path = path.with_suffix(DRAFT_SUFFIX)
    try:
        if path.suffix == ".wav":
            _silence_wav(path, passage)
        else:
            _write_silenced_flac(path, draft_path, passage)
            replace_durably(draft_path, path)
    except av.InvalidDataError, wave.Error, EOFError:
        path.unlink()
    finally:
        draft_path.unlink(missing_ok=True)


def _convert_to_sample_range(passage: Passage, sample_rate: int) -> tuple[int, int]:
    start, end = passage
    return floor(start * sample_rate), ceil(end * sample_rate)


def _silence_wav(path: Path, passage: Passage) -> None:
    with path.open("r+b") as file:
        with wave.open(file, "rb") as wav_file:
            start, end = _convert_to_sample_range(passage, wav_file.getframerate())
        data_offset = file.tell()
        end_offset = min(data_offset + end * SAMPLE_BYTES, path.stat().st_size)
        for offset in range(data_offset + start * SAMPLE_BYTES, end_offset, BLOCK_SAMPLES):
            file.seek(offset)
            file.write(bytes(min(BLOCK_SAMPLES, end_offset - offset)))
        sync_file(file)


def _write_silenced_flac(source_path: Path, target_path: Path, passage: Passage) -> None:
    """Copy the frames outside `passage` without decoding them, which is fast and preserves a damaged file."""
    import av

    target_path.touch(0o600)
    with source_path.open("rb") as source, av.open(source, "r", "flac") as container, target_path.open("wb") as target:
        stream = container.streams.audio[0]
        start, end = _convert_to_sample_range(passage, stream.cctx.sample_rate)
        packets = (packet for packet in container.demux(stream) if packet.size and packet.pts is not None)
        packet = next(packets, None)
        if packet is None:
            raise EOFError
        target.write(_read_flac_metadata(source_path, packet.pos or 0))
        while packet is not None:
            next_packet = next(packets, None)
            first_index = packet.pts or 0
            # A packet can include the damaged frames after it, so it extends to the next one.
            is_affected = first_index < end and (next_packet is None or start < (next_packet.pts or 0))
            target.write(_silence_frame(packet, start - first_index, end - first_index) if is_affected else packet)
            packet = next_packet
        sync_file(target)


def _read_flac_metadata(path: Path, byte_count: int) -> bytearray:
    """Return what precedes the first frame, with zero, which means unknown, in the fields that silencing outdates."""
    with path.open("rb") as file:
        metadata = bytearray(file.read(byte_count))
    for field in (FLAC_FRAME_SIZE_FIELDS, FLAC_MD5_FIELD):
        metadata[field] = bytes(field.stop - field.start)
    return metadata


def _silence_frame(packet: av.Packet[av.AudioStream], start: int, end: int) -> bytes:
    """Return the frame with zeros from sample `start` to `end`, which may lie outside it."""
    import av

    subframe = FLAC_SILENT_SUBFRAME
    if start > 0 or end < (packet.duration or 0):
        with suppress(av.InvalidDataError):
            for frame in packet.decode()[:1]:
                samples = frame.to_ndarray()[0].astype(">i2")
                samples[max(start, 0) : end] = 0
                subframe = FLAC_VERBATIM_SUBFRAME_HEADER + samples.tobytes()
    content = _extract_frame_header(bytes(packet)) + subframe
    return content + _compute_crc16(content).to_bytes(2)


def _extract_frame_header(frame: bytes) -> bytes:
    """The header has 4 fixed bytes, a number coded like UTF-8, up to two optional fields, and a CRC-8."""
    number_length = max(8 - (frame[4] ^ 0xFF).bit_length(), 1)
    block_size_length = {6: 1, 7: 2}.get(frame[2] >> 4, 0)
    sample_rate_length = {12: 1, 13: 2, 14: 2}.get(frame[2] & 0x0F, 0)
    return frame[: 4 + number_length + block_size_length + sample_rate_length + 1]


def _compute_crc16(content: bytes) -> int:
    crc = 0
    for byte in content:
        crc ^= byte << 8
        for _ in range(8):
            crc = (crc << 1) ^ FLAC_CRC16_POLYNOMIAL if crc & 0x8000 else crc << 1
    return crc
