"""Write the icon as a PNG, and the licenses and credits of everything installed: notices.py OUTPUT_DIRECTORY"""

import re
import sys
from importlib.metadata import Distribution, distributions
from pathlib import Path

from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from minutary_assets import ASSETS_DIRECTORY

PROJECT_ROOT = Path(__file__).parents[1]
PROJECT_NOTICE_NAMES = ("LICENSE", "docs/models.md", "installers/NOTICE")
LICENSE_FILE_PATTERN = re.compile(r"(LICEN[CS]E|COPYING|NOTICE|ThirdParty)(?!.*\.pyc?$)")
ICON_SIZE_PIXELS = 1024


def collect_licenses() -> str:
    sections = [(PROJECT_ROOT / name).read_text("utf-8") for name in PROJECT_NOTICE_NAMES]
    for package in sorted(distributions(), key=lambda package: package.name.lower()):
        sections.append(format_package_notice(package))
    return f"\n\n{'=' * 80}\n".join(sections)


def format_package_notice(package: Distribution) -> str:
    metadata = package.metadata
    lines = [f"{package.name} {package.version}"]
    lines += metadata.get_all("License-Expression") or metadata.get_all("License") or []
    lines += metadata.get_all("Project-URL", [])
    lines.append("")
    for file in package.files or []:
        if LICENSE_FILE_PATTERN.match(file.name):
            lines.append(file.read_binary().decode(errors="replace"))
    return "\n".join(lines)


def render_icon(output_path: Path) -> None:
    image = QImage(ICON_SIZE_PIXELS, ICON_SIZE_PIXELS, QImage.Format.Format_ARGB32)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(ASSETS_DIRECTORY / "minutary.svg")).render(painter)
    image.save(str(output_path))


if __name__ == "__main__":
    Path(sys.argv[1], "LICENSES.txt").write_text(collect_licenses(), "utf-8")
    render_icon(Path(sys.argv[1], "minutary.png"))
