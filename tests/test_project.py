"""The wheel, and the examples in the docs."""

import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from minutary_engine.audio.decoding import read
from support.audio import write_media_file

PROJECT_ROOT = Path(__file__).parents[1]


def extract_code_blocks(page_name, language):
    text = (PROJECT_ROOT / "docs" / page_name).read_text("utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def test_wheel_contains_every_source_file(tmp_path):
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(command, cwd=PROJECT_ROOT, check=True)
    [wheel_path] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel_path) as wheel:
        wheel_names = set(wheel.namelist())
    for source_root in (PROJECT_ROOT / name for name in ("app", "assets", "engine", "training")):
        paths = [path for path in source_root.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
        assert {path.relative_to(source_root).as_posix() for path in paths} <= wheel_names


def test_python_api_examples_run(voice_files, model_cache_environment, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(voice_files["meeting"], "meeting.flac")
    shutil.copy(voice_files["John"], "john.wav")
    exec("\n".join(extract_code_blocks("python.md", "python")), {})
    output = capsys.readouterr().out
    assert "John: I have looked" in output
    assert "Speaker 3" in output


def test_command_line_examples_run(run_minutary, voice_files, tmp_path):
    shutil.copy(voice_files["John"], tmp_path / "john.wav")
    write_media_file(tmp_path / "meeting.m4a", "aac", [read(voice_files["meeting"])])
    [example] = extract_code_blocks("command-line.md", "sh")
    processes = [run_minutary(*shlex.split(line)[1:], cwd=tmp_path, input="") for line in example.splitlines()]
    assert [process.stderr for process in processes if process.returncode != 0] == []
    assert "John Park: I have looked" in processes[1].stdout
    assert "Lisa: Good morning" in processes[3].stdout
    assert (tmp_path / "minutes" / "meeting minutes.docx").exists()
