"""Builds the plugin's ZIP, for Plugins > Manage and Install Plugins > Install from ZIP."""

from __future__ import annotations

import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FILES = ("__init__.py", "plugin.py", "metadata.txt", "LICENSE", "README.md")
FOLDERS = ("core", "results", "maps", "gis", "reports", "algorithms", "ui", "resources")
_SUFFIXES = (".py", ".svg", ".html", ".json", ".model3")


def shipped() -> list[Path]:
    """Return the files that go into the ZIP."""
    paths = []
    for folder in FOLDERS:
        paths += [path for path in (ROOT / folder).rglob("*") if path.suffix in _SUFFIXES]
    return [ROOT / name for name in FILES] + sorted(paths)


def build(target: Path) -> Path:
    """Write the ZIP to `target`, and return that path."""
    target.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in shipped():
            archive.write(path, Path("teleconnect") / path.relative_to(ROOT))
    return target


if __name__ == "__main__":
    print(build(ROOT / "dist" / "teleconnect.zip"))
