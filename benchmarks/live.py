"""Measures the latency of live captions, and the wait for the transcript after Stop.

AUDIO is written to the recorder's files in real time, as the system audio of a call whose microphone picks up its echo.
A device's own latency, about 0.1 s, is not included.
"""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from reporting import create_argument_parser

from minutary_app.jobs.definitions import TranscribeLiveJob
from minutary_app.jobs.protocol import SegmentUpdate
from minutary_app.jobs.worker import WorkerProcess
from minutary_app.library.meetings import Library
from minutary_app.library.records import Request
from minutary_app.recording.wav_writer import open_wav_writer
from minutary_engine.arrays import Floats
from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.audio.decoding import read
from minutary_engine.pipeline import Engine
from minutary_engine.tracks.layout import TrackLayout
from minutary_engine.transcript import Seconds, Transcript
from minutary_training.corpora.recordings import read_reference
from minutary_training.scoring import score_cpwer

BLOCK_SAMPLES = SAMPLE_RATE // 10
ECHO_GAIN = 0.3
ECHO_DELAY_SAMPLES = 600
MICROPHONE_NOISE_RMS = 1e-4
TARGET_LATENCY_SECONDS = 3
CALL_LAYOUT = TrackLayout((None, None), call=True)


class CaptionUpdate(NamedTuple):
    clock_time: float  # of time.monotonic()
    captioned_seconds: Seconds  # the end of its latest segment


@dataclass(frozen=True)
class LiveResult:
    transcript: Transcript
    updates: list[CaptionUpdate]
    clock_origin: float  # the clock time that corresponds to the start of the recording
    wait_after_stop_seconds: Seconds


def simulate_call_tracks(samples: Floats) -> Floats:
    """Return [2, samples]: a microphone that has only the echo of `samples`, and the system audio."""
    noise = np.random.default_rng(0).normal(0, MICROPHONE_NOISE_RMS, len(samples))
    return np.stack([ECHO_GAIN * np.roll(samples, ECHO_DELAY_SAMPLES) + noise, samples])


def record_in_real_time(library: Library, earlier_tracks: Floats, tracks: Floats) -> LiveResult:
    """Write `earlier_tracks` at once and then `tracks` in real time, while a worker process transcribes them."""
    updates: list[CaptionUpdate] = []

    def record_update(update: SegmentUpdate) -> None:
        segments = [*update.final_segments, *update.partial_segments]
        updates.append(CaptionUpdate(time.monotonic(), max((segment.end for segment in segments), default=0)))

    with ThreadPoolExecutor(1) as pool, ExitStack() as open_files:
        track_paths = [open_files.enter_context(library.tracks.create_track(".wav")) for _ in tracks]
        writers = [open_files.enter_context(open_wav_writer(path)) for path in track_paths]

        def write_block(block: Floats) -> None:
            for write_samples, samples in zip(writers, block, strict=True):
                write_samples(samples)

        with library.queue.record_meeting("Live", track_paths, CALL_LAYOUT, Request()) as meeting_id:
            write_block(earlier_tracks)
            worker = WorkerProcess(library.home)
            job = pool.submit(worker.run_job, TranscribeLiveJob(meeting_id), on_event=record_update)
            while not updates and not job.done():  # the models are loading
                time.sleep(0.1)
            start_time = time.monotonic()
            for start in range(0, tracks.shape[1], BLOCK_SAMPLES):
                end = start + BLOCK_SAMPLES
                time.sleep(max(start_time + end / SAMPLE_RATE - time.monotonic(), 0))
                write_block(tracks[:, start:end])
        stop_time = time.monotonic()
        job.result()
        wait_seconds = time.monotonic() - stop_time
    clock_origin = start_time - earlier_tracks.shape[1] / SAMPLE_RATE
    return LiveResult(library.transcript(meeting_id), updates, clock_origin, wait_seconds)


def compute_word_latencies(result: LiveResult, earlier_seconds: Seconds) -> list[Seconds]:
    """Return the time from each word's end to the first caption that covers it, for the words fed in real time."""
    latest_midpoint = result.transcript.duration - TARGET_LATENCY_SECONDS
    latencies = []
    for segment in result.transcript.segments:
        for word in segment.words:
            if earlier_seconds < word.midpoint < latest_midpoint:
                times = (update.clock_time for update in result.updates if update.captioned_seconds > word.midpoint)
                latencies.append(next(times, np.inf) - result.clock_origin - word.end)
    return latencies


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("audio_path", type=Path, metavar="AUDIO")
    parser.add_argument("--before", type=float, default=0, metavar="MINUTES", help="start with this much recorded")
    options = parser.parse_args()
    tracks = simulate_call_tracks(read(options.audio_path))
    earlier_seconds = int(options.before * 60 + 1)
    earlier_tracks: Floats = np.zeros((len(tracks), earlier_seconds * SAMPLE_RATE))
    if options.before:
        earlier_tracks = np.resize(tracks.T, earlier_tracks.T.shape).T  # the same audio, looped
    with tempfile.TemporaryDirectory() as library_home:
        result = record_in_real_time(Library(library_home), earlier_tracks, tracks)
    latencies = compute_word_latencies(result, earlier_seconds)
    timely_fraction = np.mean(np.less(latencies, TARGET_LATENCY_SECONDS))
    print(f"{timely_fraction:.1%} of words within {TARGET_LATENCY_SECONDS} s; median {np.median(latencies):.1f} s")
    minutes = result.transcript.duration / 60
    print(f"The transcript of {minutes:.0f} minutes was ready {result.wait_after_stop_seconds:.1f} s after Stop")
    if not options.before:
        reference = read_reference(options.audio_path)
        live_counts = score_cpwer(reference, result.transcript.to_seglst(""))
        imported_counts = score_cpwer(reference, Engine().transcribe(options.audio_path).to_seglst(""))
        print(f"cpWER live {live_counts.error_percent:.1f}, imported {imported_counts.error_percent:.1f}")


if __name__ == "__main__":
    main()
