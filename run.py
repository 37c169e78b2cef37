"""Install Minutary into `.venv` if necessary, then run it: python3 run.py transcribe meeting.m4a

This script runs on the user's own Python. uv finds or fetches the interpreter that `.python-version` names.
"""

import ctypes.util
import hashlib
import importlib.util
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

PROJECT_ROOT = Path(__file__).resolve().parent
SCRIPTS_DIRECTORY_NAME = "Scripts" if os.name == "nt" else "bin"
VENV_DIRECTORY = PROJECT_ROOT / ".venv"
VENV_SCRIPTS_DIRECTORY = VENV_DIRECTORY / SCRIPTS_DIRECTORY_NAME
UV_VENV_DIRECTORY = PROJECT_ROOT / ".uv"
DEBIAN_PACKAGES_BY_LIBRARY = {
    "portaudio": "libportaudio2",
    "pulse": "libpulse0",
    "EGL": "libegl1",
    "GL": "libgl1",
    "dbus-1": "libdbus-1-3",
    "fontconfig": "libfontconfig1",
    "glib-2.0": "libglib2.0-0",
    "xkbcommon-x11": "libxkbcommon-x11-0",
    "xcb-cursor": "libxcb-cursor0",
    "xcb-icccm": "libxcb-icccm4",
    "xcb-keysyms": "libxcb-keysyms1",
    "xcb-shape": "libxcb-shape0",
}
DEBIAN_PACKAGES_BY_FILE_PATTERN = {
    "lib*/**/libasound_module_pcm_pulse.so": "libasound2-plugins",
    "share/fonts/**/*CJK*": "fonts-noto-cjk",
}


def run_setup_command(*arguments: str | Path) -> None:
    """Run a command and exit if it fails. Its output goes to stderr, because stdout is for transcripts."""
    command = [str(argument) for argument in arguments]
    if subprocess.call(command, stdout=sys.stderr, cwd=PROJECT_ROOT) != 0:
        sys.exit(f"The set-up stopped at: {' '.join(command)}")


def install_system_packages(packages: Sequence[str]) -> None:
    """Install Debian `packages` with apt-get, or list them on a system without it."""
    if not packages:
        return
    if not shutil.which("apt-get"):
        names = " ".join(packages)
        print(f"If anything fails, install your system's equivalents of Debian's {names}.", file=sys.stderr)
        return
    apt_get = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get"]
    if os.geteuid() != 0:
        apt_get.insert(0, "sudo")
    run_setup_command(*apt_get, "update", "-qq")
    run_setup_command(*apt_get, "install", "-y", "-qq", "--no-install-recommends", *packages)


def find_missing_system_packages() -> list[str]:
    """Return the Debian packages that the window and the recorder need and this system lacks."""
    if sys.platform != "linux":
        return []
    missing_packages = []
    for library, package in DEBIAN_PACKAGES_BY_LIBRARY.items():
        if not ctypes.util.find_library(library):
            missing_packages.append(package)
    for pattern, package in DEBIAN_PACKAGES_BY_FILE_PATTERN.items():
        if not any(Path("/usr").glob(pattern)):
            missing_packages.append(package)
    return missing_packages


def find_or_install_uv() -> str | Path:
    """Return uv from the PATH, or else install it into a virtual environment of its own."""
    scripts_directory = UV_VENV_DIRECTORY / SCRIPTS_DIRECTORY_NAME
    if uv := shutil.which("uv") or shutil.which("uv", path=scripts_directory):
        return uv
    if not importlib.util.find_spec("ensurepip"):
        install_system_packages(["python3-venv"])
    run_setup_command(sys.executable, "-m", "venv", "--clear", UV_VENV_DIRECTORY)
    run_setup_command(scripts_directory / "python", "-m", "pip", "install", "--quiet", "uv")
    return scripts_directory / "uv"


def install_packages(*arguments: str | Path) -> None:
    """Run `uv pip install` with `arguments` in the project's virtual environment."""
    run_setup_command(find_or_install_uv(), "pip", "install", "--python", VENV_DIRECTORY, *arguments)


def is_stamp_current(stamp_path: Path, expected: str) -> bool:
    return stamp_path.exists() and stamp_path.read_text() == expected


def install_project(extra: str = "") -> None:
    """Install the project with `extra`. Until pyproject.toml or .python-version changes, this is an offline no-op."""
    python_version = (PROJECT_ROOT / ".python-version").read_text().strip()
    version_stamp = VENV_DIRECTORY / "python-version"
    # A link to an interpreter that was since removed does not count as an executable.
    has_interpreter = shutil.which("python", path=VENV_SCRIPTS_DIRECTORY) is not None
    if not (has_interpreter and is_stamp_current(version_stamp, python_version)):
        run_setup_command(find_or_install_uv(), "venv", "--clear", "--seed", "--python", python_version, VENV_DIRECTORY)
        version_stamp.write_text(python_version)

    project_hash = hashlib.sha256(bytes(PROJECT_ROOT) + (PROJECT_ROOT / "pyproject.toml").read_bytes()).hexdigest()
    install_stamp = VENV_DIRECTORY / f"installed-{extra or 'base'}"
    dev_stamp = VENV_DIRECTORY / "installed-dev"  # The dev extra includes every other.
    if is_stamp_current(install_stamp, project_hash) or is_stamp_current(dev_stamp, project_hash):
        return
    print("Installing Minutary's packages. This happens once.", file=sys.stderr)
    install_system_packages(find_missing_system_packages())
    install_packages("--quiet", "--editable", f".[{extra}]" if extra else ".")
    install_stamp.write_text(project_hash)


def run_child_process(command: Sequence[str]) -> NoReturn:
    """Run `command` and exit with its status, leaving Ctrl-C to the child.

    The console sends Ctrl-C to both processes. On KeyboardInterrupt, `subprocess.call` would kill the child, which
    may still have a recording to transcribe. A handler is used, because children can inherit SIG_IGN.
    """
    signal.signal(signal.SIGINT, lambda signal_number, frame: None)
    sys.exit(subprocess.call(command))


def main() -> None:
    install_project()
    command = [str(VENV_SCRIPTS_DIRECTORY / "python"), "-P", "-m", "minutary_app", *sys.argv[1:]]
    if os.name == "nt":  # There, exec returns to the prompt while the new process still runs.
        run_child_process(command)
    os.execv(command[0], command)


if __name__ == "__main__":
    main()
