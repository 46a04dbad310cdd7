"""The files that an earlier run put beside a raster, and that would outlive it as if current."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ...core.errors import TeleconnectError
from ...gis.read.reader import plugin_metadata
from ...gis.write import geopackage
from ...gis.write.ingredients import sidecars
from ...gis.write.staging import Staging
from ...results.keys import ALGORITHM_KEY, RUN_KEY

BESIDE_KEY = "TELECONNECT_BESIDE"  # in a further raster: the file name of the output it goes with
WRITTEN_AS_KEY = "TELECONNECT_WRITTEN_AS"  # and its own, which tells it from a user's copy
STIPPLE_SUFFIX = ".stipple.gpkg"


def leftovers(raster: Path, algorithm: str, staging: Staging) -> list[Path]:
    """What the run that made `raster` wrote beside it, and the run that replaces it does not use.

    The files must prove that they are that run's. So a copy, a renamed file and the work of another
    run or algorithm all stay. Call it once the new run has claimed all its own files.
    """
    metadata = plugin_metadata(str(raster))
    run = metadata.get(RUN_KEY)
    if not run or metadata.get(ALGORITHM_KEY) != algorithm:
        return []
    files = []
    for layer in (*_further_rasters(raster, run), *_stipple(raster, run)):
        # A claim is refused for an input, an output, and a file that is read-only or open.
        with suppress(TeleconnectError):
            staging.claim(str(layer), "An earlier run's file")
            files += [layer, *sidecars(layer)]
            style = layer.with_suffix(".qml")
            if _holds(
                style, "<?teleconnect style of"
            ):  # QGIS drops this from a style that it saves
                staging.claim(str(style), "An earlier run's style")
                files.append(style)
    return list(filter(os.path.isfile, files))


def _further_rasters(raster: Path, run: str) -> Iterator[Path]:
    for path in sorted(raster.parent.iterdir()):
        if path.name.startswith(f"{raster.stem}_") and path.suffix == raster.suffix:
            metadata = plugin_metadata(str(path))
            proof = [metadata.get(key) for key in (RUN_KEY, BESIDE_KEY, WRITTEN_AS_KEY)]
            if proof == [run, raster.name, path.name]:
                yield path


def _stipple(raster: Path, run: str) -> Iterator[Path]:
    """The dots over significant cells, whose style names the run, if no table has joined them."""
    path = raster.with_name(raster.stem + STIPPLE_SUFFIX)
    if path.is_file() and _holds(path.with_suffix(".qml"), run):
        layers = [name for name, kind in geopackage.table_kinds(path).items() if kind != "other"]
        if layers == [path.stem.lower()]:
            yield path


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and text.encode() in path.read_bytes()
