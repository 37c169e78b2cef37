"""Build this system's installer into dist/, from a fresh base install: python3 installers/build.py"""

import os
import platform
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

INSTALLERS_DIRECTORY = Path(__file__).resolve().parent
PROJECT_ROOT = INSTALLERS_DIRECTORY.parent
BUILD_DIRECTORY = PROJECT_ROOT / "build"
DIST_DIRECTORY = PROJECT_ROOT / "dist"
BUNDLE_DIRECTORY = BUILD_DIRECTORY / "frozen"
VERSION = runpy.run_path(str(PROJECT_ROOT / "engine/minutary_engine/__init__.py"))["__version__"]
DEBIAN_CONTROL_TEMPLATE = """Package: minutary
Version: {version}
Architecture: {architecture}
Maintainer: The Minutary authors
Section: sound
Installed-Size: {size_kilobytes}
Depends: libc6 (>= {libc}), libstdc++6, libasound2-plugins, libegl1, libfontconfig1, libgl1, libportaudio2, libpulse0
Recommends: fonts-noto-cjk
Description: A meeting transcriber that keeps everything on your machine
"""


def run_command(*arguments: str | Path) -> None:
    subprocess.run([str(argument) for argument in arguments], check=True, cwd=PROJECT_ROOT)


def build_bundle() -> None:
    """Install the project into a new virtual environment, and bundle that with PyInstaller."""
    uv = runpy.run_path(str(PROJECT_ROOT / "run.py"))["find_or_install_uv"]()
    venv_directory = BUILD_DIRECTORY / "venv"
    python = venv_directory / ("Scripts" if os.name == "nt" else "bin") / "python"
    run_command(uv, "venv", venv_directory)  # uv reads .python-version.
    run_command(uv, "pip", "install", "--quiet", "--python", venv_directory, PROJECT_ROOT)
    run_command(python, INSTALLERS_DIRECTORY / "notices.py", BUILD_DIRECTORY)
    build_tools = ["pyinstaller"] if sys.platform == "linux" else ["pyinstaller", "pillow"]  # Pillow converts the icon.
    run_command(uv, "pip", "install", "--quiet", "--python", venv_directory, *build_tools)
    output_options = ["--distpath", str(BUNDLE_DIRECTORY), "--workpath", str(BUILD_DIRECTORY / "work")]
    run_command(python, "-m", "PyInstaller", *output_options, INSTALLERS_DIRECTORY / "minutary.spec")


def build_debian_package() -> None:
    package_root = BUILD_DIRECTORY / "package"
    shutil.copytree(BUNDLE_DIRECTORY / "minutary", package_root / "opt/minutary", symlinks=True)
    target_directories = {
        INSTALLERS_DIRECTORY / "minutary.desktop": "usr/share/applications",
        PROJECT_ROOT / "assets/minutary_assets/minutary.svg": "usr/share/icons/hicolor/scalable/apps",
        BUILD_DIRECTORY / "LICENSES.txt": "usr/share/doc/minutary",
    }
    for source_path, directory in target_directories.items():
        (package_root / directory).mkdir(parents=True)
        shutil.copy(source_path, package_root / directory)
    (package_root / "usr/bin").mkdir()
    (package_root / "usr/bin/minutary").symlink_to("/opt/minutary/minutary")
    control_text = DEBIAN_CONTROL_TEMPLATE.format(
        version=VERSION,
        architecture=subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip(),
        size_kilobytes=sum(path.lstat().st_size for path in package_root.rglob("*")) // 1024,
        libc=platform.libc_ver()[1],
    )
    (package_root / "DEBIAN").mkdir()
    (package_root / "DEBIAN/control").write_text(control_text)
    run_command("chmod", "-R", "a+rX", package_root)
    run_command("dpkg-deb", "--root-owner-group", "-Zzstd", "-z9", "--build", package_root, DIST_DIRECTORY)


def build_windows_installer() -> None:
    compiler = shutil.which("iscc") or Path(os.environ["PROGRAMFILES(X86)"], "Inno Setup 6", "ISCC.exe")
    run_command(compiler, f"/DVersion={VERSION}", INSTALLERS_DIRECTORY / "minutary.iss")


def build_macos_disk_image() -> None:
    shutil.rmtree(BUNDLE_DIRECTORY / "minutary")  # The .app beside it has the same files.
    (BUNDLE_DIRECTORY / "Applications").symlink_to("/Applications")
    image_path = DIST_DIRECTORY / f"minutary-{VERSION}.dmg"
    run_command("hdiutil", "create", "-volname", "Minutary", "-srcfolder", BUNDLE_DIRECTORY, "-ov", image_path)


def main() -> None:
    shutil.rmtree(BUILD_DIRECTORY, ignore_errors=True)
    DIST_DIRECTORY.mkdir(exist_ok=True)
    build_bundle()
    builders = {"linux": build_debian_package, "win32": build_windows_installer, "darwin": build_macos_disk_image}
    builders[sys.platform]()


if __name__ == "__main__":
    main()
