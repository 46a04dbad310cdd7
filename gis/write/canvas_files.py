"""The files beside a raster that only the canvas needs."""

from __future__ import annotations

from pathlib import Path

from . import geopackage

STIPPLE_SUFFIX = ".stipple.gpkg"
NO_RESULT_SUFFIX = ".no_result.gpkg"
MARKS_SUFFIX = ".marks.gpkg"
CANVAS_SUFFIXES = (STIPPLE_SUFFIX, NO_RESULT_SUFFIX, MARKS_SUFFIX)
STYLE_MARK = "<?teleconnect style of"  # QGIS drops this from a style that it saves


def canvas_files(raster: Path, run_id: str) -> list[Path]:
    """Return the files of dots, blank cells and marks beside a raster whose style names the run.

    A file to which the user has added another layer is left out.
    """
    paths = []
    for suffix in CANVAS_SUFFIXES:
        path = raster.with_name(raster.stem + suffix)
        if not path.is_file() or not file_contains(path.with_suffix(".qml"), run_id):
            continue
        table_kinds = geopackage.table_kinds(path)
        layers = [name for name, kind in table_kinds.items() if kind != "other"]
        if layers == [path.stem.lower()]:
            paths.append(path)
    return paths


def file_contains(path: Path, text: str) -> bool:
    """Return whether a file exists and holds a text."""
    return path.is_file() and text.encode() in path.read_bytes()
