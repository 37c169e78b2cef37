"""Checks of versions, execution providers and audio devices."""

import multiprocessing
import platform
import sqlite3
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version

from minutary_app.diagnostics.findings import Finding, Severity
from minutary_app.settings import Settings
from minutary_engine import __version__

PROBE_TIMEOUT_SECONDS = 30
REPORTED_PACKAGES = (
    "onnxruntime",
    "onnxruntime-gpu",
    "ctranslate2",
    "numpy",
    "av",
    "PySide6-Essentials",
    "huggingface_hub",
    "sounddevice",
    "soundcard",
    "catap",
    "torch",
    "transformers",
)
# For each setting that names a device: its label, and what fails without any such device.
DEVICE_SETTINGS = {
    "microphone": ("Microphones", "your voice cannot be recorded"),
    "computer_sound": ("Outputs to record", "a call's other side cannot be recorded"),
    "playback": ("Outputs to play on", "meetings cannot be played"),
}


def check_versions() -> list[Finding]:
    findings = [
        Finding(f"Minutary {__version__}"),
        Finding(f"Python {platform.python_version()} on {platform.platform()}"),
        Finding(f"SQLite {sqlite3.sqlite_version}"),
    ]
    for package in REPORTED_PACKAGES:
        with suppress(PackageNotFoundError):  # Some are optional, or for one platform.
            findings.append(Finding(f"{package} {version(package)}"))
    return findings


def check_execution_providers() -> list[Finding]:
    try:
        providers = _call_in_subprocess(_list_execution_providers)
    except Exception as error:
        remedy = "Install Minutary again. On Windows, also install Microsoft's Visual C++ Redistributable."
        return [Finding(f"ONNX Runtime does not start ({_describe_error(error)}).", Severity.ERROR, remedy)]
    return [Finding(provider) for provider in providers]


def check_audio_devices(settings: Settings) -> list[Finding]:
    try:
        names_by_setting = _call_in_subprocess(_list_audio_devices)
    except Exception as error:
        remedy = "Restart the sound server, or the computer."
        return [Finding(f"The devices cannot be listed ({_describe_error(error)}).", Severity.WARNING, remedy)]
    if platform.system() == "Darwin":  # There, the recorder taps all processes instead of one output.
        names_by_setting["computer_sound"] = ["all applications"]
    findings = []
    for setting, (label, consequence) in DEVICE_SETTINGS.items():
        names = names_by_setting[setting]
        chosen_name = getattr(settings, setting)
        if names:
            findings.append(Finding(f"{label}: {'; '.join(names)}"))
        elif chosen_name != "none":
            remedy = "Connect a device. On Linux, check that PulseAudio or PipeWire is running."
            findings.append(Finding(f"{label}: none, so {consequence}.", Severity.WARNING, remedy))
        if chosen_name not in ("", "none", *names):
            remedy = "Connect it, or choose another in Settings."
            findings.append(Finding(f'The chosen device "{chosen_name}" is absent.', Severity.WARNING, remedy))
    return findings


def _call_in_subprocess[Result](function: Callable[[], Result]) -> Result:
    """Call `function` in a new process, because a native library can hang or crash as it loads."""
    executor = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    try:
        return executor.submit(function).result(PROBE_TIMEOUT_SECONDS)
    finally:
        executor.kill_workers()


def _list_execution_providers() -> list[str]:
    from minutary_engine.models.runtime import list_execution_providers

    return list_execution_providers()


def _list_audio_devices() -> dict[str, list[str]]:
    from minutary_app.recording.devices import list_devices

    return list_devices()


def _describe_error(error: Exception) -> str:
    return str(error).rstrip(".") or type(error).__name__
