"""Measures the accuracy, speed and memory of Minutary and of peer systems, side by side in one run.

A SET is a directory of NAME.flac, with references NAME.json in SegLST where there are any. A peer is a command that
takes OUTPUT_DIRECTORY AUDIO..., writes OUTPUT_DIRECTORY/NAME.json, and finally prints its speed in times real time,
excluding model loading.
"""

import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from reporting import create_argument_parser, print_table_header, print_table_row

from minutary_engine.audio.decoding import AudioFile
from minutary_training.scoring import ErrorCounts, score_seglst_files

ACCURACY_COLUMNS = ("cpWER", "Deleted", "Inserted", "Correct speaker count")
COST_COLUMNS = ("Speed", "With start-up", "Peak MB")
MAXRSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Trial:
    error_counts: ErrorCounts
    reported_speed: float
    wall_seconds: float
    peak_megabytes: float


def run_trial(command: list[str], audio_paths: list[Path]) -> Trial:
    with tempfile.TemporaryDirectory() as output_directory:
        start_time = time.perf_counter()
        with subprocess.Popen([*command, output_directory, *audio_paths], stdout=subprocess.PIPE, text=True) as process:
            output = process.stdout.read() if process.stdout else ""
            _, wait_status, resource_usage = os.wait4(process.pid, 0)
        wall_seconds = time.perf_counter() - start_time
        if wait_status != 0:
            sys.exit(f"{shlex.join(command)} failed.")
        error_counts = ErrorCounts()
        for audio_path in audio_paths:
            reference_path = audio_path.with_suffix(".json")
            if reference_path.exists():
                error_counts += score_seglst_files(reference_path, Path(output_directory, reference_path.name))
    peak_megabytes = resource_usage.ru_maxrss * MAXRSS_UNIT_BYTES / 1e6
    return Trial(error_counts, float(output.split()[-1]), wall_seconds, peak_megabytes)


def format_accuracy_cells(counts: ErrorCounts) -> list[str]:
    if counts.word_count == 0:
        return [""] * len(ACCURACY_COLUMNS)
    error_counts = (counts.error_count, counts.deletion_count, counts.insertion_count)
    rates = [f"{100 * count / counts.word_count:.1f}" for count in error_counts]
    return [*rates, f"{counts.speaker_count_match_count}/{counts.recording_count}"]


def format_cost_cells(trials: list[Trial], audio_seconds: float) -> list[str]:
    reported_speed = statistics.median(trial.reported_speed for trial in trials)
    wall_speed = audio_seconds / statistics.median(trial.wall_seconds for trial in trials)
    peak_megabytes = max(trial.peak_megabytes for trial in trials)
    return [f"{reported_speed:.1f}x", f"{wall_speed:.1f}x", f"{peak_megabytes:.0f}"]


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("set_directories", nargs="+", type=Path, metavar="SET")
    parser.add_argument("--peer", nargs=2, action="append", default=[], metavar=("NAME", "COMMAND"))
    parser.add_argument("--rounds", type=int, default=1, help="alternate the systems this often; speeds are medians")
    options = parser.parse_args()
    commands = {"Minutary": [sys.executable, str(Path(__file__).with_name("run_minutary.py"))]}
    commands |= {name: shlex.split(command) for name, command in options.peer}
    pooled_counts = dict.fromkeys(commands, ErrorCounts())
    print_table_header("Set", "System", *ACCURACY_COLUMNS, *COST_COLUMNS)
    for directory in options.set_directories:
        audio_paths = sorted(directory.glob("*.flac"))
        if not audio_paths:
            sys.exit(f"{directory} contains no FLAC files.")
        audio_seconds = sum(AudioFile(path).duration or 0 for path in audio_paths)
        trials_by_system = defaultdict(list)
        for _ in range(options.rounds):
            for name, command in commands.items():
                trials_by_system[name].append(run_trial(command, audio_paths))
        for name, trials in trials_by_system.items():
            counts = trials[0].error_counts
            pooled_counts[name] += counts
            cost_cells = format_cost_cells(trials, audio_seconds)
            print_table_row(directory.name, name, *format_accuracy_cells(counts), *cost_cells)
    for name, counts in pooled_counts.items():
        print_table_row("pooled", name, *format_accuracy_cells(counts), *[""] * len(COST_COLUMNS))


if __name__ == "__main__":
    main()
