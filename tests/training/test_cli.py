import json
import os
import shlex
import subprocess
import sys

import pytest

from minutary_app.jobs.importing import import_meeting
from minutary_training.seglst import read_seglst

# A peer for compare.py that writes empty transcripts, and reports 99 times real time.
EMPTY_PEER_SCRIPT = """
import pathlib, sys
for audio_path in sys.argv[2:]:
    pathlib.Path(sys.argv[1], pathlib.Path(audio_path).stem + ".json").write_text("[]")
print(99)
"""
GUARD_REPORT_SCRIPT = """
import importlib, os, sys
importlib.import_module(sys.argv[1])
print(sys.modules["kernels"], os.environ["USE_HUB_KERNELS"], "transformers" in sys.modules)
"""


def parse_markdown_table(text):
    header, _, *rows = ([cell.strip() for cell in line.split("|")] for line in text.splitlines())
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_importing_training_package_blocks_kernel_downloads_before_transformers():
    environment = {name: value for name, value in os.environ.items() if name != "USE_HUB_KERNELS"}
    command = [sys.executable, "-c", GUARD_REPORT_SCRIPT, "minutary_training"]
    assert subprocess.check_output(command, env=environment, text=True).split() == ["None", "NO", "False"]


def test_exported_meeting_can_be_prepared_and_evaluated(run_minutary, library, builtin_engine, voice_files, tmp_path):
    import_meeting(voice_files["John"], library, builtin_engine)
    export = run_minutary("export", 1, "--format", "json", "--with-audio", "--output-dir", tmp_path / "exported")
    assert export.returncode == 0, export.stderr
    preparation = run_minutary("prepare", tmp_path / "exported", tmp_path / "corpus", program="minutary-train")
    assert preparation.returncode == 0, preparation.stderr
    metrics = json.loads(run_minutary("evaluate", tmp_path / "corpus", program="minutary-train").stdout)
    assert metrics["cpWER"] == 0
    assert metrics["DER"] < 5


@pytest.mark.skipif(sys.platform == "win32", reason="compare.py measures memory with os.wait4, which is POSIX only")
def test_simulated_corpus_can_be_benchmarked(run_minutary, data_directory, tmp_path, pytestconfig):
    options = ["--split", "train", "--count", 1, "--people", 3, "--seconds", 20, "--style", "reading"]
    simulation = run_minutary("simulate", data_directory, tmp_path / "corpus", *options, program="minutary-train")
    assert simulation.returncode == 0, simulation.stderr
    [reference_path] = tmp_path.glob("corpus/*.json")
    assert len({segment["speaker"] for segment in read_seglst(reference_path)}) == 3

    script_path = pytestconfig.rootpath / "benchmarks" / "compare.py"
    peer_command = shlex.join([sys.executable, "-c", EMPTY_PEER_SCRIPT])
    table = subprocess.check_output(
        [sys.executable, script_path, tmp_path / "corpus", "--peer", "empty", peer_command], text=True
    )
    minutary_row, peer_row, *_ = parse_markdown_table(table)
    assert float(minutary_row["cpWER"]) < 8
    assert peer_row["System"] == "empty"
    assert peer_row["cpWER"] == "100.0"
    assert peer_row["Speed"] == "99.0x"
