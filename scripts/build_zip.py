"""Builds the plugin's ZIP, for Plugins > Manage and Install Plugins > Install from ZIP."""

from __future__ import annotations

import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FILES = ("__init__.py", "plugin.py", "metadata.txt", "LICENSE", "README.md")
FOLDERS = ("core", "results", "maps", "gis", "reports", "algorithms", "ui", "resources")
_SUFFIXES = (".py", ".svg", ".html", ".json", ".model3")


def shipped() -> list[Path]:
    inside = (path for folder in FOLDERS for path in (ROOT / folder).rglob("*"))
    return [ROOT / name for name in FILES] + sorted(p for p in inside if p.suffix in _SUFFIXES)


def build(target: Path) -> Path:
    target.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in shipped():
            archive.write(path, Path("teleconnect") / path.relative_to(ROOT))
    return target


if __name__ == "__main__":
    print(build(ROOT / "dist" / "teleconnect.zip"))
