"""What the two SOM algorithms share in their outputs."""

from __future__ import annotations

import numpy as np

from ...core.som.organise import Assignment
from ...reports import colours
from ..framework import styles

SOM_FILES = "Teleconnect SOM (*.som *.npz)"


def cluster_names(count: int) -> list[str]:
    return [f"Cluster {number}" for number in range(1, count + 1)]


def regions_style(count: int) -> styles.RasterStyle:
    names = cluster_names(count)
    return styles.classes([(n + 1, colours.category(n), name) for n, name in enumerate(names)])


def unit_columns(found: Assignment) -> dict[str, np.ndarray]:
    units = np.arange(found.lattice.units)
    return {
        "unit": units + 1,
        "row": units // found.lattice.columns + 1,
        "column": units % found.lattice.columns + 1,
        "cluster": found.unit_clusters + 1,
        "hits": np.bincount(found.units, minlength=len(units)),
        "frequency_percent": found.unit_percent,
    }
