"""Content that can be traced: every word, piece of audio, voice sample and embedding contains a unique token."""

import re
import sqlite3
from contextlib import closing

import numpy as np
import soundfile

from minutary_app.library.voice_samples import VoiceSample
from minutary_app.recording.wav_writer import open_wav_writer
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.audio.encoding import open_flac_writer
from minutary_engine.identification.voiceprint import Voiceprint
from minutary_engine.transcript import Segment, Transcript, Word

TOKEN_PATTERN = re.compile(rb"zq[a-p]{10}")
SLOT_SECONDS = 0.125  # A meeting is a sequence of slots, each with one word and one token in its audio.
SLOT_SAMPLES = int(SLOT_SECONDS * SAMPLE_RATE)
SLOT_COUNT = 6
BYTE_ORDERS_BY_SUFFIX = {".flac": ">i2", ".wav": "<i2"}  # FLAC stores noise uncompressed, in big-endian order.


def generate_token(rng):
    return "zq" + "".join(rng.choices("abcdefghijklmnop", k=10))


def format_word(token):
    """The search index stores only what distinguishes a word from the previous one, so the token comes last."""
    return f"{token[:1:-1]}{token}"


def get_slot_span(slot):
    return slot * SLOT_SECONDS, (slot + 1) * SLOT_SECONDS


def generate_noise(rng, token, sample_count, byte_order="<i2"):
    """Return 16-bit white noise, whose bytes have `token` in every 200."""
    content = b"".join(token.encode() + rng.randbytes(200 - len(token)) for _ in range(sample_count // 100))
    return np.frombuffer(content, byte_order).astype(np.int16)


def write_track(path, samples):
    open_writer = open_flac_writer if path.suffix == ".flac" else open_wav_writer
    with open_writer(path) as append_samples:
        append_samples(samples.astype(np.float32) / 32768)


def build_transcript(tokens_by_slot):
    """Return a transcript in which each half of the slots is one segment."""
    words_by_half = {}
    for slot, token in tokens_by_slot.items():
        words_by_half.setdefault(2 * slot // SLOT_COUNT, []).append(Word(format_word(token), *get_slot_span(slot)))
    segments = tuple(Segment("Speaker 1", tuple(words)) for words in words_by_half.values())
    return Transcript(segments, SLOT_COUNT * SLOT_SECONDS)


def build_voice_sample(rng, audio_token, embedding_token, source_spans=None):
    samples = generate_noise(rng, audio_token, 3000).astype(np.float64).clip(-32767)
    samples[-1] = 32767  # With this peak, normalization leaves the samples unchanged.
    embedding = np.frombuffer(embedding_token.encode() * 4, "<f4")
    return VoiceSample(samples, Voiceprint("a model", embedding, 1.0, 0), source_spans)


def find_tokens(content):
    return {token.decode() for token in TOKEN_PATTERN.findall(content)}


def scan_files(directory, excluded_directories=()):
    """Return the tokens in the raw bytes of all files."""
    paths = [path for path in directory.rglob("*") if path.is_file() and path.name != "reserve"]
    paths = [path for path in paths if not any(map(path.is_relative_to, excluded_directories))]
    return set().union(*(find_tokens(path.read_bytes()) for path in paths))


def read_content(directory):
    """Return the tokens in the rows and the decoded audio of a library or backup, and the samples by meeting title."""
    with closing(sqlite3.connect(directory / "library.sqlite")) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        tokens = set()
        query = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'search%'"
        for (table_name,) in connection.execute(query).fetchall():
            for row in connection.execute(f"SELECT * FROM {table_name}"):
                tokens |= find_tokens(b" ".join(cell if type(cell) is bytes else str(cell).encode() for cell in row))
        query = "SELECT title, file FROM meetings JOIN tracks ON meetings.id = meeting_id"
        paths_by_title = {title: directory / "audio" / name for title, name in connection.execute(query)}
    samples_by_title = {title: soundfile.read(path, dtype="int16")[0] for title, path in paths_by_title.items()}
    for title, samples in samples_by_title.items():
        tokens |= find_tokens(samples.astype(BYTE_ORDERS_BY_SUFFIX[paths_by_title[title].suffix]).tobytes())
    return tokens, samples_by_title
