"""Labelled places for a map's description."""

from __future__ import annotations

import numpy as np

from ...gis.geometry.crs import is_georeferenced, wgs84
from ...gis.geometry.grid import Grid
from ...maps.placement import deepest_cell
from ...results.description import Mark


def cell_marks(
    grid: Grid, cell: int, label: str, band: str = "", kind: str = "point"
) -> list[Mark]:
    """The mark at a cell's centre, in a list. That is empty if the cell has no place on Earth."""
    if not is_georeferenced(grid.crs):
        return []
    (longitude,), (latitude,) = grid.transformed_centres(np.array([cell]), wgs84())
    if not np.isfinite([longitude, latitude]).all():
        return []
    return [Mark(label, float((longitude + 180) % 360 - 180), float(latitude), kind, band)]


def class_numbers(grid: Grid, classes: np.ndarray, band: str) -> list[Mark]:
    """The number of each class, deep inside it. `classes` has one for each cell, or NaN."""
    marks = []
    for number in np.unique(classes[~np.isnan(classes)]):
        cell = deepest_cell((classes == number).reshape(grid.shape))
        marks += cell_marks(grid, cell, str(int(number)), band, "label")
    return marks
