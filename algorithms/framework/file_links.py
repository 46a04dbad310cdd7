"""The links by which a raster names the other files of its run."""

from __future__ import annotations

import os
from pathlib import Path

from qgis.core import QgsProcessingUtils

from ...gis.read.linked import path_from


def is_temporary(path: str) -> bool:
    """Whether a file lies in Processing's temporary folder."""
    return Path(QgsProcessingUtils.tempFolder()) in Path(path).parents


def relative_link(target: str, raster_path: str) -> str:
    """A path as seen from a raster's folder. It stays if it is empty, or on another drive."""
    return path_from(str(Path(raster_path).parent), target)


def shareable_link(target: str, raster_path: str) -> str:
    """The `relative_link`, or nothing where that would tell of this machine's folders."""
    target = os.path.abspath(target)
    if is_temporary(target) and not is_temporary(raster_path):
        return ""
    link = relative_link(target, raster_path)
    return "" if os.path.isabs(link) else link
