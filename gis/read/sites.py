"""The named sites of a profile, as cells of a grid."""

from __future__ import annotations

from collections.abc import Container, Sequence

import numpy as np

from ...core.errors import TeleconnectError, listing
from ...core.io.tables.by_date import series_title
from ...core.io.tables.numbers import is_number
from ...core.names import distinct
from ...core.runtime import limits
from ...core.runtime.progress import Progress
from ..geometry.grid import Grid
from ..geometry.shapes import Shapes
from .reader import read_map, sample_map
from .stack import RasterSource

_REMEDY = "Use fewer sites."


def site_cells(
    sites: RasterSource | Shapes, grid: Grid, name_field: str, progress: Progress
) -> dict[str, np.ndarray]:
    """Return the rising numbers of each site's cells in the grid, by the site's name.

    A site has the cells whose centres it holds. If it holds none, it takes the cell that it lies
    in.

    sites: shapes, or a raster of classes in which 0 and nodata belong to no site.
    name_field: the field that names the shapes. If it is empty, a likely field is sought.
    """
    if isinstance(sites, Shapes):
        limits.enforce(len(sites.geometries), limits.SERIES, "sites", _REMEDY)
        names = _site_names(sites, name_field)
        return dict(zip(names, sites.cells(grid, progress, at_least_one=True)))
    cells = _cells_by_class(sample_map(sites, grid, progress), sites.name)
    cells.update(_cells_of_small_classes(sites, grid, large_classes=cells.keys()))
    limits.enforce(len(cells), limits.SERIES, "classes", _REMEDY)
    return {f"site_{value:.0f}": cells[value] for value in sorted(cells)}


def _cells_by_class(values: np.ndarray, name: str) -> dict[float, np.ndarray]:
    """Return the rising cells of each class in a flat map, apart from 0 and NaN."""
    classes = np.nan_to_num(values)
    if (classes % 1).any():
        raise TeleconnectError(
            f"'{name}' has fractions, so it is not a raster of classes. Use whole numbers, as "
            "'Top-ranked cells' writes."
        )
    cells = np.flatnonzero(classes)
    cells = cells[np.argsort(classes[cells], kind="stable")]
    class_values, starts = np.unique(classes[cells], return_index=True)
    return dict(zip(class_values.tolist(), np.split(cells, starts[1:])))


def _cells_of_small_classes(
    sites: RasterSource, grid: Grid, large_classes: Container[float]
) -> dict[float, np.ndarray]:
    """Give each class that holds no centre of the grid the cell under its own middle cell.

    A class that lies outside the grid is left out.
    """
    stack, values = read_map(sites)
    middle_cells = {
        value: cells[len(cells) // 2]
        for value, cells in _cells_by_class(values, sites.name).items()
        if value not in large_classes
    }
    x, y = stack.grid.centres(np.array(list(middle_cells.values()), int))
    grid_cells = grid.locate(x, y, stack.grid.crs)
    return {value: np.array([cell]) for value, cell in zip(middle_cells, grid_cells) if cell >= 0}


def _site_names(sites: Shapes, field: str) -> list[str]:
    """Return a distinct title for each shape. A number, or the lack of a name, becomes site_N."""
    names = []
    for number, text in enumerate(_name_column(sites, field), 1):
        if not text:
            names.append(f"site_{number}")
        elif is_number(text):
            names.append(f"site_{text}")
        else:
            names.append(text)
    return distinct(series_title(" ".join(name.split())) for name in names)


def _name_column(sites: Shapes, field: str) -> Sequence[str]:
    """Return the chosen field, else one called "name", else the first of distinct words."""
    columns = {name.lower(): texts for name, texts in sites.fields.items()}
    if field and field.lower() not in columns:
        raise TeleconnectError(
            f"'{sites.name}' has no field '{field}'. Choose from: {listing(sites.fields)}."
        )
    chosen = columns.get(field.lower() or "name")
    if chosen:
        return chosen
    for texts in columns.values():
        if len(set(texts)) == len(texts) and not any(map(is_number, texts)):
            return texts
    return [""] * len(sites.geometries)
