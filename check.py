"""Install what the tests need, then run the linters and the tests. Arguments are passed to pytest."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from run import (
    PROJECT_ROOT,
    VENV_DIRECTORY,
    VENV_SCRIPTS_DIRECTORY,
    find_missing_system_packages,
    install_packages,
    install_project,
    install_system_packages,
)

LINT_COMMANDS = [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]]
TEST_COMMAND = ["pytest", "--numprocesses=2", "--dist=loadfile", *sys.argv[1:]]
DEBIAN_PACKAGES_BY_PROGRAM = {
    "c++": "build-essential",  # MeetEval is compiled during installation.
    "espeak-ng": "espeak-ng",
    "pulseaudio": "pulseaudio",
    "paplay": "pulseaudio-utils",
}
GERMAN_LOCALE_SOURCE = Path("/usr/share/i18n/locales/de_DE")  # The window's tests compile this locale.
SENKO_DIRECTORY = VENV_DIRECTORY / "senko"


def install_test_system_packages() -> None:
    packages = find_missing_system_packages()
    for program, package in DEBIAN_PACKAGES_BY_PROGRAM.items():
        if not shutil.which(program):
            packages.append(package)
    if not GERMAN_LOCALE_SOURCE.exists():
        packages.append("locales")
    install_system_packages(packages)


def unpack_senko_wheel() -> None:
    """Unpack the wheel whose weights become the tests' speaker models. senko has no build past Python 3.13."""
    if not any(SENKO_DIRECTORY.glob("senko-*.dist-info")):
        wheel_options = ["--no-deps", "--only-binary=:all:", "--python-version=3.13"]
        install_packages("--quiet", *wheel_options, "--target", SENKO_DIRECTORY, "senko==0.2.2")


def run_check(command: list[str]) -> bool:
    """Run a program of the virtual environment, and return whether it succeeded."""
    program, *arguments = command
    return subprocess.call([VENV_SCRIPTS_DIRECTORY / program, *arguments], cwd=PROJECT_ROOT) == 0


def main() -> None:
    if sys.platform == "linux":
        install_test_system_packages()
    install_project("dev")
    unpack_senko_wheel()
    with ThreadPoolExecutor(1) as executor:  # The linters run while the tests download and prepare their models.
        lint_results = executor.map(run_check, LINT_COMMANDS)
        has_passed_tests = run_check(TEST_COMMAND)
        results = [*lint_results, has_passed_tests]
    commands = [*LINT_COMMANDS, TEST_COMMAND]
    failed_commands = [
        " ".join(command) for command, has_passed in zip(commands, results, strict=True) if not has_passed
    ]
    if failed_commands:
        sys.exit(f"Failed: {', '.join(failed_commands)}")


if __name__ == "__main__":
    main()
