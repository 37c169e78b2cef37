"""The PyInstaller recipe for every system. `build.py` runs it after writing the icon and the licenses into build/."""

import sys
from importlib.metadata import version
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, collect_submodules, copy_metadata

INSTALLERS_DIRECTORY = Path(SPECPATH)
BUILD_DIRECTORY = INSTALLERS_DIRECTORY.parent / "build"
# Audio must go through the system's own libraries, which know its plug-ins and its sound server.
SYSTEM_LIBRARY_PREFIXES = (
    "libasound.so",
    "libportaudio.so",
    "libpulse",
    "libjack.so",
    "libstdc++.so",
    "libgcc_s.so",
    "libfontconfig.so",
)
UNUSED_LIBRARY_PREFIXES = (
    "libQt6Qml",
    "libQt6Quick",
    "libQt6Pdf",
    "libQt6VirtualKeyboard",
    "libqpdf",
    "libqtvirtualkeyboard",
)
IS_MACOS = sys.platform == "darwin"

analysis = Analysis(
    [INSTALLERS_DIRECTORY / "launch.py"],
    # Export writers and migrations are imported by name, and the HTTP client imports socksio only for a SOCKS proxy.
    hiddenimports=[*collect_submodules("minutary_app"), "socksio"],
    # catap loads catap/native/*.dylib through ctypes, by a computed path that the analysis cannot see.
    binaries=collect_dynamic_libs("catap") if IS_MACOS else [],
    datas=[
        *collect_data_files("minutary_assets", excludes=["joint"]),
        *collect_data_files("minutary_engine", include_py_files=True),  # Model versions are hashes of this source.
        *collect_data_files("minutary_app.library.migrations", include_py_files=True),
        *collect_data_files("opencc", excludes=["clib/bin", "clib/lib*", "clib/include"]),
        *collect_data_files("py3langid"),
        *collect_data_files("wordfreq", includes=["data/small_*"]),
        *([] if IS_MACOS else collect_data_files("soundcard")),
        *copy_metadata("minutary", recursive=True),  # `minutary doctor` reports the libraries' versions.
        (BUILD_DIRECTORY / "LICENSES.txt", "."),
    ],
    excludes=[
        "minutary_engine.backends.speech_llm.transcriber",
        "minutary_training",
        "tkinter",
        "torch",
        "transformers",
    ],
)
excluded_prefixes = SYSTEM_LIBRARY_PREFIXES + UNUSED_LIBRARY_PREFIXES
for entries in (analysis.binaries, analysis.datas):
    entries[:] = [entry for entry in entries if not Path(entry[0]).name.startswith(excluded_prefixes)]

archive = PYZ(analysis.pure)
icon_path = None if sys.platform == "linux" else BUILD_DIRECTORY / "minutary.png"


def create_executable(name, has_console):
    return EXE(
        archive,
        analysis.scripts,
        exclude_binaries=True,
        name=name,
        console=has_console,
        icon=icon_path,
        entitlements_file=str(INSTALLERS_DIRECTORY / "entitlements.plist") if IS_MACOS else None,
    )


executables = [create_executable("minutary", has_console=not IS_MACOS)]
if sys.platform == "win32":  # The Start menu needs a second executable, without a console.
    executables.append(create_executable("minutaryw", has_console=False))
collection = COLLECT(*executables, analysis.binaries, analysis.datas, name="minutary")

if IS_MACOS:
    BUNDLE(
        collection,
        name="Minutary.app",
        icon=str(icon_path),
        bundle_identifier="org.minutary.Minutary",
        version=version("minutary"),
        info_plist={
            "LSMinimumSystemVersion": "14.2",
            "NSMicrophoneUsageDescription": "Minutary records your side of a meeting. It stays on this Mac.",
            "NSAudioCaptureUsageDescription": "Minutary records the other side of a call. It stays on this Mac.",
        },
    )
