"""The SOM file, which docs/formats.md describes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, astuple, dataclass
from typing import Any

import numpy as np

from ...errors import TeleconnectError, listing
from ...field import Field
from ...io.archive import Archive, Format, Streamed
from ...runtime.progress import Progress
from ...seasonal import Seasonal
from ...time.seasons import season_of
from .lattice import NEIGHBOURHOODS
from .organise import Assignment, Som
from .thinned import Thinned

FORMAT = Format("Teleconnect SOM", 3, "Choose a SOM file that `correlation_som` wrote.")


@dataclass(frozen=True)
class Recipe:
    """How the reference was prepared and where it lies; a compared stack is treated the same.

    `season` has the months of which it took one value a year. Files before version 3 have none.
    """

    name: str
    period: str
    step: str
    months: str
    preprocess: str
    detrend: bool
    min_valid: float
    method: str
    lag: int
    grid: Mapping[str, Any]
    season: str = ""

    @classmethod
    def of(cls, field: Field, months: str, method: str, lag: int) -> Recipe:
        """That of a `field` which was cut to these `months`. Its grid must be a dataclass."""
        dates, settings = field.timeline, field.preparation
        period = field.name, dates.describe(), str(dates.step), months
        prepared = settings.method, settings.detrend, settings.min_valid
        season = season_of(dates).name if isinstance(field.source, Seasonal) else ""
        return cls(*period, *prepared, method, lag, asdict(field.grid), season)


@dataclass(frozen=True, eq=False)
class SavedSom:
    """`cells` numbers the base points in the grid; `patterns` is (clusters, base points).

    `neighbourhood` is that of the training. A file of version 1 has none.
    """

    path: str
    recipe: Recipe
    cells: np.ndarray
    assignment: Assignment
    patterns: np.ndarray
    neighbourhood: str = ""

    def prototypes(self, runs: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
        """The prototype maps (units, n) at each run of rising base point numbers."""
        with FORMAT.open(self.path) as archive:
            yield from (rows.T for rows in archive.rows("prototypes", runs))

    @property
    def thinned_shape(self) -> tuple[int, ...]:
        """The dates and the cells of `thinned`, without reading it."""
        with FORMAT.open(self.path) as archive:
            dates, cells = archive.shape("series") if self.neighbourhood else (0, 0)
            return dates, cells

    def thinned(self) -> Thinned | None:
        """The reference's series, with NaN in gaps, which a file of version 1 lacks."""
        if not self.neighbourhood:
            return None
        with FORMAT.open(self.path) as archive:
            columns, weights, base = map(archive.array, ("thinned", "thinned_weights", "series"))
            target = archive.array("lagged_series") if self.recipe.lag else base
            if not (
                columns.dtype.kind == "i"
                and (np.diff(columns) > 0).all()
                and 0 <= columns[0] <= columns[-1] < len(self.cells)
                and columns.shape == weights.shape == base.shape[1:]
                and base.shape == target.shape
                and base.dtype == target.dtype == np.float32
                and weights.min() > 0
                and not any(np.isinf(one).any() for one in (weights, base, target))
            ):
                raise ValueError("its arrays do not fit together")
            return Thinned(columns, weights, base, target)


def save_som(path: str, som: Som, patterns: np.ndarray, recipe: Recipe, progress: Progress) -> None:
    """Write all that a comparison needs. `patterns` are the clusters', (clusters, base points).

    Joined maps cannot be compared, so their file has only the assignment.
    """
    found, cells = som.assignment, som.maps.base.cells
    header = {
        "lattice": asdict(found.lattice),
        "recipe": asdict(recipe),
        "neighbourhood": som.settings.neighbourhood,
    }
    assignment = {"cells": cells.astype(np.int64), **found.arrays()}
    if som.maps.is_joined:
        FORMAT.write(path, {**header, "joined": [one.label for one in som.maps.parts]}, assignment)
        return
    blocks = som.maps.draw_by_cell(som.prototypes, progress)
    thinned = Thinned.of(som.maps, found).observed(som.maps)
    FORMAT.write(
        path,
        header,
        {
            **assignment,
            "patterns": patterns,
            "thinned": thinned.columns.astype(np.int64),
            "thinned_weights": thinned.weights,
            "series": thinned.base,
            **({"lagged_series": thinned.target} if recipe.lag else {}),
            "prototypes": Streamed((len(cells), found.lattice.units), np.float32, blocks),
        },
    )


def load_som(path: str) -> SavedSom:
    """Read and check a SOM file. Its prototypes stay on disk until they are asked for."""
    with FORMAT.open(path) as archive:
        if parts := archive.header.get("joined"):
            raise TeleconnectError(
                f"'{path}' is a SOM of joined maps ({listing(parts, 4)}), which one stack cannot "
                "be compared with. Run `correlation_som` again with no `targets` and a single "
                "`lag`."
            )
        found = Assignment.read(archive)
        recipe = Recipe(**archive.header["recipe"])
        cells, patterns = archive.array("cells"), archive.array("patterns")
        neighbourhood = archive.header["neighbourhood"] if archive.header["version"] > 1 else ""
        saved = SavedSom(path, recipe, cells, found, patterns, neighbourhood)
        if not _consistent(saved, archive):
            raise ValueError("its arrays do not fit together")
        return saved


def _consistent(saved: SavedSom, archive: Archive) -> bool:
    found, cells, grid = saved.assignment, saved.cells, saved.recipe.grid
    *texts, detrend, min_valid, method, lag, _, season = astuple(saved.recipe)
    return bool(
        all(isinstance(text, str) for text in (*texts, method, season, grid["crs"]))
        and all(isinstance(n, int) for n in (detrend, lag, grid["rows"], grid["columns"]))
        and np.isfinite([min_valid, grid["west"], grid["north"]]).all()
        and min(grid["width"], grid["height"], grid["rows"], found.weights.min()) > 0
        and len(grid) == 7
        and (saved.neighbourhood in NEIGHBOURHOODS or archive.header["version"] == 1)
        and cells.dtype.kind == "i"
        and (np.diff(cells) > 0).all()
        and 0 <= cells[0] <= cells[-1] < grid["rows"] * grid["columns"]
        and saved.patterns.shape == (found.count, len(cells))
        and archive.shape("prototypes") == (len(cells), found.lattice.units)
    )
