"""The named sites of a profile, as cells of a grid."""

from __future__ import annotations

import numpy as np

from ...core.errors import TeleconnectError, listing
from ...core.io.names import distinct
from ...core.io.tables.by_date import series_title
from ...core.io.tables.numbers import is_number
from ...core.runtime import limits
from ...core.runtime.progress import Progress
from ..geometry.grid import Grid
from ..geometry.shapes import Shapes
from .reader import read_map, sample_map
from .stack import RasterSource

_FEWER = "Use fewer sites."


def site_cells(
    sites: RasterSource | Shapes, grid: Grid, name_field: str, progress: Progress
) -> dict[str, np.ndarray]:
    """Each site's rising cells."""
    if isinstance(sites, Shapes):
        limits.enforce(len(sites.geometries), limits.SERIES, "sites", _FEWER)
        return dict(zip(_names(sites, name_field), sites.cells(grid, progress, at_least_one=True)))
    found = _classes(sample_map(sites, grid, progress), sites.name)
    # As with polygons, a class that holds no centre takes the cell that it lies in.
    own, values = read_map(sites)
    small = {v: run for v, run in _classes(values, sites.name).items() if v not in found}
    middles = np.array([run[len(run) // 2] for run in small.values()], int)
    cells = grid.locate(*own.grid.centres(middles), own.grid.crs)
    found.update({value: np.array([cell]) for value, cell in zip(small, cells) if cell >= 0})
    limits.enforce(len(found), limits.SERIES, "classes", _FEWER)
    return {f"site_{value:.0f}": found[value] for value in sorted(found)}


def _classes(values: np.ndarray, name: str) -> dict[float, np.ndarray]:
    classes = np.nan_to_num(values)
    if (classes % 1).any():
        raise TeleconnectError(
            f"'{name}' has fractions, so it is not a raster of classes. Use whole numbers, as "
            "'Top-ranked cells' writes."
        )
    members = np.flatnonzero(classes)
    members = members[np.argsort(classes[members], kind="stable")]
    numbers, firsts = np.unique(classes[members], return_index=True)
    return dict(zip(numbers.tolist(), np.split(members, firsts[1:])))


def _names(sites: Shapes, field: str) -> list[str]:
    columns = {name.lower(): values for name, values in sites.fields.items()}
    if field and field.lower() not in columns:
        raise TeleconnectError(
            f"'{sites.name}' has no field '{field}'. Choose from: {listing(sites.fields)}."
        )
    telling = (v for v in columns.values() if len(set(v)) == len(v) and not any(map(is_number, v)))
    texts = columns.get(field.lower() or "name") or next(telling, [""] * len(sites.geometries))
    names = (
        f"site_{text or n}" if not text or is_number(text) else text
        for n, text in enumerate(texts, 1)
    )
    return distinct(series_title(" ".join(name.split())) for name in names)
